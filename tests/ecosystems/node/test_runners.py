"""Each runner, for real, against the contract and against what is particular to JavaScript."""

import pytest

from autofix.contracts.runs import FailureKind, Outcome, TestRef
from autofix.ecosystems.node import testing
from tests.ecosystems.contract import Contract, kind_of, result_of
from tests.ecosystems.node import specimens
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo


def kinds(report):
    return {
        result.id.partition(" > ")[2]: result.failure.kind if result.failure else result.outcome
        for result in report.results
    }


class NodeContract(Contract):
    dialect: specimens.Dialect

    def run(self, lab, *parts, function=None, files=None):
        path = self.dialect.path("more")
        tree = tree_with(lab, {path: self.dialect.file(*parts), **(files or {})})
        return lab.test(tree, [TestRef(file=path, function=function)])

    def test_a_function_that_the_project_lacks(self, suite):
        failure = result_of(suite, TestRef(file=self.dialect.path("calc"), function="multiplies")).failure
        assert (failure.kind, failure.missing_name) == (FailureKind.MISSING_NAME, "multiply")

    def test_a_mistake_of_the_test_itself(self, suite):
        ref = TestRef(file=self.dialect.path("calc"), function="stumbles")
        assert kind_of(suite, ref) is FailureKind.EXCEPTION


class WithSuites(NodeContract):
    def test_suites_and_their_hooks(self, lab):
        test = self.dialect.test
        report = self.run(
            lab,
            f"describe('a', () => {{ describe('b', () => {{ {test('fine', '')} }}); }});\n",
            f"describe('c', () => {{ beforeEach(async () => {{ await 0; calc.parse(null); }});\n{test('x', '')} }});",
        )
        assert kinds(report) == {"a > b > fine": Outcome.PASSED, "c > x": FailureKind.FIXTURE}
        assert report.problem is None

    def test_a_selection_in_a_suite_leaves_its_neighbour_out(self, lab):
        tests = self.dialect.test("hangs", "for (;;) {}") + self.dialect.test("1 > 0 [$]", "")
        report = self.run(lab, f"describe('a (b)', () => {{ {tests} }});", function="a (b) > 1 > 0 [$]")
        assert kinds(report) == {"a (b) > 1 > 0 [$]": Outcome.PASSED}

    def test_a_name_with_a_nul_can_be_selected(self, lab):
        report = self.run(lab, self.dialect.test(r"a\x00b", ""), function="a\0b")
        assert [result.outcome for result in report.results] == [Outcome.PASSED]


class TestNodeTest(WithSuites):
    dialect = specimens.NODE_TEST
    specimen = dialect.specimen()

    def test_subtests_belong_to_their_test(self, lab):
        body = "await t.test('good', () => {}); await t.test('bad', () => assert.ok(0));"
        report = self.run(lab, f"test('table', async (t) => {{ {body} }});", function="table")
        assert {result.function for result in report.results} == {"table"}
        assert kinds(report) == {
            "table": FailureKind.ASSERTION,
            "table > good": Outcome.PASSED,
            "table > bad": FailureKind.ASSERTION,
        }


@pytest.mark.slow
class TestJest(WithSuites):
    dialect = specimens.JEST
    specimen = dialect.specimen(jest={"coverageThreshold": {"global": {"lines": 100}}})

    def test_no_retry_no_new_snapshot_and_no_configuration_of_the_candidate(self, lab):
        report = self.run(
            lab,
            "jest.retryTimes(2); let tries = 0;\n",
            self.dialect.test("flaky", "expect(++tries).toBe(2)"),
            self.dialect.test("snapshot", "expect(1).toMatchSnapshot()"),
            files={"jest.config.js": "module.exports = { testMatch: [] };"},
        )
        assert [result.outcome for result in report.results] == [Outcome.FAILED] * 2
        assert (report.execution.rewritten, report.execution.created) == ((), ())


@pytest.mark.slow
def test_jest_projects_that_each_have_their_own_files(tmp_path):
    projects = [{"displayName": name, "testMatch": [f"**/{name}.test.js"]} for name in ("web", "server")]
    files = {f"{name}.test.js": "test('works', () => {});" for name in ("web", "server")}
    files["package.json"] = specimens.manifest("jest", {"jest": "^30"}, jest={"projects": projects})
    lab = open_lab(Repo(tmp_path, files).path)
    run = lab.test(lab.base.id)
    assert (run.problem, list(kinds(run))) == (None, ["works [server]", "works [web]"])


