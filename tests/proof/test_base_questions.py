"""What runs on the base, and what is still caught without its whole suite, on real pytest and node:test."""

import pytest

from autofix.contracts.progress import Progress
from autofix.languages.syntax import ParsedFile
from autofix.proof.base_questions import ask_base
from autofix.proof.case import Case
from autofix.proof.declared_tests import fixed_test_count, only_adds_declarations
from autofix.proof.gates import suite
from autofix.proof.judging import run_gates
from autofix.proof.suite_runs import _altered_test_files
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

APP = "PRICE, ROWS, READY = 1, [1, 2], True\n"
NEAR = "import app\ndef test_near(): assert app.PRICE\n"
PYTHON = {
    "pyproject.toml": "",
    "app.py": APP,
    "tests/test_near.py": NEAR,
    "tests/test_far.py": """
        import app, pytest
        def test_steady(): assert app.PRICE < 5
        def test_broken(): assert False
        @pytest.mark.parametrize("row", app.ROWS)
        def test_rows(row): pass
        if app.READY:
            def test_ready(): pass
    """,
}
PYTHON_FIX = {
    "app.py": APP.replace("= 1,", "= 2,"),
    "tests/test_near.py": NEAR + "def test_new(): assert app.PRICE > 1\n",
}
HEAD = "const test = require('node:test'), app = require('../app.js');\n"
NODE = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "app.js": "exports.ready = true;\n",
    "test/near.test.js": HEAD + "test('near', () => {});\n",
    "test/plain.test.js": HEAD + "test('plain', () => {});\n",
    "test/far.test.js": HEAD + "test('far', () => {});\nif (app.ready) test('ready', () => {});\n",
}


def test_only_the_change_runs_the_whole_suite(tmp_path, monkeypatch):
    lab = open_lab(Repo(tmp_path / "repo", PYTHON).path)
    run_tests, ran = lab.project.run_tests, []

    def recording(checkout, request):
        report = run_tests(checkout, request)
        ran.extend(() if request.list_only else (test.function for test in report.results))
        return report

    monkeypatch.setattr(lab.project, "run_tests", recording)
    gates = run_gates(Case(lab, tree_with(lab, PYTHON_FIX)), ["baseline", "red", "green", "suite"], Progress())
    assert [gate.status for gate in gates] == ["passed"] * 4
    assert (ran.count("test_steady"), ran.count("test_broken")) == (1, 2)
    assert ran.count("test_near") == 2, "in the suite, and to show that the base's tests run"
    assert gates[0].message == "1 test passed on the base; 1 already failed; the others were not in question"
    assert "test_broken" in gates[-1].evidence.not_checked[0]


@pytest.mark.parametrize(
    ("finds_it", "needs_whole_suite"), [("open('tests/prices.txt')", False), ("open(glob('tests/p*')[0])", True)]
)
def test_red_first_tries_the_tests_that_name_changed_data(tmp_path, finds_it, needs_whole_suite):
    head = "import app\nfrom glob import glob\ndef test_other(): pass\n"
    tests = {
        "tests/prices.txt": "1",
        "tests/test_table.py": head + f"def test_table(): assert app.PRICE == int({finds_it}.read())\n",
        "tests/test_mention.py": "def test_fine(): 'prices'\ndef test_old_failure(): assert False\n",
    }
    lab = open_lab(Repo(tmp_path / "repo", PYTHON | tests).path)
    case = Case(lab, tree_with(lab, {"app.py": PYTHON_FIX["app.py"], "tests/prices.txt": "2"}))
    [red] = run_gates(case, ["red"], Progress())
    assert (red.status, [test.function for test in red.evidence.tests]) == ("passed", ["test_table"])
    assert bool(lab.whole_base_run()) == needs_whole_suite


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"app.py": "PRICE, ROWS, READY = 2, [1, 2], False"}, "old_test_stopped"),
        pytest.param({"app.py": "PRICE, ROWS, READY = 2, [1], True"}, "old_test_changed", marks=pytest.mark.slow),
        pytest.param(
            {"app.py": APP.replace("= 1,", "= 9,"), "tests/test_a.py": "import app\napp.PRICE = 2\n"},
            "old_test_fails",
            marks=pytest.mark.slow,
        ),
    ],
)
def test_old_tests_in_untouched_files_cannot_be_made_to_vanish_or_pass(tmp_path, change, reason):
    lab = open_lab(Repo(tmp_path / "repo", PYTHON).path)
    assert suite.judge(Case(lab, tree_with(lab, PYTHON_FIX | change))).reason_code == reason


