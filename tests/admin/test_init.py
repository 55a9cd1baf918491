import pytest

from tests.support.jobs import FIXED, NEW_TEST, PROJECT
from tests.support.tools import need

NODE_TEST = "require('node:test')('adds', () => {});\n"


def test_a_project_that_needs_nothing_gets_no_file(user):
    done = user.run("init", "--root", ".", "--framework", "python")
    assert done.code == 0
    for line in ("python", "pytest", "1 test passed on the base", "No .autofix.yml is needed."):
        assert line in done.out
    assert not user.repo.git("status", "--porcelain")


def test_a_command_that_had_to_be_told_is_tried_and_written(user):
    need("npm")
    user.repo.commit({**dict.fromkeys(PROJECT), "package.json": "{}", "checks/add.js": NODE_TEST})
    file = user.repo.path / ".autofix.yml"
    file.write_text("# ours\n")
    refused = user.run("init")
    assert (refused.code, "--test-command" in refused.err) == (2, True)

    failed = user.ask("init", "--test-command", "node --test checks/add.js", "--setup-command", "node missing.js")
    assert (failed["ok"], failed["written"], file.read_text()) == (False, False, "# ours\n")
    assert "`node missing.js` exited 1" in failed["gates"][0]["message"]

    assert user.ask("init", "--test-command", "node --test checks/add.js")["written"]
    assert file.read_text() == "# ours\nversion: 1\ncommands:\n  node:\n    test: [node, --test, checks/add.js]\n"
    again = user.ask("init")
    assert (again["ok"], again["written"], again["project"]["runner"]) == (True, False, "node:test")


def test_a_monorepo_names_a_project_only_when_told_to(user):
    need("npm")
    package = {"package.json": '{"scripts": {"test": "node --test"}}', "a.test.js": NODE_TEST}
    packages = {f"{name}/{path}": text for name in ("api", "web") for path, text in package.items()}
    user.repo.commit(dict.fromkeys(PROJECT) | packages)
    assert user.ask("init")["error"]["reasonCode"] == "ambiguous_project"
    inside = user.ask("init", "--source-path", "web")
    assert (inside["project"]["root"], inside["configFile"]) == ("web", None)
    user.run("init", "--root", "web", "--framework", "node")
    assert (user.repo.path / ".autofix.yml").read_text() == "version: 1\nproject:\n  root: web\n"


@pytest.mark.slow
def test_a_test_package_is_kept_for_later_jobs(user):
    user.repo.commit({"tests/conftest.py": "import cachetools\nassert cachetools.__version__ == '5.5.0'\n"})
    assert user.ask("init", "--with", "cachetools==5.5.0")["written"]
    user.repo.commit({})
    user.repo.git("switch", "--create", "fix")
    user.repo.commit({"stats.py": FIXED, "tests/test_empty.py": NEW_TEST})
    assert user.ask("verify", "--base", "main")["verdict"] == "tested"
