"""A fix in one package of a monorepo is tested with the packages that depend on it."""

import json
from pathlib import Path

import pytest

from autofix.config.settings import ProjectChoice, Settings
from autofix.contracts.runs import Outcome, TestRef
from autofix.host import stop
from autofix.lab.detect import find_project
from autofix.lab.project_set import packages_not_run
from tests.ecosystems import test_junit
from tests.support.jobs import User
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo, write
from tests.support.tools import need


def package(name, test="node --test", **fields):
    return json.dumps({"name": name, "version": "1.0.0", "scripts": {"test": test}, **fields})


def node_test(name, module, check):
    head = f"const it = require('{module}'), assert = require('node:assert');\n"
    return f"{head}require('node:test')('{name}', () => {{ assert.equal({check}); }});\n"


def pyproject(name, needs="", more=""):
    build = '[build-system]\nrequires = ["flit_core"]\nbuild-backend = "flit_core.buildapi"\n'
    return f'[project]\nname = "{name}"\nversion = "1"\ndescription = "x"\ndependencies = [{needs}]\n{build}{more}'


def crate(name, more=""):
    return f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n{more}'


def pom(name, more=""):
    parent = "<parent><groupId>shop</groupId><artifactId>shop</artifactId><version>1</version></parent>"
    return f"<project><modelVersion>4.0.0</modelVersion>{parent}<artifactId>{name}</artifactId>{more}</project>"


NPM = {
    ".gitignore": "node_modules\n",
    "package.json": package("top", "npm test --workspaces", workspaces=["packages/*"]),
    "packages/core/package.json": package("@shop/core"),
    "packages/core/index.js": "exports.half = (n) => Math.floor(n / 2);\n",
    "packages/core/test/a.test.js": node_test("even", "..", "it.half(4), 2"),
    "packages/app/package.json": package("@shop/app", dependencies={"@shop/core": "*"}),
    "packages/app/test/a.test.js": node_test("whole", "@shop/core", "it.half(5), 2"),
    "packages/other/package.json": package("@shop/other"),
    "packages/other/test/a.test.js": node_test("alone", "node:os", "1, 1"),
}
NPM_FIX = {"packages/core/index.js": "exports.half = (n) => n / 2;\n"}
NPM_TEST = {"packages/core/test/odd.test.js": node_test("odd", "..", "it.half(3), 1.5")}
PYTHON = {
    "core/pyproject.toml": pyproject("shopcore"),
    "core/shopcore.py": "def half(n):\n    return n // 2\n",
    "core/tests/test_it.py": "from shopcore import half\n\n\ndef test_half():\n    assert half(4) == 2\n",
    "app/shopapp.py": "",
    "app/tests/test_it.py": "from shopcore import half\n\n\ndef test_half():\n    assert half(5) == 2\n",
}
UV = PYTHON | {
    "pyproject.toml": '[tool.uv.workspace]\nmembers = ["*"]\n[tool.uv.sources]\nshopcore = { workspace = true }\n',
    "app/pyproject.toml": pyproject("shopapp", '"shopcore"'),
}
PYTHON_FIX = {"core/shopcore.py": "def half(n):\n    return n / 2\n"}
CRATES = {
    "core/Cargo.toml": crate("shop"),
    "core/src/lib.rs": "pub const N: u8 = 1;\n",
    "core/tests/it.rs": "#[test]\nfn small() { assert!(shop::N < 9); }\n",
    "app/Cargo.toml": crate("app", '[dependencies]\nshop = { path = "../core" }\n'),
    "app/src/lib.rs": "#[test]\nfn one() { assert_eq!(shop::N, 1); }\n",
}
CRATE_FIX = {"core/src/lib.rs": "pub const N: u8 = 2;\n"}
MODULES = {
    "core/go.mod": "module example.com/core\n\ngo 1.18\n",
    "core/n.go": "package core\n\nconst N = 1\n",
    "core/n_test.go": 'package core\n\nimport "testing"\n\nfunc TestSmall(t *testing.T) { if N > 9 { t.Fail() } }\n',
    "app/go.mod": "module example.com/app\n\ngo 1.18\n",
    "app/a_test.go": 'package app\n\nimport ("testing"; "example.com/core")\n\n'
    "func TestOne(t *testing.T) { if core.N != 1 { t.Fail() } }\n",
}
REPLACED = MODULES["app/go.mod"] + "require example.com/core v0.0.0\nreplace example.com/core => ../core\n"
GO_FIX = {"core/n.go": "package core\n\nconst N = 2\n"}
NEEDS_CORE = "<dependency><groupId>shop</groupId><artifactId>core</artifactId><version>1</version></dependency>"
TWO_MODULES = "<packaging>pom</packaging><modules><module>./core</module><module>app</module></modules>"
MAVEN = {
    "pom.xml": test_junit.maven_files()["pom.xml"].replace("<build>", f"{TWO_MODULES}<build>"),
    "core/pom.xml": pom("core"),
    "core/src/main/java/Core.java": "public class Core { public static int n() { return 1; } }",
    "app/pom.xml": pom("app", f"<dependencies>{NEEDS_CORE}</dependencies>"),
    "app/src/test/java/AppTest.java": "public class AppTest {\n@org.junit.Test public void one() {\n"
    "org.junit.Assert.assertEquals(1, Core.n()); } }",
}
MAVEN_FIX = {"core/src/main/java/Core.java": "public class Core { public static int n() { return 2; } }"}


