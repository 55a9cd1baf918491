import hashlib
import json
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, Outcome, TestRef
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.rust.syntax import with_tests_of
from tests.ecosystems.contract import Contract, Specimen, Variant, kind_of, result_of
from tests.ecosystems.registry import serving
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need

OPS = """/// ```
/// assert_eq!(calc::ops::add(2, 2), 4);
/// ```
pub fn add(a: i32, b: i32) -> i32 {
    a - b
}

/// ```
/// calc::ops::first(&[]);
/// ```
pub fn first(numbers: &[i32]) -> i32 {
    *numbers.first().unwrap()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn zero() {
        assert_eq!(std::env::var("GREETING").unwrap(), "hello");
    }

    #[test]
    fn adds() {
        assert_eq!(add(1, 2), 3);
    }

    #[test]
    fn panics() {
        first(&[]);
    }

    #[test]
    #[should_panic]
    fn refuses() {
        first(&[1]);
    }

    #[test]
    #[ignore = "later"]
    fn later() {}
}
"""
FILE = "calc/src/ops.rs"


def ref(function, file=FILE):
    return TestRef(file=file, function=function)


def with_test(body):
    return {FILE: OPS.replace("    use super::*;\n", f"    use super::*;\n    #[test]\n    fn a_new() {{ {body} }}\n")}


def package(name):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'


@pytest.mark.slow
class TestRust(Contract):
    specimen = Specimen(
        name="rust",
        needs=("cargo",),
        files={
            "Cargo.toml": '[workspace]\nmembers = ["calc", "shop"]\nresolver = "2"\n',
            ".cargo/config.toml": '[env]\nGREETING = "hello"\n',
            "clippy.toml": "",
            "calc/Cargo.toml": package("calc"),
            "calc/src/lib.rs": "pub mod ops;\n",
            FILE: OPS,
            "calc/tests/twin.rs": "#[test]\nfn twin() {}\n",
            "shop/Cargo.toml": package("shop") + '[[test]]\nname = "own"\nharness = false\n',
            "shop/tests/own.rs": "fn main() {}\n",
            "shop/tests/twin.rs": '#[test]\nfn twin() -> Result<(), String> { Err("no".into()) }\n',
        },
        passing=ref("tests::zero"),
        assertion=ref("tests::adds"),
        assertion_text="assert_eq!(add(1, 2)",
        project_exception=ref("tests::panics"),
        skipped=ref("tests::later"),
        duplicates=(ref("twin", "calc/tests/twin.rs"), ref("twin", "shop/tests/twin.rs")),
        fix={FILE: OPS.replace("a - b", "a + b")},
        unloadable=Variant(with_test('let _: i32 = "one";'), ref("tests::a_new")),
        crash=Variant(with_test("std::process::exit(0)"), ref("tests::a_new")),
        hang=Variant(with_test("loop { std::thread::park() }"), ref("tests::a_new")),
        roles={
            FILE: Role.SOURCE,
            "calc/src/ops/tests.rs": Role.TEST,
            "calc/tests/twin.rs": Role.TEST,
            "calc/tests/common/mod.rs": Role.SUPPORT,
            ".cargo/config.toml": Role.HARNESS,
        },
    )

    def test_a_panic_that_did_not_come(self, suite):
        assert kind_of(suite, ref("tests::refuses")) is FailureKind.ASSERTION

    def test_doctests(self, suite):
        assert kind_of(suite, ref("doc:ops::add")) is FailureKind.ASSERTION
        assert kind_of(suite, ref("doc:ops::first")) is FailureKind.EXCEPTION

    def test_a_doctest_keeps_its_name_when_it_moves(self, lab, suite):
        add = ref("doc:ops::add")
        moved = result_of(lab.test(tree_with(lab, {FILE: "// A note.\n" + self.specimen.fix[FILE]}), [add]), add)
        assert (moved.id, moved.outcome) == (result_of(suite, add).id, Outcome.PASSED)

    def test_a_program_with_its_own_harness(self, suite):
        assert result_of(suite, ref("main", "shop/tests/own.rs")).outcome is Outcome.PASSED

    def test_the_tests_after_a_crash_still_run(self, crashed):
        assert result_of(crashed, self.specimen.passing).outcome is Outcome.PASSED

    def test_an_undefined_name_stops_only_its_own_target(self, lab):
        report = lab.test(tree_with(lab, with_test("crate::ops::mul(2, 3);")), [ref(None), self.specimen.duplicates[0]])
        failure = result_of(report, ref(None)).failure
        assert (failure.kind, failure.missing_name, failure.line) == (FailureKind.MISSING_NAME, "mul", 19)
        assert result_of(report, self.specimen.duplicates[0]).outcome is Outcome.PASSED

    def test_clippy(self, lab):
        (clippy,) = lab.check(tree_with(lab, {FILE: OPS.replace("a - b", "return a - b;")}), [FILE]).reports
        assert [(finding.file, finding.line) for finding in clippy.findings] == [(FILE, 5)]

    def test_rustfmt_leaves_other_modules_and_unformatted_files_alone(self, lab):
        untidy = {"calc/src/lib.rs": "pub  mod ops;\n", FILE: OPS.replace("a - b", "a-b")}
        paths = ["calc/src/lib.rs", "shop/tests/twin.rs"]
        _, execution = lab.execute(tree_with(lab, untidy), lambda checkout: lab.project.format(checkout, paths))
        assert execution.rewritten == ("calc/src/lib.rs",)

    def test_a_new_version_is_no_new_dependency(self, lab):
        def after(manifest):
            return lab.project.dependencies(lab.tree(tree_with(lab, {"calc/Cargo.toml": manifest})))

        same, bumped = package("calc"), package("calc").replace("0.1.0", "0.2.0")
        assert after(bumped) == after(same) != after(same + '[dev-dependencies]\nother = "1"\n')