@pytest.mark.slow
@pytest.mark.parametrize(("ready", "reason"), [("1", None), ("false", "old_test_stopped")])
def test_a_runner_that_cannot_list_is_asked_about_files_whose_tests_may_vary(tmp_path, ready, reason):
    need("npm")
    lab = open_lab(Repo(tmp_path / "repo", NODE).path)
    change = {"app.js": f"exports.ready = {ready};\n", "test/near.test.js": NODE["test/near.test.js"] + "// Edited\n"}
    baseline, judged = run_gates(Case(lab, tree_with(lab, change)), ["baseline", "suite"], Progress())
    assert judged.reason_code == reason
    assert baseline.message.startswith("4 tests passed" if reason else "3 tests passed")


@pytest.mark.slow
@pytest.mark.parametrize(("declared", "reason"), [("boolean; // edited", None), ("string;", "new_failure")])
def test_the_base_checks_types_only_if_a_type_test_fails(tmp_path, declared, reason):
    need("npm")
    manifest = '{"scripts": {"test": "node --test && tsc --noEmit"}, "devDependencies": {"typescript": "5.5.4"}}'
    files = NODE | {
        "package.json": manifest,
        "tsconfig.json": "{}",
        "app.d.ts": "export const ready: boolean;",
        "test/app.test-d.ts": "import { ready } from '../app';\nconst flag: boolean = ready;",
    }
    lab = open_lab(Repo(tmp_path / "repo", files).path)
    change = {"app.d.ts": f"export const ready: {declared}", "test/plain.test.js": NODE["test/plain.test.js"] + "//"}
    case = Case(lab, tree_with(lab, change))
    assert suite.judge(case).reason_code == reason
    assert any(test.file == "test/app.test-d.ts" for test in ask_base(case).results) is bool(reason)


@pytest.mark.parametrize(
    ("line", "loads_it"),
    [("app.near(1);", False), ("require('./near');", True), ("import(`${__dirname}/near.js`);", True)],
)
def test_a_test_file_counts_as_loaded_only_where_a_path_names_it(tmp_path, line, loads_it):
    files = NODE | {"test/near.js": HEAD, "test/other.js": HEAD + line}
    lab = open_lab(Repo(tmp_path / "repo", files).path)
    case = Case(lab, tree_with(lab, {"test/near.js": HEAD + "test('new', () => {});\n"}))
    assert ("test/other.js" in _altered_test_files(case)) is loads_it


@pytest.mark.slow
@pytest.mark.parametrize(("rows", "reason"), [("[2, 1]", None), ("[1]", "old_test_stopped")])
def test_tests_whose_names_hold_a_time_are_counted(tmp_path, rows, reason):
    need("npm")
    timed = HEAD + "for (const row of app.rows) test(`${row} took ${process.hrtime.bigint()}`, () => {});\n"
    files = {"package.json": NODE["package.json"], "app.js": "exports.rows = [1, 2];", "test/timed.test.js": timed}
    lab = open_lab(Repo(tmp_path / "repo", files).path)
    assert suite.judge(Case(lab, tree_with(lab, {"app.js": f"exports.rows = {rows};"}))).reason_code == reason


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("'use strict'; import a from 'a'; const b = 1; it('x', () => { for (const c of a) /b/.test(c); });", 1),
        ("describe('x', () => { beforeEach(() => {}); it('y', () => {}); describe('z', () => it('w', f)); });", 2),
        ("for (const row of rows) it('x', () => {});", None),
        ("describe('x', () => { if (old) return; it('y', () => {}); });", None),
        ("it.each(rows)('x', () => {});", None),
        ("it('x', () => {}); behavesLike(a);", None),
        ("it('x', () => {}); const made = rows.map((row) => it('y', () => {}));", None),
        ("test('x', async (t) => { for (const row of rows) await t.test('y', () => {}); });", None),
    ],
)
def test_tests_are_counted_only_where_the_text_fixes_their_number(text, count):
    assert fixed_test_count(ParsedFile("a.test.js", text)) == count


