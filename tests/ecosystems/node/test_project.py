"""Scripts, workspaces, TypeScript, checks and formatters."""

import json

import pytest

from autofix.contracts.runs import FailureKind, Outcome, TestRef
from tests.ecosystems.contract import kind_of
from tests.ecosystems.node.specimens import NODE_TEST, manifest
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need


def lab_of(folder, files):
    need("npm")
    return open_lab(Repo(folder, files).path)


@pytest.mark.parametrize(
    ("script", "others", "runner", "before"),
    [
        ("npm run lint && npm run unit", {"lint": "eslint .", "unit": "nyc --all mocha"}, "mocha", None),
        ("cross-env TZ=UTC react-scripts test", {}, "jest", None),
        ("run-s build test:*", {"build": "tsc", "test:a": "c8 node --test"}, "node:test", "tsc"),
        ("node --experimental-vm-modules node_modules/jest/bin/jest.js", {}, "jest", None),
        ("tape 'test/**/*.js' | tap-spec", {"pretest": "node make.js", "posttest": "aud"}, "tape", "node make.js"),
        ("pnpm exec vitest run", {}, "vitest", None),
    ],
)
def test_the_runner_behind_the_script(tmp_path, script, others, runner, before):
    facts = lab_of(tmp_path, {"package.json": manifest(script, scripts=others)}).project.describe()
    assert (facts["runner"], facts.get("before tests")) == (runner, before)


def test_a_plain_script_that_project_code_ends_has_not_passed(tmp_path):
    files = {"package.json": manifest("node test.js"), "test.js": "require('./calc'); process.exit(0);", "calc.js": ""}
    lab = lab_of(tmp_path, files)
    assert [result.outcome for result in lab.test(lab.base.id).results] == [Outcome.PASSED]
    report = lab.test(tree_with(lab, {"calc.js": "process.exit(0);"}))
    assert kind_of(report, TestRef(file="test.js", function="(file)")) is FailureKind.CRASH


def test_a_workspace_runs_its_packages_and_builds_what_they_import(tmp_path):
    test = NODE_TEST.imports + "test('greets', () => assert.equal(require('%s'), 'hello'));"
    build = "node -e \"require('fs').cpSync('src', 'dist', { recursive: true })\""
    files = {
        "package.json": manifest("npm test --workspaces", name="top", workspaces=["packages/*"]),
        "packages/app/package.json": manifest("node --test", {"words": "1.0.0"}),
        "packages/app/a.test.js": test % "words",
        "packages/words/package.json": manifest("node --test", {}, {"build": build}, name="words", main="dist/w.js"),
        "packages/words/src/w.js": "module.exports = 'helo';",
        "packages/words/w.test.js": test % "./src/w.js",
    }
    lab = lab_of(tmp_path, files)
    failed = [result.file for result in lab.test(lab.base.id).having(Outcome.FAILED)]
    assert failed == ["packages/app/a.test.js", "packages/words/w.test.js"]

    fix = tree_with(lab, {"packages/words/src/w.js": "module.exports = 'hello';"})
    report = lab.test(fix, [TestRef(file=failed[0])])
    assert ([(it.file, it.outcome) for it in report.results], report.problem) == ([(failed[0], Outcome.PASSED)], None)


def test_tests_get_the_variables_of_their_script(tmp_path):
    seen = "[process.env.npm_package_version, process.env.npm_lifecycle_event].join()"
    test = f"{NODE_TEST.imports} test('a', () => assert.equal({seen}, '1.0.0,test'));"
    lab = lab_of(tmp_path, {"package.json": manifest("node --test"), "a.test.js": test})
    assert [result.outcome for result in lab.test(lab.base.id).results] == [Outcome.PASSED]


@pytest.mark.slow
class TestTypeScript:
    SOURCE = "export function size(text: string): number {\n  return JSON.parse(text).length;\n}\n"
    TEST = TestRef(file="test/size.test.ts", function="measures")

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, tmp_path_factory):
        tools = {"typescript": "^5", "@types/node": "^20", "tsx": "^4", "prettier": "^3", "eslint": "^9"}
        options = {"strict": True, "skipLibCheck": True, "module": "node16", "lib": ["es2022"], "outDir": "out"}
        files = {
            "package.json": manifest("tsx --test test/*.ts", tools, {"lint": "eslint --fix bin"}, prettier={}),
            "tsconfig.json": json.dumps({"compilerOptions": options, "include": ["src"]}),
            "eslint.config.js": "module.exports = [{ rules: { 'no-var': 'error' } }];",
            "bin/run.js": "console.log(1);\n",
            "src/size.ts": cls.SOURCE,
            cls.TEST.file: "import { test } from 'node:test';\nimport { size } from '../src/size';\n"
            "test('measures', () => {\n  size('null');\n});\n",
        }
        return lab_of(tmp_path_factory.mktemp("typescript"), files)

    def test_a_failure_points_into_the_typescript(self, lab):
        (result,) = lab.test(lab.base.id).results
        assert (result.ref, result.failure.kind, result.failure.line) == (self.TEST, FailureKind.EXCEPTION, 4)

    def test_checks_report_each_finding_and_fix_none(self, lab):
        change = {"src/size.ts": self.SOURCE.replace("number", "void") + "size(1);\n", "bin/run.js": "\t\nvar a;\n"}
        change = {path: text.encode() for path, text in change.items()}
        run = lab.check(tree_with(lab, change), list(change))
        found = {report.name: [(it.code, it.file, it.line) for it in report.findings] for report in run.reports}
        assert found == {"eslint": [("no-var", "bin/run.js", 2)], "tsc": [("TS2345", "src/size.ts", 4)]}
        assert run.execution.rewritten == ()

    def test_only_the_named_files_are_formatted(self, lab):
        def work(checkout):
            lab.project.format(checkout, ["src/a.ts", "gone.ts"])
            return [(checkout.tree / "src" / name).read_text() for name in ("a.ts", "b.ts")]

        tree = tree_with(lab, {"src/a.ts": "let a='x'", "src/b.ts": "let b='x'"})
        assert lab.execute(tree, work)[0] == ['let a = "x";\n', "let b='x'"]


def test_a_member_whose_runner_does_not_start_is_tested_from_the_top(tmp_path):
    """npm also installs here although `devEngines` asks for another version of it."""
    need("npm")
    engines = {"packageManager": {"name": "npm", "version": "1"}}
    files = {
        "package.json": manifest("node --test packages", name="top", workspaces=["packages/*"], devEngines=engines),
        "packages/a/package.json": manifest("mocha", name="a"),  # which is not installed
        "packages/a/a.test.js": NODE_TEST.imports + "test('a', () => {});",
    }
    lab = open_lab(Repo(tmp_path, files).path, changed=["packages/a/a.test.js"])
    run = lab.test(lab.base.id)
    assert (lab.project.root, run.problem) == ("packages/a", None)
    assert [result.id for result in run.having(Outcome.PASSED)] == ["packages/a/a.test.js > a"]


def test_a_name_that_holds_the_projects_path_is_the_same_in_every_copy(tmp_path):
    test = f"{NODE_TEST.imports}test(__dirname + '/a', () => {{}});\ntest('other', () => {{}});"
    lab = lab_of(tmp_path, {"package.json": manifest("node --test"), "a.test.js": test})
    report = lab.test(lab.base.id, [TestRef(file="a.test.js", function="<tree>/a")])
    assert [(it.id, it.outcome) for it in report.results] == [("a.test.js > <tree>/a", Outcome.PASSED)]
