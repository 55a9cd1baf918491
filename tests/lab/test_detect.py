import pytest

from autofix.config.settings import ProjectChoice, Settings
from autofix.contracts.errors import InputError
from autofix.lab.detect import covering, find_project
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

GO = "module example.com/billing\n"
CRATE = '[package]\nname = "{}"\n'
MONOREPO = {
    "services/api/go.mod": GO,
    "services/api/invoice.go": "",
    "services/api/testdata/crate/Cargo.toml": CRATE.format("fixture"),
    "engine/Cargo.toml": '[workspace]\nmembers = ["crates/*"]\n',
    "engine/crates/lexer/Cargo.toml": CRATE.format("lexer"),
    "engine/crates/lexer/src/token.rs": "",
    "engine/crates/parser/Cargo.toml": CRATE.format("parser"),
    "examples/demo/go.mod": GO,
}
API, ENGINE = ("services/api", "go"), ("engine", "rust")


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return open_lab(Repo(tmp_path_factory.mktemp("repo"), MONOREPO).path, changed=["services/api/invoice.go"])


def found(tree, changed=(), issue="", **choice):
    project = find_project(tree, Settings(project=ProjectChoice(**choice)), changed, issue)
    return project.root, project.name


@pytest.mark.parametrize(
    ("changed", "project"),
    [
        (["services/api/new/thing.go", "CHANGELOG.md", "docs/conf.py", "Makefile", "engine/README.md"], API),
        (["services/api/invoice.go", "services/api/testdata/crate/src/lib.rs"], API),
        (["engine/crates/lexer/src/token.rs", "engine/crates/parser/tests/parse.rs"], ENGINE),
    ],
)
def test_the_changed_files_name_the_project(lab, changed, project):
    assert found(lab.base, changed) == project


@pytest.mark.parametrize(
    ("issue", "project"),
    [
        ("panic at /home/me/work/services/api/invoice.go:12", API),
        ("The bug is in src\\token.rs.", ENGINE),
        ("example.com/billing rounds down", API),
        ("Engine: wrong precedence", ENGINE),
    ],
)
def test_the_issue_names_the_project(lab, issue, project):
    assert found(lab.base, issue=issue) == project


@pytest.mark.parametrize("issue", ["It is slow", "The api and the engine disagree"])
def test_doubt_lists_the_choices(lab, issue):
    with pytest.raises(InputError, match=r"projects:\n  engine \(rust\)\n  services/api \(go\)\nMention"):
        found(lab.base, issue=issue)


def test_the_only_project_needs_no_hint(lab):
    assert found(lab.tree(tree_with(lab, {path: None for path in MONOREPO if path.startswith("engine")}))) == API


@pytest.mark.parametrize("choice", [{}, {"root": "engine"}, {"framework": "rust"}])
def test_a_change_to_two_projects_has_both_tested(lab, choice):
    changed = ["services/api/invoice.go", "engine/crates/lexer/src/token.rs"]
    project = find_project(lab.base, Settings(project=ProjectChoice(**choice)), changed)
    assert {(member.root, member.name) for member in project.changed} == {API, ENGINE}


def test_a_change_that_strays_from_its_project_widens_it(lab):
    assert covering(lab.project, lab.base, lab.settings, ["services/api/invoice.go", "README.md"]) is lab.project
    wider = covering(lab.project, lab.base, lab.settings, ["engine/Cargo.toml"])
    assert [member.root for member in wider.changed] == ["services/api", "engine"]


def test_the_language_decides_between_projects_in_one_folder(lab):
    both = lab.tree(tree_with(lab, {"go.mod": GO, "Cargo.toml": CRATE.format("top")}))
    assert found(both, ["table.json", "src/lib.rs"]) == (".", "rust")
    assert found(both, ["table.json", "main.go"]) == (".", "go")
    assert found(both, ["src/lib.rs", "main.go"], framework="go") == (".", "go")


def test_an_example_that_changes_along_with_its_library_is_only_a_dependant(tmp_path):
    package = '{"scripts": {"test": "jest"}}'
    files = {"package.json": package, "a.test.js": "", "example/package.json": package, "example/app.test.js": ""}
    project = open_lab(Repo(tmp_path, files).path, changed=["example/app.js", "a.js", "a.test.js"]).project
    assert ([it.root for it in project.changed], list(project.dependants)) == (["."], ["example/package.json"])


def test_the_top_that_runs_a_members_tests_is_the_subject_of_an_example(tmp_path):
    files = {
        "package.json": '{"workspaces": ["lib", "example"], "scripts": {"test": "jest lib"}}',
        "lib/package.json": '{"name": "lib"}',
        "example/package.json": '{"scripts": {"test": "jest"}, "dependencies": {"lib": "*"}}',
        "example/app.test.js": "",
    }
    project = open_lab(Repo(tmp_path, files).path, changed=["example/app.js", "lib/a.js", "lib/a.test.js"]).project
    assert [it.root for it in project.changed] == ["."]
