"""AVA, uvu, Bun, Jest 22, Vitest's projects and the type checkers, each for real."""

import json

import pytest

from autofix.contracts.runs import Outcome, TestRef
from tests.ecosystems.node import specimens
from tests.ecosystems.node.specimens import manifest
from tests.ecosystems.node.test_project import lab_of
from tests.support.labs import tree_with
from tests.support.tools import need

pytestmark = pytest.mark.slow
PASSED, FAILED, SKIPPED = Outcome.PASSED, Outcome.FAILED, Outcome.SKIPPED


def outcomes(report):
    assert report.problem is None
    return {result.id.removeprefix("test/"): result.outcome for result in report.results}


@pytest.mark.parametrize("name", ["AVA", "UVU", "BUN", "OLD_JEST"])
def test_a_runner_reports_each_test_and_runs_a_selection(tmp_path, name):
    dialect = getattr(specimens, name)
    main, equal = dialect.path("calc"), dialect.equal.format
    tests = dialect.test("adds (two)", equal("calc.add(1, 2)", 3)) + dialect.test("zero", equal("calc.add(1, 0)", 1))
    kind = "module" if dialect.is_module else "commonjs"
    files = {
        "package.json": manifest(dialect.script, dialect.dependencies, type=kind, jest={"testEnvironment": "node"}),
        "src/calc.js": dialect.source(),
        main: dialect.file(tests, "test.run();" if name == "UVU" else ""),
        dialect.path("broken"): dialect.file("const = ;"),
    }
    lab = lab_of(tmp_path, files)
    copies = ["", " #2"] if name == "OLD_JEST" else [""]  # its script runs the file twice

    report = lab.test(lab.base.id)
    assert outcomes(report) == {
        "broken.test.js": FAILED,
        **{f"calc.test.js > adds (two){copy}": FAILED for copy in copies},
        **{f"calc.test.js > zero{copy}": PASSED for copy in copies},
    }
    assert all("3" in it.failure.message for it in report.having(FAILED) if it.function)

    fix = tree_with(lab, {"src/calc.js": dialect.source().replace("a - b", "a + b")})
    report = lab.test(fix, [TestRef(file=main, function="adds (two)")])
    assert outcomes(report) == {f"calc.test.js > adds (two){copy}": PASSED for copy in copies}


def test_vitest_runs_in_a_dom_and_in_the_installed_browser_and_names_what_it_lacks(tmp_path, monkeypatch):
    (programs := tmp_path / "programs").mkdir()
    (programs / "chromium").symlink_to(need("chromium"))
    monkeypatch.setenv("PATH", str(programs), prepend=":")
    instances = [{"browser": name, "name": name} for name in ("chromium", "webkit")]
    browser = {"enabled": True, "provider": "playwright", "instances": instances}
    projects = [
        {"test": {"name": "dom", "root": "dom", "environment": "happy-dom"}},
        {"test": {"name": "web", "root": "web", "browser": browser}},
    ]
    test = "import { test } from 'vitest'; test('renders', () => { document.createElement('p'); });"
    tools = {"vitest": "^3", "@vitest/browser": "^3", "vite": "^6", "happy-dom": "^20", "playwright": "^1"}
    files = {
        "package.json": manifest("vitest", tools, type="module"),
        "vitest.config.js": f"export default {json.dumps({'test': {'projects': projects}})};",
        "dom/a.test.js": test,
        "web/a.test.js": test,
    }
    lab = lab_of(tmp_path / "repo", files)
    report = lab.test(lab.base.id)
    assert outcomes(report) == {
        "dom/a.test.js > renders [dom]": PASSED,
        "web/a.test.js > renders [chromium]": PASSED,
        "web/a.test.js > (needs a browser)": SKIPPED,
    }
    assert "it needs webkit" in report.having(SKIPPED)[0].skip_reason
    assert report.execution.created == ("web/node_modules/",)  # Vite's own cache


def test_tsd_and_tsc_judge_the_files_of_type_tests(tmp_path):
    options = {"strict": True, "types": [], "lib": ["es2020"], "skipLibCheck": True}
    files = {
        "package.json": manifest("node --test && tsd && tsc --noEmit", {"tsd": "^0.31", "typescript": "^5"}),
        "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["test"]}),
        "index.d.ts": "export function size(): string;",
        "index.test-d.ts": "import { expectType } from 'tsd'; import { size } from '.'; expectType<number>(size());",
        "test/types.ts": "import { size } from '..'; export const count: number = size();",
    }
    lab = lab_of(tmp_path, files)
    names = ["index.test-d.ts > (types)", "types.ts > (types)"]
    assert outcomes(lab.test(lab.base.id)) == dict.fromkeys(names, FAILED)
    fix = tree_with(lab, {"index.d.ts": "export function size(): number;"})
    assert outcomes(lab.test(fix)) == dict.fromkeys(names, PASSED)


@pytest.mark.parametrize(("expected", "outcome"), [(2, FAILED), (1, PASSED)])
def test_a_server_that_a_test_leaves_open_does_not_keep_the_run_from_ending(tmp_path, expected, outcome):
    body = f"require('http').createServer().listen(0, '127.0.0.1'); require('assert').equal(1, {expected});"
    files = {"package.json": manifest("node --test"), "a.test.js": f"require('node:test')('serves', () => {{{body}}});"}
    lab = lab_of(tmp_path, files)
    report = lab.test(lab.base.id, test_seconds=1)
    assert [result.outcome for result in report.results] == [outcome]
    assert (report.problem is None) == (outcome is FAILED)  # with no failure to explain it, the run has hung
