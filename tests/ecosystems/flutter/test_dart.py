"""The real Dart SDK, with a stand-in for package:test as a path dependency."""

import pytest

from autofix.contracts.roles import Role
from autofix.contracts.runs import FailureKind, TestRef
from tests.ecosystems.contract import Contract, Specimen, Variant
from tests.support.labs import open_lab, tree_with
from tests.support.mobile import HERE, Programs
from tests.support.repos import Repo

pytestmark = pytest.mark.slow

RUNNER = HERE / "flutter/packages/test"
CART = "int total(List<int> prices) => prices.reduce((a, b) => a + b);\nint count(List<int> prices) => {};\n"
FILES = {
    **{f"runner/{name}": (RUNNER / name).read_bytes() for name in ("pubspec.yaml", "bin/test.dart", "lib/test.dart")},
    "shop/pubspec.yaml": "name: shop\nenvironment: {sdk: ^3.0.0}\ndev_dependencies:\n  test: {path: ../runner}\n",
    "shop/lib/cart.dart": CART.format("prices.length + 1"),
    "shop/test/cart_test.dart": """
        import 'package:shop/cart.dart';
        import 'package:test/test.dart';

        void main() {
          test('adds', () => expect(total([1, 2]), 3));
          test('counts', () {
            expect(count([5]), 1);
          });
          test('adds nothing', () => total([]));
          test('later', () {}, skip: true);
        }
    """,
    "shop/test/twice_test.dart": """
        import 'package:test/test.dart';

        void main() {
          test('twice', () {});
          test('twice', () => expect(1, 2));
        }
    """,
}


def ref(function, name="cart"):
    return TestRef(file=f"shop/test/{name}_test.dart", function=function)


def variant(body):
    imports = (
        "import 'dart:async';\nimport 'dart:io';\nimport 'package:shop/cart.dart';\nimport 'package:test/test.dart';"
    )
    return Variant({ref(None, "odd").file: f"{imports}\nvoid main() => test('odd', () => {body});"}, ref("odd", "odd"))


class TestDart(Contract):
    specimen = Specimen(
        name="flutter",
        files=FILES,
        passing=ref("adds"),
        assertion=ref("counts"),
        assertion_text="count([5])",
        project_exception=ref("adds nothing"),
        skipped=ref("later"),
        duplicates=(ref("twice", "twice"), ref("twice", "twice")),
        fix={"shop/lib/cart.dart": CART.format("prices.length")},
        unloadable=variant("1 +"),
        crash=variant("exit(0)"),
        hang=variant("Completer<void>().future"),
        roles={
            "shop/lib/hit_test.dart": Role.SOURCE,
            "shop/pubspec.yaml": Role.SOURCE,
            "shop/test/cart_test.dart": Role.TEST,
            "shop/integration_test/app_test.dart": Role.TEST,
            "shop/.maestro/cart.yaml": Role.TEST,
            "shop/test/goldens/cart.png": Role.SUPPORT,
            "shop/test/flutter_test_config.dart": Role.HARNESS,
            "shop/dart_test.yaml": Role.HARNESS,
        },
    )

    @pytest.fixture(scope="class")
    @classmethod
    def lab(cls, tmp_path_factory):
        with pytest.MonkeyPatch.context() as monkeypatch:
            Programs(tmp_path_factory.mktemp("programs"), monkeypatch).real("dart")
            lab = open_lab(Repo(tmp_path_factory.mktemp("specimen"), FILES).path, changed=["shop/lib/cart.dart"])
            lab.pool.environment()
        return lab

    def test_a_name_that_does_not_exist_yet_is_told_from_other_compile_errors(self, lab):
        missing = variant("discount([1])")
        [result] = lab.test(tree_with(lab, missing.files), [missing.test]).results
        assert (result.failure.kind, result.failure.missing_name) == (FailureKind.MISSING_NAME, "discount")

    def test_analyze_reports_places_of_the_tree(self, lab):
        broken = tree_with(lab, {"shop/lib/extra.dart": "// TODO: more\nint price = 'free';\n"})
        [report] = lab.check(broken, ["shop/lib/extra.dart"]).reports
        assert report.problem is None
        assert [(each.code, each.file, each.line) for each in report.findings] == [
            ("invalid_assignment", "shop/lib/extra.dart", 2)
        ]

    def test_new_code_is_formatted_where_the_old_is(self, lab):
        def formatted(checkout):
            lab.project.format(checkout, ["shop/lib/extra.dart"])
            return (checkout.root / "lib/extra.dart").read_text()

        messy = {"shop/lib/extra.dart": "int  one( )=>1;\n"}
        assert lab.execute(tree_with(lab, messy), formatted)[0] == "int one() => 1;\n"
        unformatted = tree_with(lab, {**messy, "shop/lib/cart.dart": "int  two( )=>2;\n"})
        assert lab.execute(unformatted, formatted)[0] == "int  one( )=>1;\n"