def slow(*values, id):
    return pytest.param(*values, id=id, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("tool", "files", "fix", "broken"),
    [
        pytest.param("git", UV, PYTHON_FIX, "app/tests/test_it.py::test_half", id="uv workspace"),
        slow(
            "git",
            PYTHON | {"app/requirements.txt": "-e ../core\n"},
            PYTHON_FIX,
            "app/tests/test_it.py::test_half",
            id="Python path",
        ),
        slow("cargo", CRATES, CRATE_FIX, "one", id="Cargo path"),
        slow(
            "cargo",
            CRATES | {"Cargo.toml": '[workspace]\nmembers = ["app", "core"]\n'},
            CRATE_FIX,
            "one",
            id="Cargo workspace",
        ),
        slow("go", MODULES | {"app/go.mod": REPLACED}, GO_FIX, "TestOne", id="Go replace"),
        slow("go", MODULES | {"go.work": "go 1.18\n\nuse (\n./app\n./core\n)\n"}, GO_FIX, "TestOne", id="go.work"),
        slow("mvn", MAVEN, MAVEN_FIX, "one", id="Maven modules"),
    ],
)
def test_the_suite_holds_the_tests_of_a_dependant(tmp_path, tool, files, fix, broken):
    need(tool)
    write(Path.home(), test_junit.MIRROR)
    settings = test_junit.TestMaven.specimen.settings if tool == "mvn" else None
    lab = open_lab(Repo(tmp_path, files).path, settings, changed=list(fix))
    base, fixed = lab.test(lab.base.id), lab.test(tree_with(lab, fix))
    assert (base.problem, base.having(Outcome.FAILED), fixed.problem) == (None, [], None)
    [failure] = fixed.having(Outcome.FAILED)
    assert failure.file.startswith("app/")
    assert failure.id.endswith(broken)
    assert len({result.id for result in fixed.results}) == len(base.results)
    assert [result.id for result in lab.test(fixed.execution.tree, [failure.ref]).results] == [failure.id]


@pytest.mark.slow
def test_a_dependant_whose_tests_keep_failing_slowly_is_given_up_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr("autofix.lab.project_set._MOST_SLOW_FAILURES", 1)
    waits = "import pytest, time\n@pytest.mark.parametrize('row', range(99))\ndef test_it(row): time.sleep(4); 1 / 0"
    lab = open_lab(Repo(tmp_path, UV | {"app/tests/test_it.py": waits}).path, changed=list(PYTHON_FIX))
    run = lab.test(lab.base.id)
    assert (run.problem, len(run.having(Outcome.FAILED))) == (None, 2)
    assert "98 tests still to run" in packages_not_run(run)["the tests of app"]


