"""Check a webhook's signature, and parse it into an event that is the same for every forge."""

import base64
import hmac
import json
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Literal

from autofix.contracts.errors import InputError
from autofix.forges.http import Json

MAX_SIGNATURE_AGE_SECONDS = 300
_FAILED = ("failure", "failed", "error", "timed_out", "startup_failure")


@dataclass(frozen=True)
class WebhookEvent:
    repository_url: str
    sender: str
    kind: Literal["labelled", "issue_comment", "pull_comment", "review", "ci_failed"] | None = None
    number: int = 0
    labels: tuple[str, ...] = ()
    text: str = ""
    commit: str = ""


@dataclass(frozen=True)
class WebhookFormat:
    """How a forge signs and words its webhooks. All header names are in lower case."""

    parse: Callable[[Mapping[str, str], Json], WebhookEvent | None]
    signature_headers: tuple[str, ...] = ()
    """Any of these may hold the body's HMAC, and any of `secret_headers` the secret itself."""
    secret_headers: tuple[str, ...] = ()
    has_standard_signature: bool = False

    def is_authentic(self, secret: str, headers: Mapping[str, str], body: bytes) -> bool:
        digest = hmac.digest(secret.encode(), body, "sha256").hex()
        pairs = [(headers.get(name, "").removeprefix("sha256="), digest) for name in self.signature_headers]
        pairs += [(headers.get(name, ""), secret) for name in self.secret_headers]
        if self.has_standard_signature and (signature := _standard_signature(secret, headers, body)):
            pairs += [(given, signature) for given in headers.get("webhook-signature", "").split()]
        return any(hmac.compare_digest(given.encode(), wanted.encode()) for given, wanted in pairs)

    def read(self, headers: Mapping[str, str], body: bytes) -> WebhookEvent | None:
        try:
            return self.parse(headers, json.loads(body))
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            message = "The body is not the JSON of this forge's webhook. Set its content type to application/json."
            raise InputError("bad_webhook", message) from None


def _standard_signature(secret: str, headers: Mapping[str, str], body: bytes) -> str | None:
    """Return the signature that the Standard Webhooks specification expects, or None for a bad or old request."""
    with suppress(KeyError, ValueError):
        sent = headers["webhook-timestamp"]
        if secret.startswith("whsec_") and abs(int(time.time()) - int(sent)) <= MAX_SIGNATURE_AGE_SECONDS:
            signed = f"{headers['webhook-id']}.{sent}.".encode() + body
            digest = hmac.digest(base64.b64decode(secret.removeprefix("whsec_")), signed, "sha256")
            return f"v1,{base64.b64encode(digest).decode()}"
    return None


def parse_github_style(headers: Mapping[str, str], payload: Json) -> WebhookEvent | None:
    if not payload.get("repository"):
        return None
    base = WebhookEvent(payload["repository"]["html_url"], (payload.get("sender") or {}).get("login", ""))
    event, action, issue = headers.get("x-github-event", ""), payload.get("action"), payload.get("issue")
    if event == "issues" and issue["state"] == "open":
        return replace(base, kind="labelled", number=int(issue["number"]), labels=_labels_added(payload))
    if event == "issue_comment" and action == "created":
        comment = replace(base, number=int(issue["number"]), text=payload["comment"]["body"])
        return replace(comment, kind="pull_comment" if issue.get("pull_request") else "issue_comment")
    # GitHub wraps even a lone comment on a line in a review.
    if event.startswith("pull_request_") and action in ("submitted", "reviewed"):
        approves = event == "pull_request_approved" or (payload.get("review") or {}).get("state") == "approved"
        return None if approves else replace(base, kind="review", number=int(payload["pull_request"]["number"]))
    if event == "status" and payload["state"] in _FAILED:
        return replace(base, kind="ci_failed", commit=payload["sha"])
    if event in ("workflow_run", "check_run") and payload[event].get("conclusion") in _FAILED:
        return replace(base, kind="ci_failed", commit=payload[event]["head_sha"])
    return None


def _labels_added(payload: Json) -> tuple[str, ...]:
    changes = payload.get("changes")
    if payload["action"] == "labeled":
        labels = [payload["label"]]
    elif payload["action"] == "label_updated" and changes:
        labels = changes.get("added_labels")
    elif payload["action"] in ("opened", "label_updated"):  # an older Gitea does not say which label is new
        labels = payload["issue"]["labels"]
    else:
        labels = []
    return tuple(label["name"] for label in labels or ())


def parse_gitlab_style(_: Mapping[str, str], payload: Json) -> WebhookEvent | None:
    kind, attributes = payload.get("object_kind"), payload.get("object_attributes") or {}
    if kind not in ("issue", "note", "pipeline"):
        return None
    base = WebhookEvent(payload["project"]["web_url"], (payload.get("user") or {}).get("username", ""))
    issue, pull = payload.get("issue") or {}, payload.get("merge_request")
    if attributes.get("confidential") or attributes.get("internal") or issue.get("confidential"):
        return None  # a merge request would make it public
    if kind == "issue" and attributes.get("state") != "closed":
        change = (payload.get("changes") or {}).get("labels") or {}
        now = payload.get("labels") if attributes.get("action") == "open" else change.get("current")
        added = {label["title"] for label in now or ()} - {label["title"] for label in change.get("previous") or ()}
        return replace(base, kind="labelled", number=int(attributes["iid"]), labels=tuple(added))
    if kind == "note" and (pull or issue) and attributes.get("action", "create") != "update":
        comment = replace(base, number=int((pull or issue)["iid"]), text=attributes["note"])
        is_review = attributes.get("type") == "DiffNote"
        return replace(comment, kind="review" if is_review else "pull_comment" if pull else "issue_comment")
    if kind == "pipeline" and attributes["status"] in _FAILED:
        # A merged-results pipeline runs on a merge commit, so the merge request says more than the commit.
        return replace(base, kind="ci_failed", number=int(pull["iid"]) if pull else 0, commit=attributes["sha"])
    return None
