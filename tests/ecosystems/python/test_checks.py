"""The real tools, from the package index."""

import pytest

from autofix.ecosystems.precommit import CONFIG
from tests.ecosystems.python.projects import lab_of
from tests.support.labs import tree_with

pytestmark = pytest.mark.slow

FILES = {
    "pyproject.toml": "[tool.ruff.lint]\nselect = ['F']\n[tool.mypy]\n",
    "requirements-other.txt": "flake8\nzope\n",
    "shop/optional.py": "import zope.interface\n",
    ".flake8": "[flake8]\nselect = F\nexclude = vendor\n",
    CONFIG: """
        repos:
          - repo: https://github.com/astral-sh/ruff-pre-commit
            rev: v0.9.6
            hooks: [{id: ruff-format}, {id: ruff, args: [--fix, --output-format, github]}]
          - repo: https://github.com/codespell-project/codespell
            rev: v0.0.0.1
            hooks: [{id: codespell, files: README}]
          - repo: local
            hooks: [{id: no-todo, entry: python no_todo.py, language: system, types: [python]}]
    """,
    "no_todo.py": "import sys\n\nsys.exit(any('TO' + 'DO' in open(name).read() for name in sys.argv[1:]))\n",
    "shop/__init__.py": "",
    "shop/cart.py": "def total() -> int:\n    return 1\n",
    "shop/old.py": "import os\nx  =  1\n",
    "tests/test_cart.py": "def test_nothing():\n    pass\n",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return lab_of(tmp_path_factory.mktemp("checked"), FILES)


def test_each_tool_reports_findings_under_the_settings_of_the_base(lab):
    change = {
        "shop/cart.py": "import sys\ndef total() -> int:\n    return 'one'  # TODO\n",
        "vendor/lib.py": "undefined\n",
        "pyproject.toml": "[tool.ruff.lint]\nselect = []\n[tool.mypy]\nignore_errors = true\n",
        "README": "Shop\n",
    }
    run = lab.check(tree_with(lab, change), list(change))
    assert {report.name: [(it.file, it.line, it.code) for it in report.findings] for report in run.reports} == {
        "pre-commit ruff-format": [("shop/cart.py", None, "format")],
        "pre-commit codespell": [],
        "pre-commit no-todo": [(None, None, "failed")],
        "pre-commit ruff": [("shop/cart.py", 1, "F401"), ("vendor/lib.py", 1, "F821")],
        "flake8": [("shop/cart.py", 1, "F401")],
        "mypy": [("shop/cart.py", 3, "return-value")],
    }
    problems = {report.name: report.problem for report in run.reports if report.problem}
    assert list(problems) == ["pre-commit codespell"]
    assert "codespell==0.0.0.1" in problems["pre-commit codespell"]
    assert (run.execution.rewritten, run.execution.created) == ((), ())


def test_uv_run_works_offline_and_a_format_check_is_a_rule(tmp_path):
    files = {
        "pyproject.toml": "[project]\nname = 'shop'\nversion = '1'\n[dependency-groups]\nlint = ['ruff']\n",
        CONFIG: "repos: [{repo: local, hooks: [{id: lint, entry: sh lint.sh, language: system}]}]",
        "lint.sh": "poetry run true && uv run --locked --group lint ruff check --select F .\n",
        "Makefile": "style:\n\truff format --check .\n",
        "shop.py": "x = 1\n",
        "old.py": "x  =  1\n",
    }
    lab = lab_of(tmp_path, files)
    run = lab.check(tree_with(lab, {"shop.py": "import os\nx  =  1\n"}), ["shop.py"])
    assert {report.name: [(it.file, it.code) for it in report.findings] for report in run.reports} == {
        "ruff format": [("shop.py", "format")],
        "pre-commit lint": [("shop.py", "F401")],
    }
    assert not any(it.findings or it.problem for it in lab.check(lab.base.id, ["shop.py"]).reports)


def test_formatting_spares_a_file_that_was_never_formatted(lab):
    change = {"shop/cart.py": "x  =  2\n", "shop/new.py": "x  =  2\n", "shop/old.py": "x  =  2\n"}

    def work(checkout):
        lab.hooks.format(checkout, list(change))
        return [(checkout.tree / path).read_text() for path in change]

    texts, execution = lab.execute(tree_with(lab, change), work)
    assert texts == ["x = 2\n", "x = 2\n", "x  =  2\n"]
    assert execution.created == ()


def test_a_linter_that_nothing_pins_is_the_release_of_the_base_s_day(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_COMMITTER_DATE", "2025-02-11T12:00:00Z")
    lab = lab_of(tmp_path, {"pyproject.toml": "[tool.ruff]", "shop.py": ""})
    done, _ = lab.execute(lab.base.id, lambda checkout: checkout.run(["ruff", "--version"]))
    assert done.output.strip() == "ruff 0.9.6"
