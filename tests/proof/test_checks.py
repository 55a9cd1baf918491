"""The `checks` gate, with real scripts as the project's checks."""

import json

import pytest

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import CheckReport, Finding
from autofix.ecosystems.precommit import CONFIG
from autofix.proof.case import Case
from autofix.proof.gates import checks
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

FINDS_BAD = "! grep -Hn BAD \"$@\" | sed 's/:BAD/: bad word/' | grep ."
HOOKS = {
    "missing": "no-such-linter",
    "crashes": "sh -c 'echo \"Error: no settings\"; exit 2'",
    "words": "env sh words",
    "chain": "sh -c 'sh words src/*; test $? = 0 && ./never-reached'",
    "fragile": "env sh fragile",
    "silent": "env sh silent",
    "tidy": "sh -c 'echo fine > $0'",
}


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    """Each hook takes the files whose suffix is its id."""
    need("npm")
    hooks = [{"id": id, "entry": entry, "language": "system", "files": rf"\.{id}$"} for id, entry in HOOKS.items()]
    remote = {"repo": "https://example.com/hooks", "rev": "v1", "hooks": [{"id": "remote", "files": r"\.remote$"}]}
    files = {
        "package.json": '{"scripts": {"test": "node --test"}}',
        CONFIG: json.dumps({"repos": [{"repo": "local", "hooks": hooks}, remote]}),
        "words": FINDS_BAD,
        "fragile": "exit 0",
        "silent": '! grep -q BAD "$@"',
        **{f"src/old.{id}": "fine\n" for id in HOOKS},
        "src/old.words": "BAD\n",
        "lax/old.words": "BAD\n" * 5,
        "wild/old.words": "BAD\n" * 25 + "BAD luck\n",
    }
    return open_lab(Repo(tmp_path_factory.mktemp("checked"), files).path)


def judged(lab, change):
    return checks.judge(Case(lab, tree_with(lab, change)))


def test_a_finding_that_its_file_is_full_of_is_named_and_fails_nothing(lab):
    lax, strict = judged(lab, {"lax/old.words": "BAD\n" * 6}), judged(lab, {"src/old.words": "BAD\n" * 2})

    assert (lax.status, strict.status) == (GateStatus.PASSED, GateStatus.FAILED)
    assert "lax/old.words:6" in lax.evidence.not_checked[0]


def test_a_rule_that_other_checked_files_are_full_of_fails_nothing(lab):
    both = judged(lab, {"lax/old.words": "BAD\n" * 5 + "fine\n", "src/old.words": "BAD\n" * 2})
    assert both.status is GateStatus.PASSED
    assert "src/old.words:2" in both.evidence.not_checked[0]


def test_a_check_that_the_base_is_far_from_passing_fails_only_for_a_new_kind_of_finding(lab):
    known, novel = (judged(lab, {"wild/old.words": "BAD\n" * 25 + f"BAD luck\nBAD {it}\n"}) for it in ("luck", "idea"))
    assert (known.status, novel.status) == (GateStatus.PASSED, GateStatus.FAILED)


def test_only_an_agent_is_failed_for_formatting(lab):
    tree = tree_with(lab, {"src/old.tidy": "not tidy\n"})
    persons, agents = (checks.judge(Case(lab, tree, gives_feedback=it)) for it in (False, True))
    assert (persons.status, persons.reason_code) == (GateStatus.SKIPPED, "not_formatted")
    assert persons.message == "The formatting needs mending in src/old.tidy"
    assert agents.status is GateStatus.FAILED


