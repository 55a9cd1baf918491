"""Test the routes and the intake. No worker runs the jobs here, and the forges are stand-ins."""

import base64
import hmac
import json
import time

import pytest
from starlette.testclient import TestClient

from autofix.contracts.actions import ApprovalRequired
from autofix.contracts.errors import EnvironmentFault
from autofix.server import access as access_module
from autofix.server.access import ServerAccess
from autofix.server.app import MAX_BODY_BYTES, application
from autofix.server.intake import Intake
from autofix.server.job_status import save_status
from autofix.server.shared_store import SharedStore
from tests.runtime.test_masking import made_up
from tests.support.forges.gitcode import GitCode
from tests.support.forges.github import GitHub
from tests.support.forges.gitlab import GitLab

NEW_JOB = {"issue": "mean([]) crashes", "repoUrl": "https://github.com/acme/prices"}
SECRET = f"whsec_{base64.b64encode(b'the key of the test webhooks').decode()}"
VARIABLES = {"github": ("GH_HOST", "GH_ENTERPRISE_TOKEN"), "gitlab": ("GITLAB_HOST", "GITLAB_TOKEN")}


class Served:
    def __init__(self, home):
        self.store, self.woken = SharedStore(str(home.server / "ledger")), []
        self.access = ServerAccess.of(home, "127.0.0.1", None)
        self.intake = Intake(home, self.store, lambda *call: self.wake(*call), label="AutoFix", yes=False)
        self.visitor = TestClient(application(self.intake, self.access), "http://localhost:8470")
        self.api = TestClient(self.visitor.app, "http://localhost:8470")
        self.api.headers["Authorization"] = f"Bearer {self.access.token.value}"

    def wake(self, job_id, kind):
        self.woken.append(kind)

    def settle(self, job_id, **facts):
        """Save a status and remove the commands, as a worker would."""
        save_status(self.store, self.intake.detail(job_id).model_copy(update=facts))
        for name in self.store.commands(job_id):
            self.store.remove_command(name)


@pytest.fixture
def served(home, monkeypatch):
    monkeypatch.setenv("AUTOFIX_WEBHOOK_SECRET", SECRET)
    return Served(home)


def refusal(response):
    return response.status_code, response.json()["error"]["reasonCode"]


def test_nothing_but_the_empty_page_is_had_without_the_token(served, home):
    job = served.api.post("/api/jobs", json=NEW_JOB).json()["jobId"]
    guarded = [route for route in served.visitor.app.routes if route.path.startswith(("/api", "/metrics"))]
    assert len(guarded) == 9
    for route in guarded:
        for headers in ({}, {"Authorization": "Bearer guess"}, {"Cookie": "autofix_session=9999999999.a.b"}):
            answer = served.visitor.request(max(route.methods), route.path.format(job=job), headers=headers)
            assert answer.status_code == 401, route
    assert "script-src 'self'" in served.visitor.get("/").headers["Content-Security-Policy"]
    assert refusal(served.api.get("/api/jobs", headers={"Host": "rebound.example"})) == (403, "unknown_host")
    assert (home.server / "token").stat().st_mode & 0o077 == 0
    assert Served(home).access.token == served.access.token


def test_an_approval_needs_a_signed_in_page_that_shows_the_present_offer(served, monkeypatch):
    job = served.api.post("/api/jobs", json=NEW_JOB).json()["jobId"]
    served.settle(job, approval=ApprovalRequired(job_id=job, gate="g", summary="", fingerprint="f1"))
    route, shown = f"/api/jobs/{job}/approve", {"fingerprint": "f1"}
    assert refusal(served.api.post(route, json=shown)) == (403, "person_required")
    signed_in = served.visitor.post("/session", json={"token": served.access.token.value})
    assert "HttpOnly" in signed_in.headers["Set-Cookie"]
    assert refusal(served.visitor.post(route, json=shown)) == (403, "csrf")
    served.visitor.headers["X-CSRF-Token"] = signed_in.json()["csrfToken"]
    assert refusal(served.visitor.post(route, json={"fingerprint": "f0"})) == (409, "approval_stale")
    assert served.visitor.post(route, json=shown).status_code == 202
    assert served.woken == ["start", "approve"]

    monkeypatch.setattr(access_module, "SESSION_SECONDS", -1)
    assert not served.access.is_session(served.access.new_session())