@pytest.mark.slow
def test_many_dependants_are_set_up_once_and_only_for_their_own_tests(tmp_path):
    top = '[project]\nname = "top"\nversion = "1"\ndependencies = ["shopcore"]\n'
    counted = "import os\nfrom flit_core.buildapi import *\nopen(os.environ['UV_CACHE_DIR'] + '/built', 'a').write('x')"
    files = UV | {
        "pyproject.toml": top + UV["pyproject.toml"],
        "test_top.py": "def test_top(): ...",
        "core/pyproject.toml": pyproject("shopcore", more='backend-path = ["."]').replace("flit_core.buildapi", "hook"),
        "core/hook.py": counted,
        "web/pyproject.toml": pyproject("shopweb", '"shopcore"'),
        "web/shopweb.py": "",
        "web/test_web.py": "def test_web(): open('ran', 'x')",
    }
    lab = open_lab(Repo(tmp_path, files).path, changed=list(PYTHON_FIX))
    fixed, built = tree_with(lab, PYTHON_FIX), lab.pool.downloads / "uv/built"

    [own] = lab.test(fixed, [TestRef(file="core/tests/test_it.py")]).results
    assert (own.id, own.outcome) == ("core/tests/test_it.py::test_half", Outcome.PASSED)
    assert not list(lab.home.copies.glob("*/*/env/project-*"))
    assert [lab.needs_costly_copy([it]) for it in (own.ref, TestRef(file="web/test_web.py"))] == [False, True]

    for_one_project = len(built.read_text())
    base, suite = stop.in_parallel(lambda: lab.test(lab.base.id), lambda: lab.test(fixed))
    assert (len(base.having(Outcome.PASSED)), suite.problem) == (4, None)
    assert [it.id for it in suite.having(Outcome.FAILED)] == ["app/tests/test_it.py::test_half"]
    assert len(list(lab.home.copies.glob("*/*/env/project-1"))) == 1
    assert len(built.read_text()) == 2 * for_one_project
    assert "FileExistsError" not in (lab.folder / base.execution.log).read_text()


@pytest.fixture(scope="module")
def empty(tmp_path_factory):
    return open_lab(Repo(tmp_path_factory.mktemp("repo"), {"go.mod": "module top\n"}).path)


def dependants(lab, files, changed, **choice):
    tree = lab.tree(tree_with(lab, {"go.mod": None} | files))
    project = find_project(tree, Settings(project=ProjectChoice(**choice)), list(changed))
    return project.root, project.describe().get("dependants", "")


def needing(version):
    return {"packages/app/package.json": package("@shop/app", dependencies={"@shop/core": version})}


NO_WORKSPACE = {"package.json": package("top", "")}
PNPM = NO_WORKSPACE | {"pnpm-workspace.yaml": "packages: [packages/*]\n"}
THROUGH_APP = {"packages/other/package.json": package("@shop/other", devDependencies={"@shop/app": "*"})}
POETRY = '[tool.poetry.dependencies]\nshopcore = { path = "../core" }\n'
DART = {
    "core/pubspec.yaml": "name: core\ndev_dependencies:\n  test: any\n",
    "core/test/a_test.dart": "",
    "app/pubspec.yaml": "name: app\ndependencies:\n  core:\n    path: ../core\ndev_dependencies:\n  test: any\n",
    "app/test/a_test.dart": "",
}


@pytest.mark.parametrize(
    ("files", "changed", "expected"),
    [
        (NPM, NPM_FIX, "packages/app"),
        (NPM | PNPM | needing("workspace:*"), NPM_FIX, "packages/app"),
        (NPM | {"package.json": package("top", "", workspaces={"packages": ["packages/*"]})}, NPM_FIX, "packages/app"),
        (NPM | {"packages/app/package.json": package("@shop/app")}, NPM_FIX, "packages/app"),
        (NPM | THROUGH_APP, NPM_FIX, "packages/app, packages/other"),
        (NPM, [*NPM_FIX, "package-lock.json"], "packages/app, packages/other"),
        (NPM, [*NPM_FIX, "change/core-1.json", "README.md"], "packages/app"),
        (NPM | NO_WORKSPACE | needing("file:../core"), NPM_FIX, "packages/app"),
        (NPM | NO_WORKSPACE | needing("^1.0.0"), NPM_FIX, ""),
        (UV, [*PYTHON_FIX, "changes/1.fixed"], "app"),
        (PYTHON | {"app/pyproject.toml": POETRY}, PYTHON_FIX, "app"),
        (PYTHON | {"app/requirements.txt": "../core[fast]\n"}, PYTHON_FIX, "app"),
        (PYTHON | {"app/requirements.txt": "shopcore==1\n"}, PYTHON_FIX, ""),
        (PYTHON | {"package.json": package("site"), "test/a.test.js": ""}, PYTHON_FIX, ""),
        (CRATES, CRATE_FIX, "app"),
        (MODULES | {"app/go.mod": REPLACED}, GO_FIX, "app"),
        (DART, ["core/lib/core.dart"], "app"),
    ],
)
def test_manifests_tell_who_depends_on_a_change(empty, files, changed, expected):
    root, found = dependants(empty, files, changed)
    assert root.endswith("core")
    assert found == expected


