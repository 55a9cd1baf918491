"""What autofix reads from a project without running it: scripts, roles and versions."""

import json

import pytest

from autofix.contracts.roles import Role
from autofix.ecosystems.node.project import NodeProject
from autofix.ecosystems.node.toolchain import locked_node_ranges, users_node
from autofix.ecosystems.node.versions import oldest_version
from tests.ecosystems.node.specimens import NODE_TEST, manifest
from tests.ecosystems.node.test_project import lab_of

A_TEST = f"{NODE_TEST.imports}\ntest('a', () => {{}});"


@pytest.mark.parametrize(
    ("script", "others", "command"),
    [
        ("pnpm run /^test:/", {"test:lint": "eslint .", "test:a": "c8 pnpm unit", "unit": "uvu test"}, "uvu test"),
        ("concurrently -n a,b 'npm:lint' 'npm:unit:*'", {"lint": "xo", "unit:a": "ava"}, "ava"),
        ("node --expose-gc $(yarn bin jest)", {}, "node --expose-gc node_modules/.bin/jest"),
        ("yarn run -T mocha -R dot", {}, "mocha -R dot"),
        ("bun run unit", {"unit": "bun test src"}, "bun test src"),
        ("bnt --coverage 100 && node test/versions.js", {}, "node --test '**/*.test.js' && node test/versions.js"),
        ("pnpm run /^test:/", {"test:coverage": "pnpm bnt --coverage 100"}, "node --test '**/*.test.js'"),
        ("node tools/all.js", {}, "node --test '**/*.test.js'"),
    ],
)
def test_scripts_are_followed_to_the_runner(tmp_path, script, others, command):
    files = {"a.test.js": A_TEST, "tools/all.js": "spawnSync('node', ['--test']);", "test/versions.js": ""}
    lab = lab_of(tmp_path, {"package.json": manifest(script, scripts=others), **files})
    assert lab.project.describe()["command"] == command


def test_members_run_the_script_that_the_top_hands_out(tmp_path):
    files = {
        "package.json": manifest("turbo run test:node", workspaces=["packages/*"]),
        "packages/a/package.json": manifest("vitest --browser", scripts={"test:node": "mocha"}),
    }
    assert lab_of(tmp_path, files).project.describe()["command"] == "mocha"


def test_what_is_collected_and_imported_outweighs_a_name(tmp_path):
    config = {"test": {"include": ["checks/*.{js,ts}", "src/*.js"], "coverage": {"include": ["lib/*"]}}}
    files = {
        "package.json": manifest("vitest", main="src/index.js"),
        "vitest.config.js": f"export default {json.dumps(config)};",
        "src/index.js": "export * from './spec/rules.js'; export * from './test-utils';",
        "src/spec/rules.js": "",
        "src/test-utils.js": "",
        "test/test-utils.js": "",
        **{f"test/valid/{name}/case.js": "export const input = 1;" for name in "abc"},
        **{f"test/unit/{name}.js": A_TEST for name in "abc"},
    }
    roles = {
        "checks/new.ts": Role.TEST,
        "lib/new.js": Role.SOURCE,
        "src/index.js": Role.SOURCE,
        "src/spec/rules.js": Role.SOURCE,
        "src/test-utils.js": Role.SOURCE,
        "test/test-utils.js": Role.SUPPORT,
        "test/valid/d/case.js": Role.SUPPORT,
        "test/valid/new.test.js": Role.TEST,
        "test/unit/d.js": Role.TEST,
        "src/new.test-d.ts": Role.TEST,
    }
    project = lab_of(tmp_path, files).project
    assert {path: project.role(path) for path in roles} == roles


@pytest.mark.parametrize(
    ("versions", "oldest"),
    [("^20.19.0 || >=22", (20, 19)), (">= 24.13.0", (24, 13)), ("v22\n", (22, 0)), ("lts/*", (0, 0)), ("<25", (0, 0))],
)
def test_the_oldest_node_in_a_range(versions, oldest):
    assert oldest_version(versions) == oldest


def test_tests_of_another_kind_are_no_preparation(tmp_path):
    scripts = {"test:e2e": "node drive.js", "test:make": "tsc", "test:unit": "jest", "test:web": "karma start"}
    plan = lab_of(tmp_path, {"package.json": manifest("run-s test:* && mocha", scripts=scripts)}).project.plan
    assert [str(step) for step in plan.preparation] == ["tsc"]
    assert [str(step) for step in plan.left_out] == ["node drive.js", "karma start"]


