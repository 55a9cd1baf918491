import re
import subprocess
from pathlib import Path

import pytest

from autofix.admin import self_test
from autofix.admin.self_test import prove_sample, samples
from autofix.contracts.errors import EnvironmentFault
from autofix.host.sandbox import choose_sandbox
from tests.support.mobile import FLUTTER_APP, QUICK, programs
from tests.support.mobile.jobs import developer
from tests.support.repos import Repo
from tests.support.tools import need

__all__ = ["developer", "programs"]


def checks(user):
    done = user.run("doctor", "--json")
    return done.code, {check["name"]: check for check in done.json["checks"]}


def test_a_missing_agent_is_only_a_warning(user):
    code, found = checks(user)
    assert (code, found["sandbox"]["status"], found["agent"]["status"]) == (0, "ok", "warning")
    assert "--agent-command" in found["agent"]["message"]


def test_a_problem_comes_with_its_remedy(user):
    user.repo.commit({".autofix.yml": "version: 1\nversion: 1\n"})
    code, found = checks(user)
    assert (code, found["config"]["status"]) == (3, "problem")
    assert "line 2" in found["config"]["message"]


def test_a_sample_whose_fix_does_not_work_is_a_problem(home):
    broken = samples()["node"].model_copy(update={"fix": ("bill.js", "Math.floor", "Math.round")})
    with pytest.raises(EnvironmentFault, match=r"(?s)With the fix, the test should have passed.*333"):
        prove_sample(home, choose_sandbox("auto").sandbox, "node", broken)


@pytest.mark.slow
def test_the_self_test_starts_the_users_app_and_its_summary_names_nobody(developer, programs, tmp_path, monkeypatch):
    programs.flutter(with_dart=True)
    programs.xcrun()
    monkeypatch.setattr(self_test, "samples", lambda: {"flutter": samples()["flutter"]})
    user = developer(Repo(tmp_path / "app", FLUTTER_APP | QUICK))
    done = user.run("doctor", "--self-test", "--platform", "ios", "--json")
    found = {check["name"]: check["status"] for check in done.json["checks"]}
    assert [found[name] for name in ("python fix", "flutter fix", "app start")] == ["ok"] * 3, done.json["summary"]
    assert "stayed up on the ios device" in done.json["summary"]
    assert not re.search(f"Test User|test@example|{Path.home()}", done.json["summary"])


def test_actionlint_accepts_the_workflow():
    argv = [need("actionlint"), f"-shellcheck={need('shellcheck')}", ".github/workflows/tests.yml"]
    done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