@pytest.mark.parametrize(
    ("path", "added", "expected"),
    [
        ("test_a.py", "from a import b\nROWS = [1]\n@mark\ndef test_b(): c.b = 1\nclass TestC: pass", True),
        ("test_a.py", "import a\ndef test_b():\n    a.PRICE = 2", False),
        ("a.test.js", "const a = require('../a');\nit('b', () => { a.ready = true; });", False),
        ("test_a.py", "a.b = 1", False),
        ("test_a.py", "patch('a.b').start()", False),
        ("a.test.js", "const a = require('a'); describe('b', () => {});", True),
        ("a.test.js", "before(() => { a.b = 1; });", False),
    ],
)
def test_a_file_that_acts_when_it_loads_may_affect_any_test(path, added, expected):
    before = "setup()\n"
    assert only_adds_declarations(ParsedFile(path, before), ParsedFile(path, before + added)) == expected


@pytest.mark.parametrize(
    ("path", "is_only_for_the_new_test"),
    [
        ("tests/data/fresh.txt", True),
        ("tests/data/fresh/etc/known.txt", True),
        ("tests/data/fresh.py", False),
        ("tests/data/known.linux.txt", False),
        ("tests/data/optional.txt", False),
        ("tests/data/unnamed.txt", False),
    ],
)
def test_new_data_spares_the_old_suite_only_if_just_the_change_names_it(tmp_path, path, is_only_for_the_new_test):
    old = {"tests/data/known.txt": "", "tests/test_data.py": "def test_data(): 'optional.txt'\n"}
    lab = open_lab(Repo(tmp_path / "repo", PYTHON | old).path)
    test = NEAR + "def test_new(): 'fresh known optional'\n"
    case = Case(lab, tree_with(lab, {"tests/test_near.py": test, path: "1"}))
    assert _altered_test_files(case) == ({"tests/test_near.py"} if is_only_for_the_new_test else None)
    assert bool(case.test_file_edits) == is_only_for_the_new_test


def test_an_old_failure_that_belongs_to_no_file_is_excused(tmp_path):
    plugin = """
        import pytest
        class Project(pytest.Item):
            def runtest(self): raise OSError("no network")
        def pytest_collection_modifyitems(session, items):
            items.append(Project.from_parent(session, name="project"))
    """
    lab = open_lab(Repo(tmp_path / "repo", PYTHON | {"conftest.py": plugin}).path)
    judgement = suite.judge(Case(lab, tree_with(lab, PYTHON_FIX)))
    assert (judgement.status, "2 excused" in judgement.message) == ("passed", True)


def test_the_old_form_of_a_corrected_test_is_rerun_only_once(tmp_path):
    old = "import app\ndef test_near(): assert app.PRICE == 1\n"
    lab = open_lab(Repo(tmp_path / "repo", PYTHON | {"tests/test_near.py": old}).path)
    case = Case(lab, tree_with(lab, PYTHON_FIX | {"tests/test_near.py": old.replace("== 1", "== 2")}))
    judgement = suite.judge(case)
    assert judgement.reason_code == "old_test_changed"
    assert [run.tree for run in judgement.evidence.runs].count(case.with_old_tests) == 2