def test_the_top_builds_and_tests_the_members_that_have_no_script_for_it(tmp_path):
    build = "rimraf out && pack --cwd packages/core && pack --cwd packages/site && npm run tidy:site"
    scripts = {"build": build, "tidy:site": "node tidy.js"}
    files = {
        "package.json": manifest("vitest", scripts=scripts, workspaces=["packages/*"]),
        "packages/core/package.json": json.dumps(
            {"name": "core", "main": "dist/a.js", "devDependencies": {"vitest": "3"}}
        ),
        "packages/site/package.json": json.dumps({"name": "site", "dependencies": {"core": "*"}}),
    }
    lab = lab_of(tmp_path, files)
    assert lab.project.describe()["before tests"] == "rimraf out && pack --cwd packages/core"
    assert lab.project.plan.builds_can_wait
    assert NodeProject.detect(lab.base, "packages/core", lab.settings) is None


@pytest.mark.parametrize(
    ("engine", "version"), [(">=8", "10"), (">=11.2", "11"), ("^9.1.0", "9"), ("9.15.0", "9.15.0")]
)
def test_pnpm_is_of_a_version_that_engines_allows(tmp_path, engine, version):
    files = {"package.json": manifest("jest", engines={"pnpm": engine}), "pnpm-lock.yaml": "lockfileVersion: '9.0'"}
    assert lab_of(tmp_path, files).project.manager.version == version


