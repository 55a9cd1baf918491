"""What counts as red, on real pytest."""

import pytest

from autofix.contracts.gates import GateStatus
from autofix.contracts.progress import Progress
from autofix.contracts.runs import FailureKind, Outcome, TestRef
from autofix.lab.timing import Timing
from autofix.proof import hangs
from autofix.proof.case import Case
from autofix.proof.gates import red
from autofix.proof.judging import run_gates
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

APP = "def table():\n    return {}\n\n\ndef wait():\n    while not table():\n        pass\n"
FIX = {"app.py": APP.replace("{}", "{'a': 1}")}
KNOWN_BUG = "import app, pytest\n\n\n@pytest.mark.xfail(strict=True)\ndef test_known():\n    assert app.table()\n"
BASE = {
    "pyproject.toml": "[tool.pytest.ini_options]\naddopts = \"-m 'not slow'\"\nmarkers = ['slow']\n",
    "app.py": APP,
    "tests/test_old.py": "def test_old(): pass\n",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return open_lab(Repo(tmp_path_factory.mktemp("red"), BASE).path)


def case_of(lab, tests, fix=FIX, **options):
    return Case(
        lab, tree_with(lab, {"tests/test_new.py": f"import app, os, pytest, time\n{tests}\n", **fix}), **options
    )


def objections(case, *names):
    return {gate.name: gate.reason_code for gate in run_gates(case, names, Progress()) if gate.reason_code}


@pytest.mark.parametrize(
    "tests",
    [
        "def test_it(): assert app.table()['a'] == 1",
        pytest.param("def test_it(): app.table() or os._exit(3)", marks=pytest.mark.slow),
        pytest.param("app.table() or os._exit(3)\ndef test_it(): pass", marks=pytest.mark.slow),
        pytest.param("A = app.table()['a']\ndef test_it(): assert app.table()['a'] == A", marks=pytest.mark.slow),
    ],
)
def test_any_failure_that_flips_is_red(lab, tests):
    assert objections(case_of(lab, tests), "red", "green", "integrity") == {}


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ("globals()['test_' + ('row' if app.table() else 'no_rows')] = lambda: app.table()['a'] and None", {}),
        ("if not app.table(): globals()['test_row'] = lambda: 1 / 0\ndef test_other(): pass", {"green": "not_run"}),
        ("if app.table():\n    def test_easy(): pass\nelse:\n    def test_hard(): 1 / 0", {"green": "not_run"}),
    ],
)
def test_a_name_that_only_a_failure_has_is_green_if_its_file_loses_no_test(lab, tests, expected):
    assert objections(case_of(lab, tests), "red", "green") == expected


@pytest.mark.slow
def test_a_test_that_cannot_be_selected_by_its_name_runs_with_its_file(tmp_path):
    need("npm")
    files = {"package.json": '{"scripts": {"test": "node --test"}}', "app.js": "exports.check = () => null.x;"}
    lab = open_lab(Repo(tmp_path, files | {"test/old.test.js": "require('node:test')('old', () => {});"}).path)
    test = "require('node:test')('long'.repeat(50_000), () => require('../app').check());"
    tree = tree_with(lab, {"test/long.test.js": test, "app.js": "exports.check = () => {};"})
    assert objections(Case(lab, tree), "red", "green") == {}


@pytest.mark.slow
def test_a_hang_is_told_from_a_slow_test_by_its_time_with_the_fix(lab, monkeypatch):
    monkeypatch.setattr(hangs, "FIRST_SECONDS", 0.2)
    judgement = red.judge(case_of(lab, "def test_hangs(): app.wait()\ndef test_slow(): time.sleep(0.3)"))
    found = [(test.function, test.failure.kind) for test in judgement.evidence.tests]
    assert (judgement.status, found) == (GateStatus.PASSED, [("test_hangs", FailureKind.TIMEOUT)])
    assert judgement.evidence.tests[0].failure.message.startswith("The test ran for more than")