@pytest.mark.parametrize(("files", "fix"), [(UV, PYTHON_FIX), (MAVEN, MAVEN_FIX)])
def test_a_named_project_has_its_dependants_tested_too(empty, files, fix):
    assert dependants(empty, files, fix, root="core") == ("core", "app")


@pytest.fixture
def shop(tmp_path, monkeypatch, capfd):
    need("npm")
    repo = Repo(tmp_path / "shop", NPM)
    monkeypatch.chdir(repo.path)
    return User(repo, tmp_path, capfd)


def verify(user, change):
    start = user.repo.git("rev-parse", "HEAD").strip()
    user.repo.git("checkout", "-qb", "change")
    user.repo.commit(change)
    answer = user.ask("verify", "--base", start)
    return answer["verdict"], next(gate for gate in answer["gates"] if gate["name"] == "suite")


def test_verify_rejects_a_fix_that_breaks_a_dependant(shop):
    verdict, suite = verify(shop, NPM_FIX | NPM_TEST)
    assert (verdict, suite["reasonCode"]) == ("rejected", "new_failure")
    assert "packages/app/test/a.test.js > whole" in suite["message"]


@pytest.mark.slow
def test_a_dependant_that_cannot_run_is_named_as_not_checked(shop):
    shop.repo.commit({"packages/app/package.json": package("@shop/app", "./run-in-browser")})
    _, suite = verify(shop, NPM_FIX | NPM_TEST)
    assert suite["status"] == "passed"
    [line] = suite["evidence"]["notChecked"]
    assert "packages/app" in line


@pytest.mark.slow
def test_a_fix_that_stops_a_dependants_build_is_rejected(shop):
    build = "if (require('@shop/core').half(1)) process.exit(1);\n"
    manifest = package("@shop/app", "node build.js && node --test")
    shop.repo.commit({"packages/app/package.json": manifest, "packages/app/build.js": build})
    verdict, suite = verify(shop, NPM_FIX | NPM_TEST)
    assert verdict == "rejected"
    assert "the tests of packages/app" in suite["message"]


@pytest.mark.slow
def test_a_dependant_that_cannot_be_set_up_stops_nothing(tmp_path):
    files = PYTHON | {"app/requirements.txt": "-e ../core\n-e ../missing\n"}
    lab = open_lab(Repo(tmp_path, files).path, changed=list(PYTHON_FIX))
    run = lab.test(lab.base.id)
    assert (run.problem, len(run.having(Outcome.PASSED))) == (None, 1)
    [line] = packages_not_run(run).values()
    assert "Set-up failed" in line
    assert lab.pool.environment().is_incomplete


@pytest.mark.slow
def test_an_agent_hears_of_the_dependant_and_may_mend_it_too(shop):
    shop.repo.commit(
        {
            "packages/app/index.js": "exports.pages = (n) => require('@shop/core').half(n);\n",
            "packages/app/test/a.test.js": node_test("whole", "..", "it.pages(5), 2"),
        }
    )
    both = NPM_FIX | {"packages/app/index.js": "exports.pages = (n) => Math.floor(require('@shop/core').half(n));\n"}
    agent = shop.agent(reproduce=[{"files": NPM_TEST}], repair=[{"files": NPM_FIX}, {"files": both}])
    done = shop.run("fix", "half(3) in packages/core/index.js should be 1.5", *agent, "--json")
    assert done.code == 0, done.out
    assert "packages/app/test/a.test.js > whole" in json.dumps(shop.tasks("repair")[1])
