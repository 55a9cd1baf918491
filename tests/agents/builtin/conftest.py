import signal

import pytest

from autofix.agents import open_agent
from autofix.config.settings import AgentChoice
from tests.support.assignments import Desk
from tests.support.model_server import ModelServer


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path).having({"calc.py": "def double(x):\n    return x + 2\n"})


@pytest.fixture
def ctrl_c():
    """A suite that a shell started in the background ignores SIGINT, and so would its children."""
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, before)


@pytest.fixture
def server():
    with ModelServer() as running:
        yield running


@pytest.fixture
def scripted(server, monkeypatch):
    """The built-in agent on a model that gives these replies."""
    monkeypatch.setattr("autofix.agents.builtin.endpoint.RETRY_PAUSES", (0, 0, 0))

    def agent(*replies, model="scripted", **choice):
        server.replies += replies
        return open_agent(AgentChoice(name="builtin", model=model, base_url=server.url, **choice))

    return agent