@pytest.mark.slow
def test_a_child_that_hangs_on_does_not_keep_the_run_from_ending(lab):
    tests = "import multiprocessing\ndef test_it():\n    multiprocessing.Process(target=time.sleep, args=[99]).start()"
    run = lab.test(case_of(lab, tests).tree, [TestRef(file="tests/test_new.py")])
    assert (len(run.having(Outcome.PASSED)), run.problem) == (1, None)
    assert run.execution.seconds < 60


@pytest.mark.slow
def test_a_hang_while_the_file_loads_is_red(lab, monkeypatch):
    monkeypatch.setattr(hangs, "FIRST_SECONDS", 1)
    monkeypatch.setattr("autofix.ecosystems.python.runner.LEAST_LOAD_SECONDS", 1)
    gates = run_gates(case_of(lab, "app.wait()\ndef test_it(): pass"), ["red", "green"], Progress())
    assert [gate.status for gate in gates] == [GateStatus.PASSED] * 2
    assert [test.failure.kind for test in gates[0].evidence.tests] == [FailureKind.TIMEOUT]


@pytest.mark.slow
def test_a_fix_that_still_hangs_is_waited_for_once(lab, monkeypatch):
    monkeypatch.setattr(hangs, "FIRST_SECONDS", 0.2)
    monkeypatch.setattr("autofix.lab.timing.HANG_SECONDS", 1)
    case = case_of(lab, "def test_it(): app.wait()", {"app.py": f"{APP}# looked at\n"})
    green = run_gates(case, ["red", "green"], Progress())[-1]
    assert (green.reason_code, "more than 1 s" in green.message) == ("still_red", True)


@pytest.mark.slow
def test_a_new_test_may_be_slower_than_the_whole_old_suite(lab, monkeypatch):
    monkeypatch.setattr(Timing, "limits", lambda *_: (60, 0.1))
    run = lab.test(case_of(lab, "def test_it(): time.sleep(0.3)").tree, [TestRef(file="tests/test_new.py")])
    assert [test.outcome for test in run.results] == [Outcome.PASSED]


@pytest.mark.slow
@pytest.mark.parametrize("tests", ["def test_it(): app.rows()", "from app import *\ndef test_it(): rows()"])
def test_a_name_that_the_fix_adds_needs_review(lab, tests):
    assert red.judge(case_of(lab, tests, {"app.py": f"{APP}def rows(): return []\n"})).reason_code == "missing_name"


@pytest.mark.slow
def test_a_file_of_cases_is_red_in_the_test_that_finds_it(tmp_path):
    finder = "import glob, runpy\ndef test_all():\n    list(map(runpy.run_path, glob.glob('tests/*_case.py')))\n"
    lab = open_lab(Repo(tmp_path, BASE | {"tests/test_all.py": finder}).path)
    row = "import app\nif __name__ == '<run_path>': app.table()['a']"
    case = Case(lab, tree_with(lab, FIX | {"tests/test_one_case.py": row}))
    assert [test.function for test in red.judge(case).evidence.tests] == ["test_all"]


def test_when_nothing_is_red_it_says_what_became_of_each_test(lab):
    tests = "def test_a(): pass\ndef test_b(): pytest.skip('needs a printer')\n@pytest.mark.slow\ndef test_c(): pass"
    case = case_of(lab, tests, {**FIX, "tests/test_other.py": "def check_it(): pass\n"})
    judgement = red.judge(case)
    assert (judgement.status, judgement.reason_code) == (GateStatus.ERROR, "tests_cannot_run")
    assert set(judgement.message.splitlines()) > {
        "Passed: tests/test_new.py::test_a",
        "Skipped (needs a printer): tests/test_new.py::test_b",
        "Deselected by the runner's options: tests/test_new.py::test_c",
        "Not collected by the runner: tests/test_other.py",
    }
    assert "python 3." in judgement.message.lower()
    assert red.judge(Case(lab, case.tree, must_have_test=True)).reason_code == "not_red"


@pytest.mark.slow
def test_a_test_that_lacks_a_package_is_no_evidence_against_the_fix(lab):
    lacking = "def test_lacks(): import not_installed"
    assert objections(case_of(lab, lacking), "red", "suite") == {"red": "tests_cannot_run"}
    case = case_of(lab, f"{lacking}\ndef test_it(): assert app.table()")
    gates = run_gates(case, ["red", "green", "suite"], Progress())
    assert {gate.status for gate in gates} == {GateStatus.PASSED}
    assert "test_lacks" in gates[-1].evidence.not_checked[0]


