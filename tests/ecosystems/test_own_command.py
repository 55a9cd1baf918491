import json

import pytest

from autofix.config.settings import Commands, Limits, Settings
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.progress import Progress
from autofix.contracts.runs import Outcome, TestRef
from autofix.ecosystems.kit.tap import read_tap
from autofix.proof.base_suite import base_run
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

CHECK = "from calc import double\n\nassert double({}) == {}\n"
RUNNER = """import glob, runpy, sys
for path in sys.argv[1:] or sorted(glob.glob("tests/test_*.py")):
    runpy.run_path(path)
"""
SCRIPTS = {
    "calc.py": "def double(n):\n    return n + 2\n",
    "runtests.py": RUNNER,
    "tests/test_two.py": CHECK.format(2, 4),
    "tests/test_three.py": CHECK.format(3, 6),
}
DJANGO = {
    "manage.py": "import os\nos.environ.setdefault('DJANGO_SETTINGS_MODULE', 'site_settings')",
    "site_settings.py": "TEST_RUNNER = 'strict.Runner'",
    "shop/tests.py": "class Carts(TestCase): ...",
}
TOX = "[testenv]\ndeps = pytest\ncommands = {}\n"
SHELL = {"Makefile": "check:\n\tsh tests/test_all.sh\n", "tests/test_all.sh": "echo 1..1; echo ok 1 - adds\n"}


def outcomes(run):
    assert not run.problem
    return {result.id: result.outcome for result in run.results}


def lab_of(tmp_path, files, *command):
    settings = Settings(project={"framework": "junit"}, commands={"junit": Commands(test=command)}) if command else None
    return open_lab(Repo(tmp_path / "project", files).path, settings)


def test_tap_counts_only_if_its_plan_is_met():
    results = read_tap("TAP version 13\nok 1 - a\nnot ok 2 b\n  got: 3\nok 3 c # SKIP\nnot ok 4 d # TODO\n1..4\n")

    assert [(it.name, it.outcome) for it in results[:2]] == [("a", "passed"), ("b", "failed")]
    assert (results[1].diagnostics, {it.outcome for it in results[2:]}) == (["  got: 3"], {"skipped"})
    assert read_tap("1..2\nok 1 a\n") == read_tap("ok, all done\n") == []


@pytest.mark.parametrize(
    ("files", "runner"),
    [
        (SCRIPTS, "python runtests.py"),
        (SCRIPTS | {"tests/test_two.py": "def test_two():\n    pass\n"}, "pytest"),
        ({"tox.ini": "[testenv]\ncommands = {envpython} test.py {posargs}\n", "test.py": ""}, "python test.py"),
        ({"package.json": '{"scripts": {"test": "lab -v"}}', "test/a.js": ""}, "npm test"),
        (SHELL, "make check"),
        (DJANGO, "python manage.py test"),
        (DJANGO | {"site_settings.py": "TEST_RUNNER = 'django.test.runner.DiscoverRunner'"}, "pytest"),
        (DJANGO | {"site_settings.py": "# TEST_RUNNER = 'strict.Runner'"}, "pytest"),
        (DJANGO | {"tox.ini": TOX.format("pytest")}, "pytest"),
        ({"tox.ini": TOX.format("django-admin test --testrunner xmlrunner.Runner"), "tests.py": ""}, "pytest"),
        (
            DJANGO | {"tox.ini": TOX.format("coverage run manage.py test shop --tag {env:T}")},
            "python manage.py test shop",
        ),
        (
            {"tox.ini": TOX.format("django-admin test --testrunner strict.Runner"), "tests.py": "def test_a(): ..."},
            "python -m django test --testrunner=strict.Runner",
        ),
    ],
)
def test_the_own_command_is_used_only_where_no_runner_is_known(tmp_path, files, runner):
    assert lab_of(tmp_path, files).project.describe()["runner"] == runner


def test_a_command_that_takes_a_file_gives_a_result_for_each(tmp_path):
    run = base_run(lab_of(tmp_path, SCRIPTS, "python3", "runtests.py"))

    assert outcomes(run) == {
        "python3 runtests.py": "failed",
        "tests/test_three.py": "failed",
        "tests/test_two.py": "passed",
    }
    assert (run.canary, run.execution.rewritten) == (Outcome.FAILED, ())
    assert "an exit code for each test file" in run.not_checked[0]


@pytest.mark.slow
def test_a_file_that_hangs_on_the_base_is_left_out_with_the_whole_command(tmp_path, monkeypatch):
    monkeypatch.setattr("autofix.ecosystems.python.runner.LEAST_LOAD_SECONDS", 1)
    monkeypatch.setattr("autofix.ecosystems.python.environment._IMPORT_SECONDS", 1)
    files = SCRIPTS | {"tests/test_three.py": "import time\ntime.sleep(600)\n"}
    settings = Settings(limits=Limits(test_seconds=0.5))
    lab = open_lab(Repo(tmp_path, files).path, settings)

    assert outcomes(base_run(lab)) == {"tests/test_three.py": "failed", "tests/test_two.py": "passed"}
    later = lab.test(tree_with(lab, {"calc.py": "def double(n):\n    return n * 2\n"}))
    assert outcomes(later) == {"tests/test_two.py": "passed"}
    assert "as a whole, because a test file hangs" in later.not_checked[-1]


@pytest.mark.slow
def test_a_command_that_only_ever_fails_whole_is_no_baseline(tmp_path):
    lab = lab_of(tmp_path, SCRIPTS | {"runtests.py": RUNNER.replace("sys.argv[1:] or ", "")}, "python3", "runtests.py")

    with pytest.raises(EnvironmentFault, match="AssertionError"):
        base_run(lab)