@pytest.mark.slow
def test_a_downloaded_crate_is_there_offline(tmp_path):
    need("cargo")
    write(tmp_path, {"sums-0.1.0/Cargo.toml": package("sums"), "sums-0.1.0/src/lib.rs": "pub const ONE: u8 = 1;"})
    crate = Path(shutil.make_archive(tmp_path / "registry/sums", "gztar", tmp_path, "sums-0.1.0"))
    digest = hashlib.sha256(crate.read_bytes()).hexdigest()
    entry = {"name": "sums", "vers": "0.1.0", "deps": [], "features": {}, "cksum": digest}
    with serving(crate.parent) as url:
        index = {"config.json": {"dl": f"{url}/{{crate}}.tar.gz"}, "su/ms/sums": entry}
        write(crate.parent, {name: json.dumps(content) for name, content in index.items()})
        files = {
            ".cargo/config.toml": f'[registries.own]\nindex = "sparse+{url}/"\n[http]\nproxy = ""\n',
            "Cargo.toml": package("calc") + '[dependencies]\nsums = { version = "0.1", registry = "own" }\n',
            "src/lib.rs": "#[test]\nfn one() { assert_eq!(sums::ONE, 1) }\n",
        }
        lab = open_lab(Repo(tmp_path / "repo", files).path)
        lab.pool.environment()
    assert result_of(lab.test(lab.base.id), ref("one", "src/lib.rs")).outcome is Outcome.PASSED


