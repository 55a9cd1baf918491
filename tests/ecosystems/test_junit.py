from pathlib import Path

import pytest

from autofix.config.settings import Commands, Grants, Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef
from autofix.lab.detect import find_project
from tests.ecosystems.contract import Contract, Specimen, Variant, result_of
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need

DEBIAN = Path("/usr/share/maven-repo")
MIRROR = {
    ".m2/settings.xml": f"""<settings><mirrors>
        <mirror><id>debian</id><mirrorOf>*</mirrorOf><url>{DEBIAN.as_uri()}</url></mirror>
        </mirrors></settings>"""
}
CALC = """package shop;
public class Calc {
    public static int add(int a, int b) { return a - b; }
    public static int first(int[] numbers) { return numbers[0]; }
}
"""
MAIN = "src/main/java/shop/Calc.java"


def java_test(name, *methods, package="shop"):
    body = "\n".join(f"    @Test {method}" for method in methods)
    text = f"package {package};\nimport org.junit.*;\npublic class {name} {{\n{body}\n}}\n"
    return {f"src/test/java/{package}/{name}.java": text}


def ref(function, name="shop/CalcTest"):
    return TestRef(file=f"src/test/java/{name}.java", function=function)


def variant(body):
    return Variant(java_test("ATest", f"public void fresh() throws Exception {{ {body} }}"), ref("fresh", "shop/ATest"))


def maven_files():
    """Debian's packages stand in for a remote repository, at whatever versions they have."""

    def newest(name):
        versions = (folder.name for folder in DEBIAN.glob(f"org/apache/maven/plugins/{name}/[0-9]*"))
        return max(versions, key=lambda version: [int(part) for part in version.split(".")], default="0")

    plugins = "".join(
        f"<plugin><artifactId>{name}</artifactId><version>{newest(name)}</version></plugin>"
        for name in ("maven-resources-plugin", "maven-compiler-plugin", "maven-surefire-plugin")
    )
    return {
        ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
        "pom.xml": f"""<project><modelVersion>4.0.0</modelVersion>
            <groupId>shop</groupId><artifactId>shop</artifactId><version>1</version>
            <properties>
              <maven.compiler.source>11</maven.compiler.source><maven.compiler.target>11</maven.compiler.target>
            </properties>
            <dependencies><dependency>
              <groupId>junit</groupId><artifactId>junit</artifactId><version>4.x</version><scope>test</scope>
            </dependency></dependencies>
            <build><plugins>{plugins}</plugins></build></project>""",
    }


@pytest.fixture(autouse=True)
def mirror(own_environment):
    """Only the download step sees these settings, as with a company's mirror."""
    write(Path.home(), MIRROR)


@pytest.fixture(autouse=True, scope="module")
def mirror_of_shared_labs():
    write(Path.home(), MIRROR)


@pytest.mark.slow
class TestMaven(Contract):
    specimen = Specimen(
        name="junit",
        needs=("mvn", "/usr/bin/javac"),
        files={
            **maven_files(),
            MAIN: CALC,
            **java_test(
                "CalcTest",
                "public void zero() {}",
                "public void adds() { Assert.assertEquals(3, Calc.add(1, 2)); }",
                "public void empty() { Calc.first(new int[0]); }",
                "@Ignore public void later() {}",
            ),
            **java_test("CalcTest", "public void zero() { Assert.fail(); }", package="twin"),
        },
        passing=ref("zero"),
        assertion=ref("adds"),
        assertion_text="assertEquals",
        project_exception=ref("empty"),
        skipped=ref("later"),
        duplicates=(ref("zero"), ref("zero", "twin/CalcTest")),
        fix={MAIN: CALC.replace("a - b", "a + b")},
        unloadable=variant('int n = "one";'),
        crash=variant("System.exit(0);"),
        hang=variant("Thread.sleep(3600000);"),
        run_seconds=20,
        settings=Settings(grants=Grants(registry_files=(".m2/settings.xml",))),
        roles={
            MAIN: Role.SOURCE,
            "src/main/java/shop/LoadTest.java": Role.SOURCE,
            ref("zero").file: Role.TEST,
            "src/test/resources/prices.csv": Role.SUPPORT,
            ".mvn/maven.config": Role.HARNESS,
        },
        exceptions={
            "test_a_crash_names_its_test": "A report is written only when its class has ended.",
            "test_a_hang_names_its_test": "A report is written only when its class has ended.",
        },
    )

    def test_the_classes_after_a_crash_still_run(self, crashed):
        assert result_of(crashed, self.specimen.passing).outcome is Outcome.PASSED

    def test_an_undefined_name(self, lab):
        new = variant("Calc.mul(2, 3);")
        failure = result_of(lab.test(tree_with(lab, new.files), [new.test]), TestRef(file=new.test.file)).failure
        assert (failure.kind, failure.missing_name, failure.line) == (FailureKind.MISSING_NAME, "mul", 4)


