"""Authenticate requests by the server's token or by a signed session cookie."""

import hmac
import os
import secrets
import time
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from autofix.contracts.errors import InputError
from autofix.host import files, redact
from autofix.host.home import Home
from autofix.host.text import decoded

SESSION_SECONDS = 12 * 3600
MIN_SECRET_LENGTH = 16
LOOPBACK = ("localhost", "127.0.0.1", "::1")


@dataclass(frozen=True)
class Secret:
    value: str = field(repr=False)
    source: str

    @classmethod
    def find(cls, variable: str, file: Path) -> "Secret":
        """Take the secret out of the environment, so that no agent inherits it, or else read or create the file."""
        if given := os.environ.pop(variable, "").strip():
            secret = cls(given, variable)
        else:
            if not file.exists():
                files.write_atomically(file, f"{secrets.token_urlsafe(32)}\n")
            secret = cls(decoded(file.read_bytes(), str(file)).strip(), str(file))
        if len(secret.value) < MIN_SECRET_LENGTH:
            message = f"The secret in {secret.source} is too easy to guess. Use {MIN_SECRET_LENGTH} characters or more."
            raise InputError("weak_secret", message)
        redact.register(secret.value)
        return secret


@dataclass(frozen=True)
class ServerAccess:
    token: Secret
    webhook_secret: Secret
    hosts: frozenset[str]
    is_https: bool
    signed_out: Path
    """This folder has an empty file for each session that was ended before its time."""

    @classmethod
    def of(cls, home: Home, bound_to: str, public_url: str | None) -> "ServerAccess":
        public = urlsplit(public_url or "")
        if public_url and not (public.scheme in ("http", "https") and public.hostname):
            raise InputError("usage", "--public-url must be an address such as https://autofix.example.com.")
        if bound_to not in LOOPBACK and not public_url:
            raise InputError("usage", f"To listen on {bound_to}, give the address that clients use with --public-url.")
        return cls(
            Secret.find("AUTOFIX_SERVER_TOKEN", home.server / "token"),
            Secret.find("AUTOFIX_WEBHOOK_SECRET", home.server / "webhook-secret"),
            frozenset((*LOOPBACK, *filter(None, [public.hostname]))),
            is_https=public.scheme == "https",
            signed_out=home.server / "signed-out",
        )

    def knows_host(self, header: str) -> bool:
        """Say whether a Host header names this server. This keeps out a page that points its own name here."""
        try:
            return urlsplit(f"//{header}").hostname in self.hosts
        except ValueError:
            return False

    def is_token(self, given: str) -> bool:
        return _same(given, self.token.value)

    def new_session(self) -> str:
        """Return a session cookie. It is signed and not stored, so it survives a restart and ends with the token."""
        claim = f"{int(time.time()) + SESSION_SECONDS}.{secrets.token_hex(16)}"
        return f"{claim}.{self._signed('session', claim)}"

    def is_session(self, cookie: str) -> bool:
        claim, _, signature = cookie.rpartition(".")
        is_ours = _same(signature, self._signed("session", claim))
        return is_ours and not _has_expired(claim) and not (self.signed_out / claim).exists()

    def end_session(self, cookie: str) -> None:
        """End a valid session, also for whoever has a copy of its cookie."""
        files.write_atomically(self.signed_out / cookie.rpartition(".")[0], b"")
        for ended in self.signed_out.glob("[0-9]*"):
            if _has_expired(ended.name):
                ended.unlink(missing_ok=True)

    def csrf_token(self, session: str) -> str:
        return self._signed("csrf", session)

    def is_csrf_token(self, given: str, session: str) -> bool:
        return _same(given, self.csrf_token(session))

    def _signed(self, purpose: str, text: str) -> str:
        return hmac.digest(self.token.value.encode(), f"{purpose} {text}".encode(), "sha256").hex()


def _has_expired(claim: str) -> bool:
    return time.time() >= int(claim.partition(".")[0])


def _same(given: str, wanted: str) -> bool:
    return hmac.compare_digest(given.encode(), wanted.encode())
