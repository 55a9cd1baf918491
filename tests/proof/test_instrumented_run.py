"""Twins, the canary and coverage, under the real runners."""

import pytest

from autofix.contracts.gates import LineCoverage
from autofix.contracts.runs import Outcome
from autofix.proof.case import Case
from autofix.proof.instrumented_run import measure_coverage, run_instrumented
from autofix.proof.parsed_change import ParsedChange
from autofix.proof.reproduction import reproduce
from tests.ecosystems.node import specimens
from tests.support import tools
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

FIXED = '''\
"""Averages."""
from __future__ import annotations


def mean(numbers):
    """The middle."""
    if numbers is None: raise ValueError("naïve")
    elif not numbers:
        return 0
    elif len(numbers) > 99:
        return (
            1
        )
    else:
        return sum(numbers) / len(numbers)
'''
TESTS = """\
import unittest

import pytest

from stats import mean


def test_equal():
    assert 0 == mean([])
    assert mean([2]) == 2

def test_close():
    assert mean([]) == pytest.approx(0)

def test_truth():
    found = mean([])
    assert not found, "why"

def test_raises():
    with pytest.raises(ValueError):
        mean(None)

def test_silent():
    mean([])

class Old(unittest.TestCase):
    def test_in(self):
        self.assertIn(mean([]), [0])

    def test_list(self):
        self.assertListEqual([mean([])], [0])
"""
SCRIPT = """\
function add(a, b) {
  if (a === 99)
    return 0;
  else if (a === 98) {
    return [a].map((each) =>
      each + 1)[0];
  }
  return a + b;
}
function parse(text) {
  return text.trim();
}
"""


def read(lab, files):
    case = Case(lab, tree_with(lab, files))
    return ParsedChange(case, reproduce(case).tests)


def test_each_kind_of_python_assertion_has_a_twin_that_fails(user):
    parsed = read(open_lab(user.repo.path), {"stats.py": FIXED, "tests/test_new.py": TESTS})
    run = run_instrumented(parsed)
    assert {twin.test: (twin.kind, twin.outcome) for twin in run.twins} == {
        "test_equal": ("red_assertion", "failed"),
        "test_close": ("red_assertion", "failed"),
        "test_truth": ("later_assertion", "failed"),
        "test_raises": ("red_assertion", "failed"),
        "test_silent": ("plain_failure", "failed"),
        "Old::test_in": ("red_assertion", "failed"),
        "Old::test_list": ("red_assertion", "failed"),
    }
    assert run.canary is Outcome.FAILED
    # The last line runs only after an assertion that has a twin.
    lines = LineCoverage(file="stats.py", exercised=(7, 8, 9, 10, 14, 15), missed=(11, 12))
    assert measure_coverage(parsed).coverage == (lines,)


def test_a_line_that_lies_in_another_test_does_not_place_the_twin(tmp_path):
    tools.need("npm")
    dialect = specimens.NODE_TEST
    source, path = f"src/calc.{dialect.suffix}", dialect.path("new")
    keys = {"type": "module"} if dialect.is_module else {}
    files = {"package.json": specimens.manifest(dialect.script, {}, **keys), source: dialect.source()}
    old = dialect.test("old", dialect.equal.format("calc.add(1, 0)", 1))
    tests = dialect.file(old, dialect.test("adds", dialect.equal.format("calc.add(1, 2)", 3)))
    lab = open_lab(Repo(tmp_path, files | {path: dialect.file(old)}).path)
    case = Case(lab, tree_with(lab, {source: dialect.source(SCRIPT), path: tests}))
    [red] = reproduce(case).tests
    line = tests[: tests.index("calc.add(1, 0)")].count("\n") + 1  # as a transpiler without source maps reports it
    moved = red.model_copy(update={"failure": red.failure.model_copy(update={"line": line})})

    assert [twin.outcome for twin in run_instrumented(ParsedChange(case, [moved])).twins] == ["failed"]


@pytest.mark.parametrize(
    "runner", ["NODE_TEST", *(pytest.param(it, marks=pytest.mark.slow) for it in ("JEST", "VITEST", "MOCHA", "TAPE"))]
)
def test_under_each_javascript_runner(tmp_path, runner):
    tools.need("npm")
    dialect = getattr(specimens, runner)
    source, keys = f"src/calc.{dialect.suffix}", {"type": "module"} if dialect.is_module else {}
    files = {"package.json": specimens.manifest(dialect.script, dialect.dependencies, **keys), source: dialect.source()}
    files[dialect.path("old")] = dialect.file(dialect.test("old", dialect.equal.format("calc.add(1, 0)", 1)))
    other = {"JEST": "expect(calc.add(1, 2)).not.toBe(-1)", "VITEST": "expect(calc.add(1, 2)).toBeGreaterThan(0)"}
    truth = other.get(runner, f"{dialect.parameter or 'assert'}.ok(calc.add(1, 2) > 0)")
    tests = dialect.file(dialect.test("adds", dialect.equal.format("calc.add(1, 2)", 3)), dialect.test("grows", truth))
    parsed = read(open_lab(Repo(tmp_path, files).path), {source: dialect.source(SCRIPT), dialect.path("new"): tests})
    run = run_instrumented(parsed)
    assert [(twin.kind, twin.outcome) for twin in run.twins] == [("red_assertion", "failed")] * 2
    assert run.canary is Outcome.FAILED
    assert run.coverage == (LineCoverage(file=source, exercised=(2, 4, 8), missed=(3, 5, 6)),)


def test_the_twin_of_a_test_with_rows_negates_what_every_row_asserts(tmp_path):
    test = """
        import pytest, stats
        @pytest.mark.parametrize("row", [True, False])
        def test_rows(row):
            found = stats.mean([])
            if row:
                assert found is not None
            assert found == 0
    """
    lab = open_lab(Repo(tmp_path, {"pyproject.toml": "", "stats.py": "def mean(it): return 1 / len(it)\n"}).path)
    parsed = read(lab, {"stats.py": FIXED, "tests/test_rows.py": test})
    assert [twin.outcome for twin in run_instrumented(parsed).twins] == ["failed"]
