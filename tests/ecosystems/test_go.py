import zipfile

import pytest

from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef
from autofix.lab.detect import find_project
from tests.ecosystems.contract import Contract, Specimen, Variant, kind_of, result_of
from tests.ecosystems.registry import serving
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need

CALC = """package calc

func Add(a, b int) int { return a - b }

func First(numbers []int) int { return numbers[0] }
"""
TESTS = """package calc

import "testing"

func TestWaits(t *testing.T) { t.Parallel() }

func TestPanics(t *testing.T) {
	t.Run("some", func(t *testing.T) { First([]int{1}) })
	t.Run("none", func(t *testing.T) { First(nil) })
}

func TestSlips(t *testing.T) {
	var seen map[int]bool
	seen[1] = true
}

func TestZero(t *testing.T) { t.Log("panic: only printed") }

func TestAdd(t *testing.T) {
	t.Log("adding")
	if got := Add(1, 2); got != 3 {
		t.Errorf("got %d", got)
	}
}

func TestLater(t *testing.T) { t.Skip("later") }

func TestTwin(t *testing.T) {}
"""


def go_test(body, *imports):
    lines = "".join(f'import "{name}"\n' for name in ("testing", *imports))
    return {"calc/a_test.go": f"package calc\n{lines}func TestNew(t *testing.T) {{ {body} }}\n"}


def ref(function, file="calc/calc_test.go"):
    return TestRef(file=file, function=function)


NEW = ref("TestNew", "calc/a_test.go")


@pytest.mark.slow
class TestGo(Contract):
    specimen = Specimen(
        name="go",
        needs=("go",),
        files={
            "go.mod": "module example.com/shop\n\ngo 1.21\n",
            "calc/calc.go": CALC,
            "calc/calc_test.go": TESTS,
            "calc/plain_test.go": 'package calc\nimport "testing"\nfunc TestFirst(t *testing.T) { First(nil) }\n',
            "calc/outside_test.go": 'package calc_test\nimport "testing"\nfunc TestTwin(t *testing.T) { t.Fail() }\n',
        },
        passing=ref("TestZero"),
        assertion=ref("TestAdd"),
        assertion_text="t.Errorf",
        project_exception=ref("TestFirst", "calc/plain_test.go"),
        skipped=ref("TestLater"),
        duplicates=(ref("TestTwin"), ref("TestTwin", "calc/outside_test.go")),
        fix={"calc/calc.go": CALC.replace("a - b", "a + b")},
        unloadable=Variant(go_test('var n int = "one"; _ = n'), NEW),
        crash=Variant(go_test("syscall.Exit(0)", "syscall"), NEW),
        hang=Variant(go_test("time.Sleep(time.Hour)", "time"), NEW),
        roles={"calc/calc.go": Role.SOURCE, "calc/calc_test.go": Role.TEST, "calc/testdata/a.go": Role.SUPPORT},
    )

    def test_a_panic_is_pinned_on_its_subtest(self, suite):
        found = {result.id.rpartition(".")[2]: result for result in suite.results}
        assert found["TestPanics/some"].outcome is found["TestWaits"].outcome is Outcome.PASSED
        failure = found["TestPanics/none"].failure
        assert (failure.kind, failure.file, failure.line) == (FailureKind.EXCEPTION, "calc/calc_test.go", 9)
        assert found["TestPanics"].failure == failure

    def test_a_panic_in_the_test_itself(self, suite):
        assert kind_of(suite, ref("TestSlips")) is FailureKind.EXCEPTION

    def test_the_tests_after_a_crash_still_run(self, crashed):
        assert result_of(crashed, self.specimen.passing).outcome is Outcome.PASSED

    def test_an_undefined_name(self, lab):
        failure = result_of(lab.test(tree_with(lab, go_test("Mul(2, 3)")), [NEW]), TestRef(file=NEW.file)).failure
        assert (failure.kind, failure.missing_name, failure.line) == (FailureKind.MISSING_NAME, "Mul", 3)

    def test_an_undefined_name_in_project_code_is_no_missing_name(self, lab):
        report = lab.test(tree_with(lab, {"calc/calc.go": CALC + "var x = Mul()\n"}), [self.specimen.passing])
        assert {result.failure.kind for result in report.results} == {FailureKind.LOAD}

    def test_vet(self, lab):
        (vet,) = lab.check(tree_with(lab, go_test('t.Logf("%d", "one")')), []).reports
        assert [(finding.file, finding.line) for finding in vet.findings] == [(NEW.file, 3)]

    def test_only_the_named_files_are_formatted(self, lab):
        _, execution = lab.execute(
            lab.base.id, lambda checkout: lab.project.format(checkout, ["calc/plain_test.go", "go.mod"])
        )
        assert execution.rewritten == ("calc/plain_test.go",)

    def test_dependencies_ignore_comments(self, lab):
        def after(line):
            return lab.project.dependencies(lab.tree(tree_with(lab, {"go.mod": lab.base.text("go.mod") + line})))

        assert after("// a note\n") == after("") != after("require example.com/other v1.0.0\n")

    def test_a_module_of_a_workspace_is_tested_with_it(self, lab):
        files = {"go.work": "go 1.21\n\nuse (\n\t./a\n\t./b // tools\n)\n"} | {f"{name}/go.mod": "" for name in "abc"}
        tree = lab.tree(tree_with(lab, files))
        assert [find_project(tree, lab.settings, paths).root for paths in (["a/a.go", "b/b.go"], ["c/c.go"])] == [
            ".",
            "c",
        ]


@pytest.mark.slow
def test_a_downloaded_module_is_there_offline(tmp_path, monkeypatch):
    need("go")
    versions, manifest = tmp_path / "proxy/example.com/sums/@v", "module example.com/sums\n"
    write(versions, {"v1.0.0.mod": manifest, "v1.0.0.info": '{"Version": "v1.0.0"}'})
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.com/sums@v1.0.0/go.mod", manifest)
    repo = Repo(tmp_path / "repo", {"go.mod": "module shop\n\ngo 1.21\n\nrequire example.com/sums v1.0.0\n"})
    with serving(tmp_path / "proxy") as url:
        monkeypatch.setenv("GOPROXY", url)
        monkeypatch.setenv("GOSUMDB", "off")
        lab = open_lab(repo.path)
        lab.pool.environment()
    done, _ = lab.execute(
        lab.base.id, lambda checkout: checkout.run(["sh", "-c", "cat $GOMODCACHE/example.com/sums@*/go.mod"])
    )
    assert done.output.strip() == manifest.strip()
