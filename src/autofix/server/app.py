"""The HTTP routes, each with who may use it."""

from collections import Counter
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import Route

from autofix.contracts.errors import AutofixError, EnvironmentFault, InputError
from autofix.contracts.model import M, Model
from autofix.forges.members import FORGES
from autofix.host.redact import redact
from autofix.server import CAPABILITY, metrics
from autofix.server.access import LOOPBACK, SESSION_SECONDS, ServerAccess
from autofix.server.intake import Intake
from autofix.server.shared_store import JobCommand

Audience = Literal["anyone", "token_or_person", "person"]

MAX_BODY_BYTES = 4 * 1024 * 1024
COOKIE = "autofix_session"
_PAGE = Path(__file__).with_name("page")
_FILES = {
    "/": ("index.html", "text/html"),
    "/page.js": ("page.js", "text/javascript"),
    "/page.css": ("page.css", "text/css"),
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "frame-src 'self'; img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}
# A report gets an origin of its own and runs no script, also in a tab by itself.
_REPORT_POLICY = "sandbox allow-popups allow-popups-to-escape-sandbox; frame-ancestors 'self'"
_STATUSES = {
    **dict.fromkeys(("not_signed_in", "bad_signature"), 401),
    **dict.fromkeys(("unknown_host", "csrf", "person_required"), 403),
    **dict.fromkeys(("unknown_job", "no_report", "unknown_route"), 404),
    **dict.fromkeys(("approval_stale", "already_ended"), 409),
}


class NewJobBody(Model):
    issue: str
    repo_url: str | None = None
    hints: tuple[str, ...] = ()
    needs: Annotated[str, Field(pattern=CAPABILITY)] | None = None


class SignInBody(Model):
    token: str


class MessageBody(Model):
    text: str


class ResumeBody(Model):
    text: str = ""
    max_cost: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    max_tokens: Annotated[int, Field(gt=0, lt=10**15)] | None = None


class CancelBody(Model):
    reason: str = ""


class ApprovalBody(Model):
    fingerprint: str


def application(intake: Intake, access: ServerAccess) -> Starlette:
    handlers = _Handlers(intake, access)
    table: list[tuple[str, str, Audience, Callable[[Request, bytes], Response]]] = [
        *(("GET", path, "anyone", handlers.file) for path in _FILES),
        ("POST", "/webhooks/{forge}", "anyone", handlers.webhook),
        ("POST", "/session", "anyone", handlers.sign_in),
        ("GET", "/session", "person", handlers.session),
        ("POST", "/session/end", "person", handlers.sign_out),
        ("GET", "/metrics", "token_or_person", handlers.metrics),
        ("GET", "/api/jobs", "token_or_person", handlers.jobs),
        ("POST", "/api/jobs", "token_or_person", handlers.start),
        ("GET", "/api/jobs/{job}", "token_or_person", handlers.job),
        ("GET", "/api/jobs/{job}/report", "token_or_person", handlers.report),
        ("POST", "/api/jobs/{job}/messages", "token_or_person", handlers.message),
        ("POST", "/api/jobs/{job}/resume", "token_or_person", handlers.resume),
        ("POST", "/api/jobs/{job}/cancel", "token_or_person", handlers.cancel),
        ("POST", "/api/jobs/{job}/approve", "person", handlers.approve),
    ]
    routes = [
        Route(path, partial(_handle, access, audience, handler), methods=[method], name=f"{method} {path}")
        for method, path, audience, handler in table
    ]
    return Starlette(routes=routes, max_body_size=MAX_BODY_BYTES)


async def _handle(
    access: ServerAccess, audience: Audience, handler: Callable[[Request, bytes], Response], request: Request
) -> Response:
    try:
        _authorize(access, audience, request)
        response = await run_in_threadpool(handler, request, await request.body())
    except AutofixError as error:
        status = _STATUSES.get(error.reason_code, 503 if isinstance(error, EnvironmentFault) else 400)
        response = JSONResponse({"error": {"reasonCode": error.reason_code, "message": redact(error.message)}}, status)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _authorize(access: ServerAccess, audience: Audience, request: Request) -> None:
    if not access.knows_host(request.headers.get("host", "")):
        raise InputError("unknown_host", "The server does not accept this host name. Name it in --public-url.")
    if audience == "anyone":
        return
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and access.is_token(token.strip()):
        if audience == "person":
            raise InputError("person_required", "The API token cannot do this. Sign in on the server's page.")
        return
    if not access.is_session(session := request.cookies.get(COOKIE, "")):
        raise InputError("not_signed_in", "Sign in, or send the server's token as `Authorization: Bearer TOKEN`.")
    if request.method == "POST" and not access.is_csrf_token(request.headers.get("x-csrf-token", ""), session):
        raise InputError("csrf", "The request lacks the page's CSRF token. Reload the page.")


class _Handlers:
    def __init__(self, intake: Intake, access: ServerAccess) -> None:
        self._intake, self._access = intake, access
        self._webhooks: Counter[tuple[str, str]] = Counter()

    def file(self, request: Request, _: bytes) -> Response:
        name, media_type = _FILES[request.url.path]
        return Response((_PAGE / name).read_bytes(), media_type=media_type)

    def webhook(self, request: Request, body: bytes) -> Response:
        if (kind := request.path_params["forge"]) not in FORGES:
            raise InputError("unknown_route", f"A webhook goes to /webhooks/ and one of: {', '.join(FORGES)}.")
        try:
            if not FORGES[kind].profile.webhook.is_authentic(self._access.webhook_secret.value, request.headers, body):
                raise InputError("bad_signature", "The signature is wrong. Give the forge the server's webhook secret.")
            result, job_id = self._intake.handle_webhook(kind, request.headers, body)
        except AutofixError as error:
            self._webhooks[kind, error.reason_code] += 1
            raise
        self._webhooks[kind, result] += 1
        return JSONResponse({"result": result, "jobId": job_id})

    def sign_in(self, request: Request, body: bytes) -> Response:
        if not self._access.is_token(_parsed(SignInBody, body).token.strip()):
            raise InputError("not_signed_in", "That is not the server's token.")
        session = self._access.new_session()
        response = JSONResponse({"csrfToken": self._access.csrf_token(session)})
        secure = self._access.is_https and request.url.hostname not in LOOPBACK
        response.set_cookie(COOKIE, session, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")
        return response

    def session(self, request: Request, _: bytes) -> Response:
        return JSONResponse({"csrfToken": self._access.csrf_token(request.cookies[COOKIE])})

    def sign_out(self, request: Request, _: bytes) -> Response:
        self._access.end_session(request.cookies[COOKIE])
        response = JSONResponse({})
        response.delete_cookie(COOKIE)
        return response

    def metrics(self, _: Request, __: bytes) -> Response:
        text = metrics.exposition(self._intake.summaries(), dict(self._webhooks))
        return Response(text, media_type=metrics.CONTENT_TYPE)

    def jobs(self, request: Request, _: bytes) -> Response:
        limit = request.query_params.get("limit", "100")
        if not (limit.isdecimal() and len(limit) < 7):
            raise InputError("bad_request", "limit must be a number below a million.")
        summaries = self._intake.summaries(int(limit))
        return JSONResponse({"jobs": [summary.model_dump(mode="json") for summary in summaries]})

    def start(self, _: Request, body: bytes) -> Response:
        new_job = _parsed(NewJobBody, body)
        job_id, is_new = self._intake.start(new_job.issue, new_job.repo_url, new_job.hints, new_job.needs)
        return JSONResponse({"jobId": job_id}, 201 if is_new else 200)

    def job(self, request: Request, _: bytes) -> Response:
        detail = self._intake.detail(request.path_params["job"])
        return Response(detail.model_dump_json(), media_type="application/json")

    def report(self, request: Request, _: bytes) -> Response:
        page = self._intake.report(request.path_params["job"])
        return HTMLResponse(page, headers={"Content-Security-Policy": _REPORT_POLICY})

    def message(self, request: Request, body: bytes) -> Response:
        return self._send(request, JobCommand(kind="revise", text=_parsed(MessageBody, body).text))

    def resume(self, request: Request, body: bytes) -> Response:
        asked = _parsed(ResumeBody, body)
        given = {"max_cost": asked.max_cost, "agent_tokens": asked.max_tokens}
        limits = {name: value for name, value in given.items() if value}
        return self._send(request, JobCommand(kind="resume", text=asked.text.strip(), limits=limits))

    def cancel(self, request: Request, body: bytes) -> Response:
        return self._send(request, JobCommand(kind="cancel", text=_parsed(CancelBody, body).reason))

    def approve(self, request: Request, body: bytes) -> Response:
        return self._send(request, JobCommand(kind="approve", text=_parsed(ApprovalBody, body).fingerprint))

    def _send(self, request: Request, command: JobCommand) -> Response:
        self._intake.send(request.path_params["job"], command)
        return JSONResponse({"jobId": request.path_params["job"]}, 202)


def _parsed(model: type[M], body: bytes) -> M:
    try:
        return model.model_validate_json(body or b"{}")
    except ValidationError as error:
        problems = (f"{'.'.join(map(str, each['loc'])) or 'The body'}: {each['msg']}." for each in error.errors()[:5])
        raise InputError("bad_request", " ".join(problems)) from None