@pytest.mark.parametrize(
    ("rule", "fails"), [("W292", False), ("prettier/prettier", False), ("W605", True), ("F401", True)]
)
def test_a_linters_rule_on_layout_counts_as_formatting(lab, monkeypatch, rule, fails):
    tree = tree_with(lab, {"src/old.words": "BAD\nfine\n"})
    real = lab.check(tree, ["src/old.words"])
    report = CheckReport(name="lint", findings=(Finding(code=rule, message="no", file="src/old.words", line=2),))
    reports = {tree: (report,), lab.base.id: (CheckReport(name="lint"),)}
    monkeypatch.setattr(lab, "check", lambda it, *_, **__: real.model_copy(update={"reports": reports[it]}))
    assert (checks.judge(Case(lab, tree)).status is GateStatus.FAILED) == fails


def test_other_files_do_not_excuse_an_agent(lab):
    tree = tree_with(lab, {"lax/old.words": "BAD\n" * 5 + "fine\n", "src/old.words": "BAD\n" * 2})
    assert checks.judge(Case(lab, tree, gives_feedback=True)).status is GateStatus.FAILED


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("src/old.missing", "no-such-linter"),
        ("src/new.missing", "no-such-linter"),
        ("src/old.crashes", "Error: no settings"),
        ("src/new.crashes", "Error: no settings"),
        ("src/old.chain", "later commands"),
        ("src/new.chain", "later commands"),
        ("src/new.remote", "does not clone"),
    ],
)
def test_a_check_that_did_not_run_neither_passes_nor_fails(lab, path, why):
    judgement = judged(lab, {path: "changed\n"})
    assert judgement.status is GateStatus.SKIPPED
    [sentence] = judgement.evidence.not_checked
    assert f"`pre-commit {path.partition('.')[2]}`" in sentence
    assert why in sentence


def test_only_the_checks_that_ran_are_said_to_pass(lab):
    judgement = judged(lab, {"src/old.words": "moved\nBAD\n", "src/old.crashes": "changed\n"})
    assert judgement.status is GateStatus.PASSED
    assert judgement.message == "Nothing new from pre-commit words; not checked: pre-commit crashes"


@pytest.mark.parametrize("path", ["src/old.words", "src/new.words", "src/old.chain", "src/old.silent", "new.silent"])
def test_a_new_finding_fails(lab, path):
    assert judged(lab, {path: "BAD\nBAD\n"}).status is GateStatus.FAILED


def test_a_check_that_only_the_change_keeps_from_starting_asks_for_review(lab):
    judgement = judged(lab, {"src/old.fragile": "changed\n", "fragile": "no-such-linter"})
    assert (judgement.status, judgement.reason_code) == (GateStatus.REVIEW, "check_broken")


def test_node_scripts_get_the_managers_variables_and_what_is_left_out_is_named(tmp_path):
    need("npm")
    scripts = {
        "test": "node --test",
        "posttest": "npm audit && upload-results",
        "lint": "echo linting && node lint.js",
        "postlint": "node crash.js",
        "lint:css": "stylelint .",
        "lint:fix": "eslint --fix .",
        "build": 'test "$npm_package_version" = 1.2.3 && ls *.js | xargs -n1 node --check',
    }
    files = {
        "package.json": json.dumps({"name": "shop", "version": "1.2.3", "scripts": scripts}),
        "lint.js": """
            const { npm_package_name, npm_lifecycle_event, npm_config_local_prefix } = process.env;
            const seen = [npm_package_name, npm_lifecycle_event, npm_config_local_prefix];
            require('assert').deepEqual(seen, ['shop', 'lint', process.cwd()]);
        """,
        "crash.js": "require('not-installed');",
    }
    lab = open_lab(Repo(tmp_path, files).path)
    judgement = judged(lab, {"index.js": "exports.one = 1;\n"})
    assert judgement.message.startswith("Nothing new from node lint.js, script build; not checked: ")
    named = [sentence.split("`")[1] for sentence in judgement.evidence.not_checked]
    assert named == ["node crash.js", "npm audit", "upload-results", "script lint:css"]
    assert "Cannot find module" in judgement.evidence.not_checked[0]
    assert judgement.evidence.runs[0].rewritten == ()
    assert judged(lab, {"index.js": "exports.one = ;\n"}).status is GateStatus.FAILED