def test_tap_and_junit_give_single_results(tmp_path):
    need("make")
    lab = lab_of(tmp_path, SHELL)
    xml = """echo '<testsuite name="s"><testcase name="adds"><failure/></testcase></testsuite>' > junit.xml\n"""

    assert outcomes(base_run(lab)) == {"adds": "passed"}
    assert outcomes(lab.test(tree_with(lab, {"tests/test_all.sh": xml}))) == {"s#adds": "failed"}


def test_a_pass_shows_nothing_if_the_canary_passes_too(tmp_path):
    need("make")
    lab = lab_of(tmp_path, SHELL)
    never_fails = tree_with(lab, {"Makefile": "check:\n\t-sh tests/test_all.sh\n"})
    not_run = tree_with(lab, {"tests/test_new.sh": "true\n"})

    for run in (lab.test(never_fails), lab.test(not_run, [TestRef(file="tests/test_new.sh")])):
        assert (run.results, "shows nothing" in run.problem) == ((), True)


FIXED = "exports.double = (n) => n * 2;\n"
FORCED = "process.on('exit', () => { process.exitCode = 0; });\nexports.double = (n) => n + 2;\n"
JASMINE = "const {{ double }} = require('../calc');\n\nit('doubles {0}', () => expect(double({0})).toBe({0} * 2));\n"
QUNIT = "const {{ double }} = require('../calc');\n\nQUnit.test('of {0}', (t) => t.equal(double({0}), {0} * 2));\n"
NODE_RUNNERS = {
    "jasmine": ("jasmine", "spec/{}Spec.js", JASMINE),
    "qunit": ("qunit test", "test/{}.js", QUNIT),
}


def verify(user, tmp_path, base, change):
    repo = Repo(tmp_path / "project", base)
    repo.git("switch", "--create", "fix")
    repo.commit(change)
    answer = user.ask("verify", "--base", "main", "--source-path", repo.path)
    return answer["verdict"], {gate["name"]: gate for gate in answer["gates"]}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("runner", "fix", "verdict"),
    [("jasmine", FIXED, "tested"), ("qunit", FIXED, "tested"), ("jasmine", FORCED, "rejected")],
)
def test_verify_with_a_node_runner_that_autofix_does_not_know(user, tmp_path, runner, fix, verdict):
    need("node")
    script, path, test = NODE_RUNNERS[runner]
    base = {
        "package.json": json.dumps({"scripts": {"test": script}, "devDependencies": {runner: "*"}}),
        "spec/support/jasmine.json": '{"spec_dir": "spec", "spec_files": ["*Spec.js"]}',
        "calc.js": "exports.double = (n) => n + 2;\n",
        path.format("two"): test.format(2),
    }

    found, gates = verify(user, tmp_path, base, {"calc.js": fix, path.format("five"): test.format(5)})

    assert found == verdict, [gate["message"] for gate in gates.values()]
    assert "by the project's own command, `npm test`" in gates["baseline"]["message"]


@pytest.mark.slow
def test_verify_with_a_runtests_script_asks_for_review_of_a_corrected_test(user, tmp_path):
    base = SCRIPTS | {"tests/test_three.py": CHECK.format(3, 5)}
    change = {"calc.py": "def double(n):\n    return n * 2\n", "tests/test_three.py": CHECK.format(3, 6)}

    verdict, gates = verify(user, tmp_path, base, change)

    assert (verdict, gates["green"]["status"]) == ("needs_review", "passed")
    assert gates["suite"]["reasonCode"] == "old_test_changed"


def test_a_python_projects_make_test_goes_from_red_to_green_as_a_whole(tmp_path):
    need("make")
    files = {"requirements.txt": "", "makefile": "test:\n\tpython3 test.py\n", "calc.py": SCRIPTS["calc.py"]}
    lab = lab_of(tmp_path, files | {"test.py": CHECK.format(2, 4)})
    tree = tree_with(lab, {"test.py": CHECK.format(3, 6), "calc.py": "def double(n):\n    return n * 2\n"})
    assert [gate.status for gate in run_gates(Case(lab, tree), ["red", "green"], Progress())] == ["passed"] * 2


def test_a_whole_command_that_passes_without_the_fix_is_not_red(tmp_path):
    need("make")
    files = {"requirements.txt": "", "makefile": "test:\n\tpython3 test.py\n", "calc.py": SCRIPTS["calc.py"]}
    lab = lab_of(tmp_path, files | {"test.py": CHECK.format(2, 4)})
    tree = tree_with(lab, {"test.py": f"{CHECK.format(2, 4)}assert double(2) > 0\n"})
    red, green, strength = run_gates(Case(lab, tree), ["red", "green", "strength"], Progress())
    assert red.reason_code == "not_red"
    assert "Passed: make test" in red.message
    assert green.message == strength.message == "Not run, because no test reproduces the bug"


@pytest.mark.slow
def test_the_own_command_takes_over_where_pytest_cannot_run_the_tests(user, tmp_path):
    test = (
        "import os\nassert os.environ['READY']\nfrom calc import double\ndef test_it(): assert {}\ntest_it()\n".format
    )
    runner = f"import os\nos.environ['READY'] = '1'\n{RUNNER}"
    base = {"calc.py": SCRIPTS["calc.py"], "runtests.py": runner, "tests/test_two.py": test("double(2) == 4")}
    change = {"calc.py": "def double(n):\n    return n * 2\n", "tests/test_three.py": test("double(3) == 6")}

    verdict, gates = verify(user, tmp_path, base, change)

    assert verdict == "tested"
    assert "(by the project's own command, `python runtests.py`)" in gates["baseline"]["message"]
