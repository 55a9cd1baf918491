import json
import shlex
from pathlib import Path

import pytest

from autofix.config.proposal import ProposedCommands
from autofix.config.settings import Grants, Settings, UserConfig
from autofix.contracts.errors import InputError
from tests.support.jobs import FIXED, ISSUE

CHECK = "from stats import mean\n\nassert mean({}) == {}\n"
RUNNER = "import glob, runpy\nfor path in glob.glob('spec/*.py'):\n    runpy.run_path(path)\n"
NEW_CHECK = {"spec/empty.py": CHECK.format([], 0)}
CONFIG = "project: {{framework: junit}}\ncommands:\n  junit: {{test: [python3, {}]}}\n"
WRONG, RIGHT = ({"files": {".autofix.yml": CONFIG.format(name)}} for name in ("absent.py", "go.py"))


@pytest.fixture
def unknown(user):
    """A user whose project shows no way to run its tests."""
    files = {"go.py": RUNNER, "spec/two.py": CHECK.format([1, 3], 2), ".github/workflows/ci.yml": "run: python3 go.py"}
    user.repo.commit({"pyproject.toml": None, "tests/test_stats.py": None, **files})
    return user


def test_a_proposal_sets_no_policy_and_gets_no_credentials():
    text = b"project: {framework: go}\ncommands: {go: {setup: [make], lint: [make]}}\npolicy: {max_changed_files: 999}"
    before = Settings(grants=Grants(registry_env=("TOKEN",)))

    after = ProposedCommands.parse(text, UserConfig()).over(before)

    assert (after.commands["go"].setup, after.commands["go"].lint) == (("make",), None)
    assert (after.policies, after.grants) == (before.policies, Grants())
    with pytest.raises(InputError, match="allow-list"):
        ProposedCommands.parse(text.replace(b"make", b"curl"), UserConfig())


@pytest.mark.slow
def test_fix_goes_on_with_an_agents_commands_and_replay_does_not_run_them(unknown):
    done = unknown.fix(setup=[WRONG, RIGHT], reproduce=[{"files": NEW_CHECK}]).json

    assert done.get("verdict") == "tested", done.get("message")
    first, second = (task["instructions"] for task in unknown.tasks("setup"))
    assert (".github/workflows/ci.yml" in first, "ZeroDivisionError" in first, "absent.py" in second) == (
        True,
        False,
        True,
    )
    assert ".autofix.yml" not in unknown.repo.git("ls-tree", done["branch"])
    facts = json.loads(Path(done["proofPath"]).read_text())["predicate"]["project"]
    assert facts["tests run by"] == "commands that an agent proposed"
    replay = unknown.run("replay", done["proofPath"], "--head", done["branch"])
    assert (replay.code, "runs none from a proof" in replay.err) == (2, True)
    assert unknown.run(*shlex.split(facts["proposed commands"])[1:]).code == 0
    assert "go.py" in (unknown.repo.path / ".autofix.yml").read_text()


@pytest.mark.slow
def test_verify_shows_the_agent_only_the_base_and_offers_to_keep_its_commands(unknown):
    unknown.repo.git("switch", "--create", "fix")
    unknown.repo.commit({"stats.py": FIXED, **NEW_CHECK})
    look = {"python": "assert not Path('spec/empty.py').exists()"}

    done = unknown.run("verify", "--base", "main", "--setup", *unknown.agent(setup=[RIGHT | look]))

    assert done.code == 0, done
    assert "autofix init --framework junit --test-command 'python3 go.py'" in done.out


@pytest.mark.slow
def test_init_writes_the_commands_that_worked(unknown):
    done = unknown.run("init", "--setup", *unknown.agent(setup=[RIGHT]))

    assert done.code == 0, done
    assert "test: [python3, go.py]" in (unknown.repo.path / ".autofix.yml").read_text()


def test_start_issues_the_task_only_if_asked_and_retry_takes_a_config(unknown, tmp_path):
    (config := tmp_path / "config.yml").write_text(CONFIG.format("absent.py"))

    def next_task(job):
        while (action := unknown.ask("next", "--job", job)).get("stage") == "workspace_ready":
            pass
        return action

    assert next_task(unknown.ask("start", ISSUE, "--config", config, "--setup")["jobId"])["stage"] == "setup"
    job = unknown.ask("start", ISSUE, "--config", config)["jobId"]
    assert next_task(job)["reasonCode"] == "baseline_broken"
    config.write_text(CONFIG.format("go.py"))
    unknown.run("retry", "--job", job, "--config", config)
    assert [next_task(job)["stage"] for _ in range(2)] == ["baseline_verified", "reproduce"]
