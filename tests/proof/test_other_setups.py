"""Real environments, built by uv and npm from the package registries."""

import pytest

from autofix.contracts.gates import GateStatus
from autofix.contracts.progress import Progress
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


def test_a_bug_that_shows_in_one_cell_is_judged_there(tmp_path):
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
    assert judged(tmp_path, files) == "tox's idna34"


def test_a_base_that_new_versions_break_gets_those_of_its_day(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2023-11-10T12:00:00Z")
    files = {
        "requirements.txt": "idna",
        "shop.py": SHOP.format(1) + "assert idna.__version__ == '3.4'",
        "test_old.py": "import shop\ndef test_old(): ...",
    }
    assert judged(tmp_path, files) == "package versions as of 2023-11-10"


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