@pytest.mark.slow
def test_no_package_is_suggested_for_a_locale_that_the_machine_lacks(lab):
    judgement = red.judge(case_of(lab, "import locale\ndef test_it(): locale.setlocale(locale.LC_ALL, 'xx_XX')"))
    assert judgement.reason_code == "tests_cannot_run"
    assert "This machine lacks it" in judgement.message


@pytest.mark.slow
def test_before_a_fix_only_a_test_that_can_never_start_is_refused(lab):
    assert red.judge(case_of(lab, "def test_it(): app.table()['a']", {}, unrepaired=True)).status is GateStatus.PASSED
    assert red.judge(case_of(lab, "def test_it(:", {}, unrepaired=True)).reason_code == "not_a_reproduction"


@pytest.mark.slow
def test_taking_off_a_strict_xfail_is_red_then_green(tmp_path):
    lab = open_lab(Repo(tmp_path, BASE | {"tests/test_known.py": KNOWN_BUG}).path)
    unmarked = KNOWN_BUG.replace("@pytest.mark.xfail(strict=True)\n", "")
    assert objections(Case(lab, tree_with(lab, FIX | {"tests/test_known.py": unmarked})), "red", "green", "suite") == {}


@pytest.mark.slow
def test_tests_that_need_others_to_run_first_do_not_reject_a_fix(tmp_path):
    needs_the_suite = "import app, sys\ndef test_needs_the_suite(): assert 'wave' in sys.modules\n"
    lab = open_lab(Repo(tmp_path, BASE | {"tests/test_a.py": "import wave", "tests/test_b.py": needs_the_suite}).path)
    lab.test(lab.base.id)
    new = "def test_new(): assert app.table()\n"
    assert objections(Case(lab, tree_with(lab, FIX | {"tests/test_b.py": needs_the_suite + new})), "red", "green") == {}
    needs_its_file = "def test_first(): app.ready = True\ndef test_it(): assert app.table() and app.ready"
    assert objections(case_of(lab, needs_its_file), "red", "green") == {"green": "needs_other_tests"}


@pytest.mark.slow
def test_a_file_whose_old_tests_need_its_first_is_always_run_whole(tmp_path):
    old = "def test_loads():\n    global app\n    import app\ndef test_old(): assert app.wait\n"
    lab = open_lab(Repo(tmp_path, BASE | {"tests/test_old.py": old}).path)
    tests = {"tests/test_old.py": f"{old}def test_new(): assert len(app.table()) == 1\n"}
    assert objections(Case(lab, tree_with(lab, FIX | tests)), "red", "green", "integrity", "strength") == {}
    assert objections(Case(lab, tree_with(lab, tests)), "red", "green") == {"green": "still_red"}


@pytest.mark.slow
def test_a_test_that_fails_as_all_the_others_in_its_file_is_no_evidence_against_the_fix(tmp_path):
    broken = "import app\ndef setup_module(): raise RuntimeError('no licence')\n"
    broken += "".join(f"def test_{name}(): pass\n" for name in "abc")
    lab = open_lab(Repo(tmp_path, BASE | {"tests/test_broken.py": broken}).path)
    tree = tree_with(lab, FIX | {"tests/test_broken.py": f"{broken}def test_new(): assert app.table()\n"})
    assert objections(Case(lab, tree), "red", "suite") == {"red": "tests_cannot_run"}


@pytest.mark.slow
def test_an_unchanged_test_that_fails_beside_the_new_one_is_left_to_the_suite(tmp_path):
    old = "import app\ndef test_old(): assert 'test_new' not in globals()\n"
    lab = open_lab(Repo(tmp_path, BASE | {"tests/test_old.py": old}).path)
    case = Case(lab, tree_with(lab, FIX | {"tests/test_old.py": f"{old}def test_new(): assert app.table()\n"}))
    assert objections(case, "red", "green", "suite") == {"suite": "new_failure"}
