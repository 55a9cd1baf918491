"""Real environments, built by uv and npm from the package registries."""

import pytest

from autofix.config.settings import Limits, Settings
from autofix.contracts.gates import GateStatus
from autofix.contracts.progress import Progress
from autofix.lab import watching
from autofix.lab.run_notes import UNFINISHED_LOG
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

pytestmark = pytest.mark.slow

SHOP = "import idna\ndef price():\n    return {}\n"
FIX = {"shop.py": SHOP.format(2), "test_price.py": "import shop\ndef test_price():\n    assert shop.price() == 2\n"}


def judged(folder, files, fix=FIX):
    lab = open_lab(Repo(folder, files).path)
    gates = run_gates(Case(lab, tree_with(lab, fix)), ["baseline", "red", "green"], Progress())
    assert [gate.status for gate in gates] == [GateStatus.PASSED] * 3
    assert str(lab.kept().variant) in gates[0].message
    return str(lab.kept().variant)


def test_a_bug_that_shows_in_one_cell_is_judged_and_replayed_there(user, tmp_path):
    files = {
        "tox.ini": """
            [tox]
            envlist = idna{34,37}
            [testenv]
            commands = pytest
            deps =
                idna34: idna==3.4
                idna37: idna==3.7
        """,
        "shop.py": SHOP.format("1 if idna.__version__ == '3.4' else 2"),
        "test_old.py": "def test_old(): ...",
    }
    repo = Repo(tmp_path / "shop", files)
    repo.git("switch", "--create", "fix")
    repo.commit(FIX)
    made = user.ask("verify", "--base", "main", "--source-path", repo.path)
    replayed = user.run("replay", made["proofPath"], "--source-path", repo.path, "--json")
    for answer in (made, replayed.json):
        [baseline] = [gate for gate in answer["gates"] if gate["name"] == "baseline"]
        assert (answer["verdict"], "tox's idna34" in baseline["message"]) == (made["verdict"], True)
    assert (replayed.code, "Trying" in replayed.err) == (0, False)


@pytest.mark.parametrize("trouble", ["time.sleep(600)", "time.sleep(0.05); raise OSError"])
def test_a_suite_that_new_versions_break_is_not_run_to_its_end(tmp_path, monkeypatch, trouble):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2023-11-10T12:00:00Z")
    monkeypatch.setattr(watching, "UPDATE_SECONDS", 0.05)
    files = {
        "requirements.txt": "idna",
        "shop.py": SHOP.format(1),
        "test_old.py": f"""
            import idna, pytest, time
            @pytest.mark.parametrize("row", range(10))
            def test_old(row):
                if idna.__version__ != "3.4": {trouble}
            @pytest.mark.parametrize("row", range(100))
            def test_later(row):
                if idna.__version__ != "3.4": time.sleep(1)
        """,
    }
    settings = Settings(limits=Limits(test_seconds=3))
    lab = open_lab(Repo(tmp_path, files).path, settings)
    gates = run_gates(Case(lab, tree_with(lab, FIX)), ["baseline", "suite"], Progress())
    assert ([gate.status for gate in gates], "as of 2023-11-10" in gates[0].message) == ([GateStatus.PASSED] * 2, True)
    assert "stopped. Running the" in (lab.folder / UNFINISHED_LOG).read_text()


def test_nor_is_the_changed_test_file_run_to_its_end(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2023-11-10T12:00:00Z")
    monkeypatch.setattr(watching, "UPDATE_SECONDS", 0.05)
    old = """import idna, pytest, time
@pytest.mark.parametrize("row", range(10))
def test_old(row):
    assert idna.__version__ == "3.4"
@pytest.mark.parametrize("row", range(100))
def test_later(row):
    if idna.__version__ != "3.4": time.sleep(1)
"""
    files = {"requirements.txt": "idna", "shop.py": SHOP.format(1), "test_price.py": old}
    lab = open_lab(Repo(tmp_path, files).path, Settings(limits=Limits(test_seconds=3)))
    run_gates(Case(lab, tree_with(lab, FIX | {"test_price.py": old + FIX["test_price.py"]})), ["red"], Progress())
    assert str(lab.kept().variant) == "package versions as of 2023-11-10"
    assert "stopped. Running selected tests" in (lab.folder / UNFINISHED_LOG).read_text()


def test_a_base_that_new_versions_break_gets_those_of_its_day(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2023-11-10T12:00:00Z")
    files = {
        "requirements.txt": "idna",
        "shop.py": SHOP.format(1) + "assert idna.__version__ == '3.4'",
        "test_old.py": "import shop\ndef test_old(): ...",
    }
    assert judged(tmp_path, files) == "package versions as of 2023-11-10"


def test_older_versions_that_mend_no_broken_test_do_not_run_the_suite(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2023-11-10T12:00:00Z")
    files = {"requirements.txt": "idna", "shop.py": SHOP.format(1), "test_old.py": "def test_old(): ..."}
    lab = open_lab(Repo(tmp_path, files | {"test_unloadable.py": "raise OSError"}).path)
    run_gates(Case(lab, tree_with(lab, FIX)), ["baseline", "red", "green"], Progress())
    older = lab.with_variant(lab.variants()[1])
    assert older.pool.originals(older.base)
    assert (lab.kept(), older.whole_base_run()) == (lab, None)


def test_a_node_base_that_new_versions_break_gets_those_of_its_day(tmp_path, monkeypatch):
    need("npm")
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2019-01-01T12:00:00Z")
    code = "require('assert').equal(require('ms/package.json').version, '2.1.1'); exports.price = {};"
    test = "require('node:test')('price', () => require('assert').ok(require('./shop.js').price > {}));"
    files = {
        "package.json": '{"scripts": {"test": "node --test"}, "dependencies": {"ms": "^2"}}',
        "shop.js": code.format(1),
        "old.test.js": test.format(0),
    }
    fix = {"shop.js": code.format(2), "new.test.js": test.format(1)}
    assert judged(tmp_path, files, fix) == "package versions as of 2019-01-01"


@pytest.mark.parametrize(
    ("price", "reason_code"), [("2 if idna.__version__ == '3.4' else 1", "dependency_changed"), ("2", "not_red")]
)
def test_a_bug_that_shows_only_with_the_dependencies_of_the_change_asks_for_review(tmp_path, price, reason_code):
    files = {"requirements.txt": "idna==3.4", "shop.py": SHOP.format(price), "test_old.py": "def test_old(): ..."}
    lab = open_lab(Repo(tmp_path, files).path)
    change = FIX | {"requirements.txt": "idna==3.7", "shop.py": SHOP.format("1 + 1")}
    [red] = run_gates(Case(lab, tree_with(lab, change)), ["red"], Progress())
    assert red.reason_code == reason_code


def test_a_fix_for_what_a_new_release_broke_is_not_rejected(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2023-11-10T12:00:00Z")
    shop = SHOP.format(2)
    files = {"requirements.txt": "idna", "shop.py": f"{shop}assert idna.__version__ == '3.4'\n"}
    lab = open_lab(Repo(tmp_path, files | {"test_old.py": "import shop\ndef test_old(): ..."}).path)
    baseline, red = run_gates(Case(lab, tree_with(lab, FIX)), ["baseline", "red"], Progress())
    assert (baseline.status, red.reason_code) == (GateStatus.PASSED, "mends_the_setup")
