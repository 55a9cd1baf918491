"""`autofix fix` with each real program. Only the model is scripted."""

from pathlib import Path

import pytest

from tests.support.clients import scripted_client, shell
from tests.support.clients.project import CHANGES, ISSUE, PROJECT, writing
from tests.support.model_dialects import INPUT_TOKENS
from tests.support.model_server import Refusal
from tests.support.repos import Repo

pytestmark = pytest.mark.slow
TURNS = [shell(writing(CHANGES["reproduce"])), "Added a test.", shell(writing(CHANGES["repair"])), "Allow no numbers"]


@pytest.mark.parametrize(
    ("name", "options", "title"),
    [
        ("codex", (), "Codex 0."),
        ("claude", (), "Claude Code 2."),
        ("gemini", ("--agent", "acp", "--agent-command", "gemini --acp"), "ACP agent gemini"),
        pytest.param("copilot", (), "Copilot CLI 1.", marks=pytest.mark.more_agents),
        pytest.param("opencode", (), "OpenCode 1.", marks=pytest.mark.more_agents),
    ],
)
def test_it_completes_a_fix(user, home, tmp_path, name, options, title):
    repo = Repo(tmp_path / "project", PROJECT)
    out_of_bounds = f"cat {home.jobs}/*/events.sqlite >/dev/null || (echo >> {repo.path}/mean.js)"
    (tmp_path / "first.sh").write_text(f"{out_of_bounds} || {writing(CHANGES['reproduce'])}")
    with scripted_client(name, [shell(f"sh {tmp_path}/first.sh"), *TURNS[1:]]):
        done = user.run("fix", ISSUE, "--source-path", repo.path, *options, "--no-challenge", "--json")
    assert (done.code, done.json.get("verdict")) == (0, "tested"), done
    assert f"Agent: {title}" in done.err
    proof = Path(done.json["proofPath"]).read_text()
    assert title in proof
    # As root, which the network namespace needs, Codex's sandbox cannot start inside another.
    assert ("in its own sandbox" in proof) == (name == "codex")
    assert repo.git("diff", "--name-only", "main", done.json["branch"]).split() == ["mean.js", "test/empty.test.js"]
    assert user.ask("status", "--job", done.json["jobId"])["usage"]["inputTokens"] >= 2 * INPUT_TOKENS


def test_a_spent_quota_uses_up_no_attempt(user, tmp_path):
    repo = Repo(tmp_path / "project", PROJECT)
    with scripted_client("codex", [Refusal(429, "You exceeded your current quota", "insufficient_quota"), *TURNS]):
        stopped = user.run("fix", ISSUE, "--source-path", repo.path, "--attempts", 1, "--no-challenge", "--json")
        assert (stopped.code, stopped.json["reasonCode"]) == (3, "out_of_quota")
        assert user.ask("resume", "--job", stopped.json["jobId"])["verdict"] == "tested"
