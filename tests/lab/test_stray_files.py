"""What a workspace hands in. The files are real; only the installing of dependencies is skipped."""

import json

import pytest

from autofix.lab.workspace import Workspace
from tests.support.labs import open_lab
from tests.support.repos import Repo, write

OLD = "def run():\n    return 1\n"
BASE = {
    "pyproject.toml": '[project]\nname = "app"\n[tool.pytest.ini_options]\n',
    "app/__init__.py": "",
    "app/core.py": OLD,
    "app/cli.py": "import debug_hooks\n",
    "tests/test_core.py": "def test_run():\n    assert open('tests/data/download.bin')\n",
    "tests/data/plain.log": "one\n",
    "tests/merges/first.orig": "one\n",
}
CHANGE = {"app/core.py": "def run():\n    return 2\n", "tests/test_new.py": "def test_new():\n    pass\n"}


@pytest.fixture
def hand_in(tmp_path):
    repo = Repo(tmp_path / "project", BASE)
    repo.commit({".gitignore": "*.log\n*.bin\ndist/\nlocal.py\n"})
    lab = open_lab(repo.path)
    workspace = Workspace(tmp_path / "workspace", lab)
    lab.store.check_out(lab.base.id, workspace.path, tmp_path / "index")
    (workspace.folder / "ready.json").write_text(json.dumps({"installed": ["env/", "env/lib.log"]}))

    def hand_in(files, **options):
        write(workspace.path, CHANGE | files)
        tree, left_out = workspace.freeze_change(lab.base.id, **options)
        changed = {change.path: lab.tree(tree).text(change.path) for change in lab.store.changes(lab.base.id, tree)}
        return changed, {file.path: file.reason for file in left_out}

    return hand_in


def test_stray_files_stay_out_and_are_named(hand_in):
    strays = {
        "backup": ["app/core.py.bak", "app/core.py~", "app/core.py.orig", "app/core.py-e", "tests/test_core.py.rej"],
        "scratch": [
            *("debug_x.py", "repro.js", ".tmp-run.sh", "check_fix.py", "test_it.py", "app/tmp_probe.py"),
            *("scratch/one.c", "repro.go"),
        ],
        "output": ["nohup.out", "test_output.txt", "results.json", "fix.patch", "tests/run.out"],
        "notes": ["NOTES.md", "FIX_SUMMARY.md"],
        "ignored": ["run.log", "app/local.py"],
    }
    expected = {path: reason for reason, paths in strays.items() for path in paths}
    copies = dict.fromkeys(["app/core_old.py", "app/core.py.1"], OLD)
    changed, left_out = hand_in(dict.fromkeys(expected, "x\n") | copies)
    assert changed == CHANGE
    assert left_out == expected | dict.fromkeys(copies, "backup")


def test_what_the_change_needs_stays_in_whatever_its_name(hand_in):
    needed = {
        "app/core.py": "from app import debug\n",
        "app/debug.py": "from .temp_files import folder\n",
        "app/temp_files.py": "folder = 1\n",
        "debug_hooks.py": "# The base imports this.\n",
        "tests/test_new.py": "names = 'tests/data/mixed.log', 'tests/fixtures/blob.bin', 'tests/settings.bak'\n",
        "tests/data/mixed.log": "two\n",
        "tests/data/found_by_glob.log": "three\n",
        "tests/fixtures/blob.bin": "four\n",
        "tests/settings.bak": "five\n",
        "tests/merges/second.orig": "six\n",
        "tests/fixtures/case.out": "seven\n",
        "tests/test_debug.py": "def test_debug():\n    pass\n",
        "tests/test_core_new.py": "def test_more():\n    pass\n",
        "app/check.py": "# Loaded by name at run time.\n",
        "CHANGELOG.md": "Fixed.\n",
        "test-requirements.txt": "pytest\n",
    }
    assert hand_in(needed) == (needed, {})


def test_naming_an_output_or_a_private_file_does_not_commit_it(hand_in):
    naming = {
        "app/core.py": "from app import local\nopen('app.log', 'w'), open('out.txt', 'w')\n",
        "tests/test_core.py": BASE["tests/test_core.py"] + "    assert True\n",
    }
    strays = {
        "app/local.py": "ignored",
        "app.log": "ignored",
        "out.txt": "output",
        "tests/data/download.bin": "ignored",
    }
    assert hand_in(naming | dict.fromkeys(strays, "x\n")) == (CHANGE | naming, strays)


def test_caches_go_unnamed_and_a_full_folder_is_named_once(hand_in):
    silent = ["app/__pycache__/core.pyc", ".pytest_cache/v/x", ".DS_Store", "env/lib.log", "written_by_tests.log"]
    built = [f"dist/{number}.js" for number in range(9)]
    files = dict.fromkeys([*silent, *built, "tests/fixtures/a.egg-info/PKG-INFO"], "x\n")
    changed, left_out = hand_in(files, leftovers=["written_by_tests.log"])
    assert changed == CHANGE
    assert left_out == {"dist/": "ignored", "tests/fixtures/a.egg-info/PKG-INFO": "generated"}


def test_a_module_that_only_another_agents_tests_import_stays_in(hand_in):
    changed, left_out = hand_in({"validate.py": "x\n"}, also_used_by="from validate import check\n")
    assert ("validate.py" in changed, left_out) == (True, {})


def test_a_script_or_sample_that_nothing_uses_stays_out_whatever_its_name(hand_in):
    strays = {
        "compare_totals.py": "import app\nopen('orders.csv')\n",
        "orders.csv": "1,2\n",
        "app/timings.py": "from app import core\nprint(core.run())\n",
        "tests/walk_through.py": "if __name__ == '__main__':\n    pass\n",
    }
    needed = {
        "app/core.py": "import rounding\nopen('rates.csv')\n",
        "rounding.py": "print('loaded')\n",
        "rates.csv": "1,2\n",
        "noxfile.py": "import nox\n",
        "LICENSE.txt": "MIT\n",
        "app/__main__.py": "print('app')\n",
        "examples/totals.py": "print('totals')\n",
    }
    assert hand_in(strays | needed) == (CHANGE | needed, dict.fromkeys(strays, "scratch"))