@pytest.mark.slow
def test_a_test_gets_the_variables_that_cargo_itself_gives_it(tmp_path):
    """Source: a run of `cargo test` with cargo 1.95."""
    need("cargo")
    about = 'authors = ["A", "B"]\ndescription = "Sums"\nlicense = "MIT"\nrust-version = "1.70"\n'
    files = {
        "Cargo.toml": package("calc").replace("0.1.0", "1.2.3-rc-1+build-7") + about + "[lib]\ndoctest = false\n",
        "README.md": "",
        "build.rs": 'fn main() { println!("cargo:rustc-env=CARGO_PKG_OWN=set") }',
        "src/lib.rs": """
            #[test]
            fn shows() {
                let wanted = |key: &str| ["CARGO_PKG", "CARGO_MANIFEST", "OUT_DIR"].iter().any(|s| key.starts_with(s));
                let lines: String = std::env::vars().filter(|v| wanted(&v.0)).map(|v| format!("{v:?}\\n")).collect();
                std::fs::write(std::env::temp_dir().join("seen"), lines).unwrap();
            }
        """,
    }
    lab = open_lab(Repo(tmp_path / "repo", files).path)

    def seen_both_ways(checkout):
        lab.project.run_tests(checkout, TestRequest(only=None, timeout=120, test_timeout=60))
        ours = (checkout.temp / "seen").read_text()
        (checkout.temp / "seen").unlink()
        checkout.run(["cargo", "test"])
        return [sorted(text.splitlines()) for text in (ours, (checkout.temp / "seen").read_text())]

    (ours, cargos), _ = lab.execute(lab.base.id, seen_both_ways)
    assert ours == cargos
    assert "OUT_DIR" in ours[-1]


NEW_TEST = with_test('assert_eq!("é}", "é}");')[FILE]
CODE_ONLY = OPS[: OPS.index("\n#[cfg(test)]")]
IN_IMPL = dedent("""
    //! Größe.
    impl Size {
        /// Doubles.
        #[inline]
        fn double(&self) -> i32 { 1 }
    }
""")
WITH_EXAMPLE = IN_IMPL.replace("Doubles.\n", "Doubles.\n    /// ```\n    /// two();\n    /// ```\n")


def fixed(source):
    return source.replace("a - b", "sum(a, b)").replace("{ 1 }", "{ 2 }").replace("#[inline]", "#[cold]")


@pytest.mark.parametrize(
    ("before", "tested"),
    [
        (OPS, OPS),
        (OPS, NEW_TEST),
        (OPS.replace("\n", "\r\n"), NEW_TEST.replace("\n", "\r\n")),
        (CODE_ONLY, OPS),
        (OPS, CODE_ONLY),
        (OPS, OPS.replace("add(2, 2), 4", "add(2, 3), 5")),
        (IN_IMPL, WITH_EXAMPLE),
        (IN_IMPL, IN_IMPL.replace("{ 1 }\n", "{ 1 }\n    #[cfg(all(test, unix))]\n    fn sample() {}\n")),
        (IN_IMPL, IN_IMPL + "\n#[tokio::test]\nasync fn waits() {}\n"),
    ],
    ids=["same", "new test", "crlf", "first", "dropped", "doctest", "method doctest", "helper", "async"],
)
def test_the_tests_of_a_file_are_split_from_its_fix(before, tested):
    assert with_tests_of(before, tested) == tested
    assert with_tests_of(before, fixed(tested) + "\nfn sum() {}\n") == tested


@pytest.mark.parametrize("condition", ["not(test)", 'any(test, feature = "x")', 'feature = "test"'])
def test_code_that_ships_is_never_a_test(condition):
    assert with_tests_of(OPS, f"{OPS}#[cfg({condition})]\nfn other() {{}}\n") == OPS


def test_a_file_without_tests_has_no_test_part():
    assert with_tests_of(IN_IMPL, fixed(IN_IMPL)) is None


def test_a_test_module_may_have_any_name(tmp_path):
    declared = "mod ops;\n#[cfg(test)]\nmod checks;\n"
    project = open_lab(Repo(tmp_path, {"Cargo.toml": package("calc"), "src/lib.rs": declared}).path).project
    roles = [project.role(f"src/{name}.rs") for name in ("checks", "checks/mod", "ops")]
    assert roles == [Role.TEST, Role.TEST, Role.SOURCE]

    tests = b"use super::*;\n#[test]\nfn adds() {}\n"
    assert project.test_part("src/regression.rs", None, tests) == tests
    assert project.test_part("src/bin/tool.rs", None, tests) is None
    assert project.test_part("src/sums.rs", None, OPS.encode()) is None