PASSING = '<testsuites><testsuite name="sums"><testcase name="adds" file="test/sums.sh"/></testsuite></testsuites>'


@pytest.fixture(scope="module")
def scripted(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("repo"), {"run.sh": "", "out/committed.xml": PASSING, "test/sums.sh": ""})
    return open_lab(repo.path, Settings(commands={"junit": Commands(test=("sh", "run.sh"), report="out/*.xml")}))


def run_script(lab, script):
    return lab.test(tree_with(lab, {"run.sh": script}))


def test_any_command_that_writes_a_report_will_do(scripted):
    report = run_script(scripted, f"echo '{PASSING}' > out/new.xml")
    assert [(each.ref, each.outcome) for each in report.results] == [
        (TestRef(file="test/sums.sh", function="adds"), Outcome.PASSED)
    ]
    assert report.problem is None
    assert scripted.project.role("run.sh") is Role.HARNESS


def test_a_case_without_a_suite_counts_and_a_disabled_one_is_no_pass(scripted):
    cases = '<testcase name="bare"><failure/></testcase><testsuite><testcase name="off" status="notrun"/></testsuite>'
    report = run_script(scripted, f"echo '<testsuites>{cases}</testsuites>' > out/new.xml")
    assert {each.function: each.outcome for each in report.results} == {"bare": Outcome.FAILED, "off": Outcome.SKIPPED}


def test_a_pass_on_a_rerun_is_a_failure(scripted):
    """The elements are those of "Rerun Failing Tests" in Surefire's documentation."""
    trace = "<stackTrace>at test/sums.sh:3</stackTrace>"
    cases = (
        f'<testcase name="a"><flakyFailure message="not 3" type="AssertionError">{trace}</flakyFailure></testcase>'
        '<testcase name="b"><flakyError message="closed" type="IOException"/></testcase>'
    )
    report = run_script(scripted, f"echo '<testsuite>{cases}</testsuite>' > out/new.xml")
    assert [each.outcome for each in report.results] == [Outcome.FAILED] * 2
    assert [(each.failure.kind, each.failure.message, each.failure.line) for each in report.results] == [
        (FailureKind.ASSERTION, "not 3", 3),
        (FailureKind.EXCEPTION, "IOException: closed", None),
    ]


@pytest.mark.parametrize(
    ("script", "problem"),
    [
        ("true", "wrote no results to out/*.xml"),
        ("echo '<testsuite><testc' > out/new.xml", "out/new.xml is not a JUnit report"),
        ("echo broken; exit 2", "exited 2.\nbroken"),
    ],
)
def test_a_committed_or_broken_report_never_counts(scripted, script, problem):
    report = run_script(scripted, script)
    assert report.results == ()
    assert problem in report.problem


def test_a_failing_command_with_only_passes_is_incomplete(scripted):
    assert "exited 1" in run_script(scripted, f"echo '{PASSING}' > out/new.xml; exit 1").problem


@pytest.mark.parametrize(
    ("files", "runner"),
    [
        ({"jvm/pom.xml": "<module>core</module>", "jvm/core/pom.xml": ""}, "Maven"),
        ({"jvm/settings.gradle.kts": "", "jvm/core/build.gradle.kts": ""}, "Gradle"),
    ],
)
def test_a_module_is_tested_from_the_top_of_its_build(scripted, files, runner):
    project = find_project(scripted.tree(tree_with(scripted, files)), Settings(), ["jvm/core/src/main/A.java"])
    assert (project.root, project.describe()["runner"]) == ("jvm", runner)


@pytest.mark.slow
def test_maven_keeps_its_downloads_in_a_home_with_a_space(tmp_path, monkeypatch):
    need("mvn")
    monkeypatch.setenv("AUTOFIX_HOME", str(tmp_path / "Jo's home"))
    repo = Repo(tmp_path / "shop", {**maven_files(), **java_test("CalcTest", "public void zero() {}")})
    lab = open_lab(repo.path, TestMaven.specimen.settings)
    assert [result.outcome for result in lab.test(lab.base.id).results] == [Outcome.PASSED]
    assert (lab.pool.downloads / "maven/junit").is_dir()
