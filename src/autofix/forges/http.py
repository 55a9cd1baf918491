"""Call a forge's API, with time limits, retries, paging and size limits. The token goes only to the forge itself."""

import ipaddress
import json
import math
import ssl
import time
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.forges import ForgeSite
from autofix.forges.tokens import Credential, TokenVariables, sign_in_advice
from autofix.host import stop
from autofix.host.redact import redact
from autofix.host.text import plain

if TYPE_CHECKING:
    import httpx

Json = Any

TIMEOUT_SECONDS = 60
TRANSFER_SECONDS = 600
MAX_WAIT_SECONDS = 120
RETRY_SECONDS = (1, 4)
ANSWER_BYTES = 32 * 1024 * 1024
MAX_PAGES = 200
MAX_REDIRECTS = 5


class ForgeError(EnvironmentFault):
    def __init__(self, reason_code: str, message: str, status: int | None = None) -> None:
        super().__init__(reason_code, redact(plain(message)))
        self.status = status


@contextmanager
def ignoring(*statuses: int) -> Iterator[None]:
    try:
        yield
    except ForgeError as error:
        if error.status not in statuses:
            raise


class Api:
    def __init__(
        self,
        site: ForgeSite,
        url: str,
        credential: Credential | None,
        token_variables: tuple[TokenVariables, ...],
        *,
        page_size: str = "per_page",
        headers: Mapping[str, str] | None = None,
    ) -> None:
        import httpx
        import truststore

        self.site = site
        self.url = url
        self.credential = credential
        self.sign_in_advice = sign_in_advice(site, token_variables)
        self._page_size = page_size
        self._own_origins = {origin(site.url), origin(url)}
        self._client = httpx.Client(
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            verify=truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT),  # the system's store has a company's own CA
            trust_env=not is_loopback(url),  # a proxy would see the token of a plain request
        )

    def get(self, route: str, **query: str | int) -> Json:
        return self._json("GET", route, query, None)[0]

    def send(self, method: str, route: str, **body: Json) -> Json:
        return self._json(method, route, {}, body)[0]

    def pages(self, route: str, key: str | None = None, **query: str | int) -> Iterator[Json]:
        """Yield every item of a paged list, which is the answer itself or lies under `key`."""
        seen = 0
        for page in range(1, MAX_PAGES + 1):
            answer, response = self._json("GET", route, {**query, "page": page, self._page_size: 100}, None)
            items = (answer[key] if key else answer) or []
            yield from items
            seen += len(items)
            total = answer.get("total_count") if key else None
            if not items or not _has_more(response, page, seen, total):
                return
        raise ForgeError("forge_answer_too_large", f"{self.site.host} lists over {seen:,} items at {route}.")

    def download(self, route: str, limit: int) -> Iterator[bytes]:
        with self._open("GET", route, {}, None) as response:
            yield from self._chunks(response, limit)

    def post_for_text(self, route: str, **body: Json) -> str:
        with self._open("POST", route, {}, body) as response:
            return b"".join(self._chunks(response, ANSWER_BYTES)).decode(errors="replace")

    def _json(self, method: str, route: str, query: Mapping[str, Json], body: Json) -> tuple[Json, "httpx.Response"]:
        with self._open(method, route, query, body) as response:
            content = b"".join(self._chunks(response, ANSWER_BYTES))
        try:
            return json.loads(content or "null"), response
        except ValueError:
            advice = f"Check that it is a {self.site.kind} server, and that no sign-in page is in front of it."
            raise ForgeError("forge_bad_answer", f"{self.site.host} did not answer with JSON. {advice}") from None

    @contextmanager
    def _open(self, method: str, route: str, query: Mapping[str, Json], body: Json) -> Iterator["httpx.Response"]:
        import httpx

        url = httpx.URL(self.url + route if route.startswith("/") else route).copy_merge_params(query)
        try:
            with closing(self._send_with_retries(method, url, body)) as response:
                yield response
        except httpx.HTTPError as error:
            message = f"No answer from {self.site.host} ({error}). Check the network, then try again."
            raise ForgeError("forge_unreachable", message) from None

    def _send_with_retries(self, method: str, url: "httpx.URL", body: Json) -> "httpx.Response":
        """Send a request, and retry after a rate limit. Other failures retry only a GET: a write may have worked."""
        import httpx

        pauses = iter(RETRY_SECONDS)
        while True:
            pause = next(pauses, None)
            try:
                response = self._send_following_redirects(method, url, body)
            except httpx.TransportError:
                if method != "GET" or pause is None:
                    raise
                stop.sleep(pause)
                continue
            if response.is_success:
                return response
            with closing(response):
                detail = _error_text(next(response.iter_bytes(4096), b"")) or response.reason_phrase
            wait = pause if method == "GET" and response.is_server_error else _rate_limit_wait(response, detail)
            if pause is None or wait is None or wait > MAX_WAIT_SECONDS:
                raise self._error_for(response, detail)
            stop.sleep(wait)

    def _send_following_redirects(self, method: str, url: "httpx.URL", body: Json) -> "httpx.Response":
        for _ in range(MAX_REDIRECTS + 1):
            own = origin(str(url)) in self._own_origins
            if not own and not (method == "GET" and self._is_secure(url)):
                raise ForgeError("forge_redirect", f"{self.site.host} redirects to {origin(str(url))}. Check its URL.")
            headers = {"Authorization": f"Bearer {self.credential.token}"} if own and self.credential else {}
            request = self._client.build_request(method, url, json=body, headers=headers)
            response = self._client.send(request, stream=True)
            if not response.next_request:
                return response
            response.close()
            url = response.next_request.url
        raise ForgeError("forge_redirect", f"{self.site.host} redirects without end. Check the forge's URL.")

    def _is_secure(self, url: "httpx.URL") -> bool:
        return url.scheme == "https" or (is_loopback(str(url)) and is_loopback(self.url))

    def _chunks(self, response: "httpx.Response", limit: int) -> Iterator[bytes]:
        deadline, size = time.monotonic() + TRANSFER_SECONDS, 0
        for chunk in response.iter_bytes():
            stop.check()
            size += len(chunk)
            if size > limit:
                raise ForgeError("forge_answer_too_large", f"{self.site.host} sent over {limit / 2**20:g} MB.")
            if time.monotonic() > deadline:
                raise ForgeError("forge_unreachable", f"{self.site.host} is too slow to answer. Try again later.")
            yield chunk

    def _error_for(self, response: "httpx.Response", detail: str) -> ForgeError:
        status, host = response.status_code, self.site.host
        if (wait := _rate_limit_wait(response, detail)) is not None:
            advice = "" if self.credential else f" A token raises the limit. {self.sign_in_advice}"
            message = f"{host} is limiting requests. Try again in {math.ceil(wait / 60)} min.{advice}"
            return ForgeError("forge_rate_limited", message)
        message = f"{host} answered {status} to {response.request.method} {response.url.path}: {detail.rstrip('.')}."
        if status not in (401, 403, 404):
            return ForgeError("forge_refused", message, status)
        if not self.credential:
            advice = f"It may need a token. {self.sign_in_advice}"
        elif status == 401:
            advice = f"The token from {self.credential.source} is wrong or has expired: replace it."
        else:
            advice = f"Check the address, and what the token from {self.credential.source} may do."
        return ForgeError("forge_not_found" if status == 404 else "forge_denied", f"{message} {advice}", status)


def _has_more(response: "httpx.Response", page: int, seen: int, total: int | None) -> bool:
    """Say whether another page follows. Forges signal that differently, and may send smaller pages than asked for."""
    headers = response.headers
    return (
        "next" in response.links
        or bool(headers.get("x-next-page"))
        or page < int(headers.get("total_page", 0))
        or seen < int(headers.get("x-total-count", total or 0))
    )


def _rate_limit_wait(response: "httpx.Response", detail: str) -> float | None:
    headers = response.headers
    if response.status_code not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return int(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(int(headers["x-ratelimit-reset"]) - time.time(), 1)
    # Only its words tell GitHub's secondary limit from a missing permission.
    return 60 if response.status_code == 429 or "secondary rate limit" in detail.lower() else None


def _error_text(content: bytes) -> str:
    with suppress(ValueError, AttributeError):
        answer = json.loads(content)
        parts = (answer.get(key) for key in ("message", "error_message", "error", "error_description", "errors"))
        return " ".join(part if isinstance(part, str) else json.dumps(part) for part in parts if part)
    return ""


def origin(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