@pytest.mark.parametrize(
    ("new_job", "reason"),
    [
        ({"issue": "It crashes"}, "no_repository"),
        (NEW_JOB | {"issue": " "}, "empty_issue"),
        (NEW_JOB | {"issue": "x" * 1_100_000}, "file_too_large"),
        (NEW_JOB | {"repoUrl": "/srv/project"}, "bad_url"),
        (NEW_JOB | {"repoUrl": "https://me:secret@github.com/a/b"}, "credentials_in_url"),
        (NEW_JOB | {"agentCommand": "true"}, "bad_request"),
        (NEW_JOB | {"needs": "a b"}, "bad_request"),
    ],
)
def test_a_bad_request_is_refused_and_leaves_nothing(served, new_job, reason):
    assert refusal(served.api.post("/api/jobs", json=new_job)) == (400, reason)
    assert (served.woken, served.intake.summaries()) == ([], [])


def test_a_body_over_the_limit_is_refused(served):
    assert served.visitor.post("/webhooks/github", content=b" " * (MAX_BODY_BYTES + 1)).status_code == 413


def test_an_issue_has_one_job_until_that_is_cancelled(served):
    first = served.api.post("/api/jobs", json={"issue": "https://github.com/acme/prices/issues/7"})
    again = served.api.post("/api/jobs", json={"issue": "#7", "repoUrl": "https://github.com/Acme/Prices.git"})
    job = first.json()["jobId"]
    assert (first.status_code, again.status_code, again.json()["jobId"]) == (201, 200, job)
    assert refusal(served.api.post(f"/api/jobs/{job}/messages", json={"text": " "})) == (400, "bad_feedback")
    for _ in range(2):  # the second repeats one that still waits
        served.api.post(f"/api/jobs/{job}/messages", json={"text": "Keep the API."})
    assert refusal(served.api.post(f"/api/jobs/{job}/resume", json={"maxCost": 0})) == (400, "bad_request")
    assert [command.text for command in served.store.commands(job).values()][1:] == ["Keep the API."]
    assert 'autofix_jobs{state="queued"} 1\n' in served.api.get("/metrics").text

    served.settle(job, state="queued", is_void=True)
    assert refusal(served.api.post(f"/api/jobs/{job}/resume")) == (409, "already_ended")
    assert served.api.post("/api/jobs", json={"issue": "https://github.com/acme/prices/issues/7"}).status_code == 201
    assert refusal(served.api.get("/api/jobs/0")) == (404, "unknown_job")


def test_a_job_that_nobody_took_can_be_asked_for_again(served, monkeypatch):
    def down(*_):
        raise EnvironmentFault("temporal_unreachable", "It is down.")

    new_job = {"issue": "https://github.com/acme/prices/issues/7"}
    with monkeypatch.context() as patched:
        patched.setattr(served, "wake", down)
        assert refusal(served.api.post("/api/jobs", json=new_job)) == (503, "temporal_unreachable")
    assert (served.intake.summaries(), served.store.jobs_with_commands()) == ([], [])
    assert served.api.post("/api/jobs", json=new_job).status_code == 201


def github_webhook(url, what, by, text):
    issue = {"number": 7, "state": "open", "labels": []}
    event, facts = {
        "label": ("issues", {"action": "labeled", "issue": issue, "label": {"name": text}}),
        "comment": ("issue_comment", {"action": "created", "issue": issue, "comment": {"body": text}}),
        "review": ("pull_request_review", {"action": "submitted", "pull_request": {"number": 8}, "review": {}}),
        "ci": ("workflow_run", {"action": "completed", "workflow_run": {"conclusion": text, "head_sha": "c0ffee"}}),
    }[what]
    return {"X-GitHub-Event": event}, {"repository": {"html_url": url}, "sender": {"login": by}, **facts}


def gitlab_webhook(url, what, by, text):
    kind, about, facts = {
        "label": ("issue", {"iid": 7}, {"changes": {"labels": {"previous": [], "current": [{"title": text}]}}}),
        "comment": ("note", {"note": text}, {"issue": {"iid": 7}}),
        "review": ("note", {"note": text, "type": "DiffNote"}, {"merge_request": {"iid": 8}}),
        "ci": ("pipeline", {"status": text.replace("failure", "failed"), "sha": "c0ffee"}, {}),
    }[what]
    return {}, {
        "object_kind": kind,
        "object_attributes": about,
        "project": {"web_url": url},
        "user": {"username": by},
        **facts,
    }