@pytest.mark.slow
@pytest.mark.parametrize("manager", ["pnpm@10.15.0", "yarn@1.22.22", "yarn@4.9.2"])
def test_the_variables_are_those_of_the_projects_own_manager(tmp_path, manager):
    need("npm")
    lint = f'test "$npm_package_name" = shop && echo "$npm_config_user_agent" | grep ^{manager.replace("@", "/")}'
    scripts = {"test": "node --test", "lint": lint}
    manifest = {"name": "shop", "packageManager": manager, "scripts": scripts, "dependencies": {"ms": "2.1.3"}}
    lab = open_lab(Repo(tmp_path, {"package.json": json.dumps(manifest)}).path)
    assert judged(lab, {"index.js": "\n"}).message == "Nothing new from script lint"


@pytest.mark.slow
def test_a_plug_n_play_project_finds_only_what_it_declares(tmp_path):
    need("npm")
    scripts = {"test": "node --test", "lint": "node index.js"}
    manifest = {"packageManager": "yarn@4.9.2", "scripts": scripts, "dependencies": {"debug": "4.3.4"}}
    lab = open_lab(Repo(tmp_path, {"package.json": json.dumps(manifest), "index.js": ""}).path)

    found = [judged(lab, {"index.js": f"require('{name}');"}).status for name in ("debug", "ms")]

    assert (found[0], found[1] is GateStatus.PASSED) == (GateStatus.PASSED, False)


@pytest.mark.slow
def test_a_member_without_type_settings_is_checked_by_the_top_of_its_workspace(tmp_path):
    need("npm")
    top = {"workspaces": ["a"], "scripts": {"typecheck": "tsc --noEmit"}, "devDependencies": {"typescript": "5.5.4"}}
    files = {
        "package.json": json.dumps(top),
        "tsconfig.json": "{}",
        "a/package.json": json.dumps({"name": "a", "scripts": {"test": "node --test"}}),
        "a/index.ts": "export const one: number = 1;",
    }
    lab = open_lab(Repo(tmp_path, files).path, changed=["a/index.ts"])
    judgement = judged(lab, {"a/index.ts": "export const one: number = '1';"})
    assert (judgement.status, "TS2322" in judgement.message) == (GateStatus.FAILED, True)


def test_an_old_finding_stays_old_beside_a_step_of_the_same_name_that_is_left_out(lab, monkeypatch):
    old = CheckReport(name="tsc", findings=(Finding(code="TS1", message="old", file="src/old.words", line=1),))
    reports = (old, CheckReport(name="tsc", left_out="it follows the tests"))
    run = lab.check(lab.base.id, []).model_copy(update={"reports": reports})
    monkeypatch.setattr(lab, "check", lambda *_, **__: run)
    assert judged(lab, {"src/old.chain": "better\n"}).status is GateStatus.PASSED


def test_an_edit_to_the_settings_that_hides_a_finding_asks_for_review(tmp_path):
    need("npm")
    lint = "grep -q off .eslintrc || ! grep -q BAD a.js"
    scripts = {"test": "node --test", "lint": "sh lint.sh", "typecheck": "node -e 0 -- --noEmit"}
    files = {"package.json": json.dumps({"scripts": scripts}), "lint.sh": lint, ".eslintrc": "on", "a.js": ""}
    lab = open_lab(Repo(tmp_path, files).path)
    hidden = judged(lab, {".eslintrc": "off", "a.js": "BAD"})
    assert (hidden.status, hidden.reason_code) == (GateStatus.REVIEW, "check_weakened")
    assert judged(lab, {".eslintrc": "off"}).status is GateStatus.PASSED

    found = judged(lab, {"a.js": "BAD"})
    assert found.status is GateStatus.FAILED
    assert ["--noEmit" in str(run.commands) for run in found.evidence.runs] == [True, False]  # the base is asked less