@pytest.mark.slow
class TestVitest(WithSuites):
    dialect = specimens.VITEST
    specimen = dialect.specimen()

    def test_only_shows_the_others_as_skipped(self, lab):
        report = self.run(lab, self.dialect.test("one", "", ".only"), self.dialect.test("other", ""))
        assert kinds(report) == {"one": Outcome.PASSED, "other": Outcome.SKIPPED}
        assert report.execution.created == ()


@pytest.mark.slow
class TestMocha(WithSuites):
    dialect = specimens.MOCHA
    specimen = dialect.specimen({".mocharc.json": '{"parallel": true, "jobs": 2}'})

    def test_a_file_for_playwright_is_skipped(self, lab):
        report = self.run(lab, "throw new Error('Playwright Test did not expect test() to be called here.');")
        assert [(result.outcome, result.function) for result in report.results] == [(Outcome.SKIPPED, None)]

    def test_a_file_that_cannot_load_hides_no_other(self, lab, suite):
        report = lab.test(tree_with(lab, self.specimen.unloadable.files))
        assert len(report.results) == len(suite.results) + 1


@pytest.mark.slow
class TestTape(NodeContract):
    dialect = specimens.TAPE
    specimen = dialect.specimen()

    def test_no_test_hides_the_next(self, lab):
        report = self.run(
            lab,
            "test('late', (t) => { setTimeout(() => calc.parse(null)); });\n",
            "test('rejects', async (t) => { await 0; calc.parse(null); });\n",
            "test('endless', (t) => {});\n",
            "test('short', (t) => { t.plan(2); t.ok(1); });\n",
            "test('outer', (t) => { t.test('inner', () => calc.parse(null)); t.test('next', (s) => s.end()); });\n",
            self.dialect.test("last", "t.ok(1)"),
        )
        assert kinds(report) == {
            "late": FailureKind.EXCEPTION,
            "rejects": FailureKind.EXCEPTION,
            "endless": FailureKind.TIMEOUT,
            "short": FailureKind.ASSERTION,
            "outer": Outcome.PASSED,
            "outer > inner": FailureKind.EXCEPTION,
            "outer > next": Outcome.PASSED,
            "last": Outcome.PASSED,
        }
        assert report.problem is None


@pytest.mark.slow
class TestTap(NodeContract):
    dialect = specimens.TAP
    specimen = dialect.specimen()

    def test_a_test_that_never_started_has_no_result(self, lab):
        report = self.run(lab, "test('short', (t) => { t.plan(2); t.ok(1); });\n", self.dialect.test("next", "t.ok(1)"))
        assert list(kinds(report)) == ["short"]
        assert "stopped before all its tests had run" in report.problem


@pytest.mark.parametrize(("script", "overlap"), [("node --test", True), ("node --test --test-concurrency=1", False)])
def test_node_test_files_run_at_once_only_where_the_project_lets_them(tmp_path, monkeypatch, script, overlap):
    monkeypatch.setattr(testing, "CORES", 2)
    meet = """
        const fs = require('fs'), mine = `${{process.env.TMPDIR}}/{}`, other = `${{process.env.TMPDIR}}/{}`;
        require('node:test')('meets the other', async () => {{
          fs.writeFileSync(mine, '');
          for (let turn = 0; turn < {} && !fs.existsSync(other); turn++) await new Promise((go) => setTimeout(go, 20));
          fs.statSync(other);
        }});
    """
    turns = 1000 if overlap else 25
    files = {f"test/{one}.js": meet.format(one, other, turns) for one, other in ("ab", "ba")}
    lab = open_lab(Repo(tmp_path, files | {"package.json": f'{{"scripts": {{"test": "{script}"}}}}'}).path)
    outcomes = [(test.file, test.outcome) for test in lab.test(lab.base.id).results]
    assert outcomes == [("test/a.js", "passed" if overlap else "failed"), ("test/b.js", "passed")]


def test_a_hang_in_one_file_ends_only_that_files_process(tmp_path, monkeypatch):
    monkeypatch.setattr(testing, "CORES", 2)
    head = "const test = require('node:test'), pause = require('timers/promises').setTimeout;\n"
    files = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        "test/a.js": head + "test('hangs', () => { for (;;); });",
        "test/b.js": head + "for (let row = 0; row < 25; row++) test(`goes on ${row}`, () => pause(100));",
    }
    lab = open_lab(Repo(tmp_path, {"package.json": files["package.json"], "test/b.js": head}).path)
    run = lab.test(tree_with(lab, files), [TestRef(file="test/a.js"), TestRef(file="test/b.js")], test_seconds=1.5)
    assert ([test.function for test in run.timed_out], len(run.having(Outcome.PASSED))) == (["hangs"], 25)
