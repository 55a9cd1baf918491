"""Fetch an issue's text, discussion and files for an agent to read."""

import mimetypes
import re
from dataclasses import dataclass, field
from urllib.parse import unquote, urlsplit

from autofix.contracts.forges import ForgeIssue
from autofix.forges.base import Forge
from autofix.forges.http import ForgeError
from autofix.host.redact import redact
from autofix.host.text import shorten

MAX_ATTACHMENTS = 10
ATTACHMENT_BYTES = 5 * 1024 * 1024
DISCUSSION_CHARACTERS = 40_000

_LINK = re.compile(r"""(?:https?://|(?<=[("'])(?:/|attachments/))[^\s<>()"'\]]+""")
_PICTURES = {b"\x89PNG": "image/png", b"\xff\xd8\xff": "image/jpeg", b"GIF8": "image/gif"}


@dataclass
class Attachments:
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[str] = field(default_factory=list)


def discussion(issue: ForgeIssue) -> str:
    """Return the issue's body and then its comments. A long discussion is cut in the middle."""
    comments = "\n\n".join(f"Comment by {comment.author}:\n{comment.body.strip()}" for comment in issue.comments)
    text = f"{issue.body.strip()}\n\n{shorten(comments, DISCUSSION_CHARACTERS)}"
    return redact(text.replace("\r\n", "\n").strip())


def attachments(forge: Forge, issue: ForgeIssue) -> Attachments:
    """Download the files that were uploaded to the issue's own forge. No other link is followed."""
    text = "\n".join([issue.body, *(comment.body for comment in issue.comments)])
    links = {link.rstrip(".,;:"): "" for link in _LINK.findall(text)} | issue.uploads
    names = {
        url: name for link, name in links.items() if not _has_parent_segment(link) and (url := forge.upload_url(link))
    }
    found = Attachments()
    for index, (url, listed_name) in enumerate(names.items(), 1):
        name = re.sub(r"[^\w.-]+", "_", listed_name or unquote(urlsplit(url).path.rpartition("/")[2]))[-60:]
        if index > MAX_ATTACHMENTS:
            found.left_out.append(f"{name}: only the first {MAX_ATTACHMENTS} files are fetched.")
            continue
        try:
            content = forge.read_upload(url, ATTACHMENT_BYTES)
        except ForgeError as error:
            found.left_out.append(f"{name}: {error.message}")
        else:
            found.files[f"{index}-{name}{_missing_suffix(name, content)}"] = _redacted(content)
    return found


def _has_parent_segment(link: str) -> bool:
    """Say whether a link contains `..`, which would lead an authenticated request to any other page of the forge."""
    return ".." in re.split(r"[/\\?#]", unquote(link))


def _missing_suffix(name: str, content: bytes) -> str:
    """Return a suffix for a picture that has none, like GitHub's screenshots. Agents recognise pictures by it."""
    kind = next((kind for magic, kind in _PICTURES.items() if content.startswith(magic)), None)
    return (mimetypes.guess_extension(kind) or "") if kind and "." not in name else ""


def _redacted(content: bytes) -> bytes:
    return content if b"\0" in content else redact(content.decode("latin-1")).encode("latin-1")