def signature(kind, body, secret, age=0):
    if kind != "gitlab":
        name = "X-Hub-Signature-256" if kind == "github" else "X-GitCode-Signature-256"
        return {name: f"sha256={hmac.digest(secret.encode(), body, 'sha256').hex()}"}
    sent = str(int(time.time()) - age)
    digest = hmac.digest(base64.b64decode(secret[6:]), f"id.{sent}.".encode() + body, "sha256")
    return {
        "webhook-id": "id",
        "webhook-timestamp": sent,
        "webhook-signature": f"v1,{base64.b64encode(digest).decode()}",
    }


@pytest.mark.parametrize("stand_in", [GitHub, GitLab, GitCode])
def test_only_a_writers_signed_webhook_starts_or_continues_a_job_and_only_once(stand_in, served, home, monkeypatch):
    with stand_in() as forge:
        repository, kind = forge.add_repository(), forge.kind
        home.config_file.write_text(f"forges: {{'{forge.url}': {kind}}}\n")
        host, token = VARIABLES.get(kind, ("GITCODE_HOST", "GITCODE_TOKEN"))
        monkeypatch.setenv(host, forge.site.host)
        monkeypatch.setenv(token, forge.tokens["maintainer"])

        def deliver(what, text="", by="reviewer", secret=SECRET):
            headers, payload = (github_webhook if kind == "github" else gitlab_webhook)(repository.url, what, by, text)
            body = json.dumps(payload).encode()
            headers |= signature(kind, body, secret)
            answer = served.visitor.post(f"/webhooks/{kind}", content=body, headers=headers).json()
            return answer.get("result") or answer["error"]["reasonCode"]

        assert deliver("label", "autofix", secret="whsec_b3RoZXI=") == "bad_signature"
        assert (
            deliver("label", "autofix", by="outsider")
            == deliver("comment", "/autofix", "outsider")
            == "no_write_access"
        )
        assert {deliver("label", "bug"), deliver("comment", "Try /autofix"), deliver("comment", "/autofixes")} == {
            "ignored"
        }
        assert [deliver("label", "autofix") for _ in range(2)] == ["started", "repeated"]
        assert [deliver("comment", "/autofix\r\nMind the API.") for _ in range(2)] == ["continued", "repeated"]
        assert deliver("review") == deliver("ci", "failure") == "ignored"

        [job] = served.store.jobs_with_commands()
        served.store.link("pull", repository.url, 8, to=job)
        served.store.link("commit", "c0ffee", to=job)
        assert (deliver("review", by="outsider"), deliver("ci", "success")) == ("no_write_access", "ignored")
        assert deliver("review") == deliver("ci", "failure", by="outsider") == "continued"
        assert served.woken == ["start", "revise", "review", "ci"]


@pytest.mark.parametrize(
    ("kind", "headers", "status"),
    [
        ("gitlab", {"X-Gitlab-Token": SECRET}, 400),
        ("gitcode", {"X-GitCode-Token": SECRET}, 400),
        ("gitea", {"X-Forgejo-Signature": hmac.digest(SECRET.encode(), b"[]", "sha256").hex()}, 400),
        ("gitlab", signature("gitlab", b"[]", SECRET, age=600), 401),
        ("github", {"X-Gitlab-Token": SECRET}, 401),
        ("gitea", {}, 401),
    ],
)
def test_a_body_is_read_only_after_its_forges_own_check(served, kind, headers, status):
    assert served.visitor.post(f"/webhooks/{kind}", content=b"[]", headers=headers).status_code == status


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        (("serve", "--port", "0", "--sandbox", "none"), "weak_sandbox"),
        (("worker", "--temporal", "127.0.0.1:1", "--storage", "memory://team", "--sandbox", "none"), "weak_sandbox"),
        (("serve", "--host", "0.0.0.0"), "usage"),
        (("serve", "--temporal", "127.0.0.1:1"), "usage"),
    ],
)
def test_an_unsafe_or_incomplete_start_is_refused(user, words, reason):
    assert user.ask(*words)["error"]["reasonCode"] == reason


def test_the_storage_gets_no_token_from_an_issue_a_hint_or_a_message(served):
    tokens = [f"glpat-{made_up(place, 20)}" for place in ("issue", "hint", "message")]
    asked = {**NEW_JOB, "issue": f"Signing in with {tokens[0]} fails", "hints": [f"Try {tokens[1]} too"]}
    job = served.api.post("/api/jobs", json=asked).json()["jobId"]
    served.api.post(f"/api/jobs/{job}/messages", json={"text": f"Or {tokens[2]} instead"})
    stored = "".join(path.read_text() for path in served.store.folder.rglob("*") if path.is_file())
    assert [token for token in tokens if token in stored] == []
    assert all(text in stored for text in ("with [redacted] fails", "Try [redacted] too", "Or [redacted] instead"))
