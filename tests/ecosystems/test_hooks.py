"""The real hooks, from the package index, in projects of other languages."""

import pytest

from autofix.ecosystems.precommit import CONFIG
from autofix.lab.formatting import formatted
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

FILES = {
    "package.json": '{"scripts": {"test": "node --test"}}',
    "index.js": "exports.one = 1;\n",
    "no-todo.js": "process.exit(+process.argv.slice(2).some((it) => /TO.O/.test(require('fs').readFileSync(it))));\n",
    CONFIG: """
        repos:
          - repo: https://github.com/pre-commit/pre-commit-hooks
            rev: v5.0.0
            hooks: [{id: trailing-whitespace}, {id: check-json}, {id: debug-statements}]
          - repo: https://github.com/dnephin/pre-commit-golang
            rev: v0.5.1
            hooks: [{id: go-fmt}]
          - repo: local
            hooks:
              - {id: no-todo, entry: node no-todo.js, language: system, types: [javascript]}
              - {id: tests, entry: npm test, language: system, pass_filenames: false}
    """,
}


def test_a_hook_of_another_toolchain_or_for_the_tests_is_left_out(tmp_path):
    node = open_lab(Repo(tmp_path / "node", FILES).path)
    assert node.hooks.describe() == {
        "hooks": "trailing-whitespace, check-json, debug-statements, no-todo",
        "hooks left out": "go-fmt, tests",
    }
    go = open_lab(Repo(tmp_path / "go", {CONFIG: FILES[CONFIG], "go.mod": "module a", "a.go": "package a"}).path)
    assert go.hooks.describe()["hooks left out"] == "tests"


@pytest.mark.slow
def test_hooks_check_and_format_a_node_change(tmp_path):
    need("npm")
    lab = open_lab(Repo(tmp_path, FILES).path)
    change = {"index.js": "exports.one = 2; // TODO  \n", "data.json": "{\n"}
    tree = tree_with(lab, change)
    reports = [report for report in lab.check(tree, list(change)).reports if not report.left_out]
    assert {report.name: [(it.file, it.code) for it in report.findings] for report in reports} == {
        "pre-commit trailing-whitespace": [("index.js", "format")],
        "pre-commit check-json": [(None, "failed")],
        "pre-commit no-todo": [(None, "failed")],
    }
    tidied = {path: lab.store.blob(entry.oid) for path, entry in formatted(lab, tree, lab.base.id).items()}
    assert tidied == {"index.js": b"exports.one = 2; // TODO\n"}
    clean = lab.check(tree_with(lab, {"index.js": "exports.one = 2;\n"}), ["index.js"])
    assert [(report.findings, report.problem) for report in clean.reports if not report.left_out] == [((), None)] * 2