def test_a_newer_node_comes_from_the_users_version_manager(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    programs = [tmp_path / f".nvm/versions/node/v{version}/bin/node" for version in ("22.9.0", "22.18.1", "24.0.0")]
    for program in programs:
        program.parent.mkdir(parents=True)
        program.touch()
    assert [users_node(needed) for needed in ((22, 12), (23, 0), (25, 0))] == [*programs[1:], None]


def test_a_double_star_takes_in_the_folder_itself(tmp_path):
    files = {f"{folder}/package.json": "{}" for folder in ("docs", "docs/demo", "docs/test", "other")}
    files["package.json"] = manifest("jest", workspaces=["docs/**", "!**/test/**"])
    assert sorted(it.folder for it in lab_of(tmp_path, files).project.package.members) == ["docs", "docs/demo"]


@pytest.mark.parametrize(("name", "build"), [("..", None), ("../..", "tsup"), ("../../dist/a.js", "tsup")])
def test_a_build_runs_only_for_tests_that_import_its_files(tmp_path, name, build):
    files = {"src/index.ts": "", "src/__tests__/a.test.ts": f"import a from '{name}';"}
    files["package.json"] = manifest("jest", scripts={"build": "tsup"}, main="dist/a.js")
    assert lab_of(tmp_path, files).project.describe().get("before tests") == build


@pytest.mark.parametrize(("imported", "has_own_run"), [("../../vitest.config.js", False), ("../../base.config", True)])
def test_a_member_that_inherits_the_list_of_projects_is_tested_from_the_top(tmp_path, imported, has_own_run):
    files = {
        "package.json": manifest("vitest run", workspaces=["packages/*"]),
        "vitest.config.ts": "export default { test: { projects: ['packages/*'] } };",
        "packages/a/package.json": manifest("vitest run"),
        "packages/a/vitest.config.ts": f"export {{ default }} from '{imported}';",
        "packages/a/a.test.ts": "",
    }
    lab = lab_of(tmp_path, files)
    assert bool(NodeProject.detect(lab.base, "packages/a", lab.settings)) is has_own_run


def test_pnpms_lock_file_tells_which_node_the_tools_need(tmp_path):
    engines = {"jsdom@28.0.0": "'>=24'", "jsdom@26.0.0": "^20.19 || >=22, npm: '>=9'", "eslint@10.0.0": "'>=26'"}
    lock = "".join(f"  {name}:\n    resolution: {{}}\n    engines: {{node: {it}}}\n" for name, it in engines.items())
    files = {"package.json": manifest("jest"), "pnpm-lock.yaml": f"packages:\n{lock}"}
    package = lab_of(tmp_path, files).project.package
    assert locked_node_ranges(package, {"jsdom"}) == ["^20.19 || >=22"]


@pytest.mark.parametrize(("scripts", "command"), [({"test:lib": "jest -i"}, "jest -i"), ({}, "jest")])
def test_a_member_without_a_test_script_is_tested_alone(tmp_path, scripts, command):
    files = {
        "package.json": manifest("nx run-many -t test:lib", {"jest": "30"}, workspaces=["packages/*"]),
        "packages/a/package.json": json.dumps({"scripts": scripts}),
        "packages/a/jest.config.ts": "",
    }
    lab = lab_of(tmp_path, files)
    assert NodeProject.detect(lab.base, "packages/a", lab.settings).describe()["command"] == command


@pytest.mark.parametrize(
    ("path", "code", "can_wait"),
    [
        ("test/a.js", "require('..');", True),
        ("test/a.js", "title('lib');", True),
        ("test/a.js", "spawn('../dist/a.js');", False),
        ("test/a.js", "join(__dirname, '..');", True),
        ("example/a.test.js", "import a from 'lib';", True),
    ],
)
def test_a_build_that_the_tests_may_not_need_waits_for_one_that_fails_to_load(tmp_path, path, code, can_wait):
    files = {"package.json": manifest("jest", scripts={"build": "tsup"}, name="lib", main="dist/a.js"), path: code}
    plan = lab_of(tmp_path, files | {"example/package.json": '{"name": "example"}'}).project.plan
    assert (len(plan.builds), plan.builds_can_wait) == (1, can_wait)


def test_the_tops_runner_can_build_a_member_that_its_tests_import_by_name(tmp_path):
    files = {
        "package.json": manifest("vitest", workspaces=["packages/*"]),
        "packages/a/package.json": json.dumps({"name": "a", "main": "esm/a.js", "scripts": {"build": "rollup -c"}}),
        "packages/a/test/a.test.js": "import a from 'a';",
    }
    plan = lab_of(tmp_path, files).project.plan
    assert ([str(step) for step in plan.builds], plan.builds_can_wait) == (["rollup -c"], True)


@pytest.mark.parametrize(
    ("script", "files"),
    [
        ("nyc --require ts-node/register npm run unit", {".nycrc": '{"require": ["other"]}'}),
        ("nyc mocha", {".nycrc.yml": "require: ts-node/register"}),
        ("nyc mocha", {"package.json": manifest("nyc mocha", nyc={"require": ["ts-node/register"]})}),
    ],
)
def test_what_nyc_preloads_is_loaded_without_it(tmp_path, script, files):
    lab = lab_of(tmp_path, {"package.json": manifest(script, scripts={"unit": "mocha"}), **files})
    [call] = lab.project.plan.invocations
    assert (call.step.argv, call.step.env) == (("mocha",), {"NODE_OPTIONS": "--require=ts-node/register"})


def test_a_package_with_a_program_is_built_before_its_tests(tmp_path):
    package = manifest("jest", scripts={"build": "tsup"}, main="dist/a.js", bin="dist/cli.js")
    assert not lab_of(tmp_path, {"package.json": package, "test/a.js": "require('..');"}).project.plan.builds_can_wait


@pytest.mark.parametrize(("in_ci", "command"), [("yarn lint", "ava all"), ("yarn test:core", "ava core")])
def test_without_a_usual_test_script_another_is_taken(tmp_path, in_ci, command):
    scripts = {"test:watch": "ava -w", "test:core": "ava core", "test:all": "ava all"}
    files = {"package.json": json.dumps({"scripts": scripts}), ".github/workflows/ci.yml": f"- run: {in_ci}"}
    assert lab_of(tmp_path, files).project.describe()["command"] == command


def test_an_entry_point_is_built_also_at_the_top_or_beside_a_placeholder(tmp_path):
    package = manifest("mocha", scripts={"build": "tsc"}, main="./index.js", module="esm/index.js", bin="bin/a.js")
    files = {"package.json": package, "esm/package.json": "{}", "bin/a.js": "", "test/a.js": "import '../esm/a.js';"}
    project = lab_of(tmp_path, files).project
    assert project.package.build_outputs == ["esm", "index.js"]
    assert project.describe()["before tests"] == "tsc"
