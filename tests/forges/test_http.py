import time
from contextlib import ExitStack

import pytest

from autofix.contracts.forges import ForgeSite
from autofix.forges import http
from autofix.forges.github import GitHub
from autofix.forges.http import Api, ForgeError
from autofix.forges.tokens import Credential
from tests.support.forges.server import Reply, Server

TOKEN = "a-planted-token"


@pytest.fixture
def serve():
    with ExitStack() as stack:

        def start(*replies):
            queue = iter(replies)
            server = stack.enter_context(Server(lambda request: next(queue)))
            server.api = Api(
                ForgeSite(kind="github", url=server.url),
                server.url,
                Credential(TOKEN, "the test"),
                GitHub.profile.token_variables,
            )
            return server

        yield start


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    slept = []
    monkeypatch.setattr(http.stop, "sleep", slept.append)
    return slept


def test_a_read_is_repeated_and_a_write_is_not(serve):
    assert serve(None, Reply({}, 502), Reply("late")).api.get("/a") == "late"
    for failure in (None, Reply({}, 502)):
        server = serve(failure, Reply("twice"))
        with pytest.raises(ForgeError):
            server.api.send("POST", "/a")
        assert len(server.exchanges) == 1


def test_rate_limits_are_waited_out(serve, waits):
    spent = {"X-RateLimit-Remaining": 0, "X-RateLimit-Reset": int(time.time()) + 100}
    server = serve(Reply({}, 429, {"Retry-After": 7}), Reply({}, 403, spent), Reply("done"))

    assert server.api.send("POST", "/a") == "done"
    assert waits == [7, pytest.approx(85, abs=15)]


def test_a_secondary_rate_limit_is_no_missing_permission(serve, waits):
    """GitHub's "Rate limits for the REST API": it may come as 403 without `retry-after`; then wait a minute."""
    words = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."
    limited = Reply({"message": words}, 403, {"X-RateLimit-Remaining": 4000})

    assert (serve(limited, Reply("done")).api.send("POST", "/a"), waits) == ("done", [60])
    with pytest.raises(ForgeError, match="is limiting requests"):
        serve(*[limited] * 3).api.get("/a")
    with pytest.raises(ForgeError, match="what the token from the test may do"):
        serve(Reply({"message": "Resource not accessible"}, 403)).api.get("/a")


def test_a_long_rate_limit_is_reported_at_once(serve, waits):
    with pytest.raises(ForgeError, match="Try again in 60 min"):
        serve(Reply({}, 429, {"Retry-After": 3600})).api.get("/a")
    assert not waits


def test_the_token_does_not_follow_a_redirect_to_another_origin(serve):
    storage = serve(Reply(b"log"))
    forge = serve(Reply(b"", 301, {"Location": "/moved"}), Reply(b"", 302, {"Location": f"{storage.url}/blob?sig=1"}))

    assert b"".join(forge.api.download("/log", 10)) == b"log"
    assert [request.headers["authorization"] for request, _ in forge.exchanges] == [f"Bearer {TOKEN}"] * 2
    assert storage.exchanges[0][0].query == {"sig": "1"}
    assert TOKEN not in repr(storage.exchanges)


def test_a_write_is_not_redirected_to_another_origin(serve):
    other = serve(Reply({}))
    with pytest.raises(ForgeError, match="redirects to"):
        serve(Reply(b"", 307, {"Location": other.url})).api.send("POST", "/a", body="private")
    assert not other.exchanges


def test_answers_and_lists_are_capped(serve, monkeypatch):
    monkeypatch.setattr(http, "MAX_PAGES", 2)
    with pytest.raises(ForgeError, match="sent over"):
        list(serve(Reply(b"x" * 11)).api.download("/a", 10))
    with pytest.raises(ForgeError, match="lists over 2 items"):
        list(serve(*[Reply([1], headers={"X-Next-Page": 2})] * 3).api.pages("/a"))


def test_what_a_server_says_is_shown_without_the_token_or_escapes(serve):
    with pytest.raises(ForgeError) as refusal:
        serve(Reply({"message": f"\x1b[2JBad {TOKEN}", "errors": [{"message": "no drafts"}]}, 422)).api.get("/a")
    assert 'Bad [redacted] [{"message": "no drafts"}]' in refusal.value.message
    with pytest.raises(ForgeError, match="did not answer with JSON"):
        serve(Reply(b"<html>Sign in")).api.get("/a")
