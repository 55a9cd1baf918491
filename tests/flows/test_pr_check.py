"""The scripts are those of action.yml and of the manual. The runners' variables and GitHub's API are stand-ins."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from autofix.contracts.gates import Verdict
from autofix.forges.github import GitHubActions
from autofix.forges.gitlab import GitLabCi
from tests.support.forges.server import Reply, Server
from tests.support.jobs import FIXED, ISSUE, NEW_TEST
from tests.support.repos import write
from tests.support.tools import need

ROOT = Path(__file__).parents[2]
ACTION = (ROOT / "action.yml").read_text()
WORKFLOW, GITLAB = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/pull-request-check.md").read_text(), re.DOTALL)


def bash(script, **variables):
    path = os.pathsep.join([variables.pop("PATH", os.environ["PATH"]), str(need("od").parent)])
    argv = ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script]
    return subprocess.run(argv, env=os.environ | variables | {"PATH": path}, capture_output=True, text=True)


def step(name):
    return next(each["run"] for each in YAML().load(ACTION)["runs"]["steps"] if each.get("id") == name)


def shallow_trial_merge(repo, origin, change):
    """As CI leaves it: one commit, the merge of the change into a branch that has moved on."""
    base = repo.git("rev-parse", "HEAD")
    repo.git("switch", "--create", "fix")
    head = repo.commit(change)
    repo.git("switch", "main")
    repo.commit({}, "Move on")
    repo.git("switch", "--detach")
    repo.git("merge", "--no-edit", "fix")
    repo.git("update-ref", "refs/pull/1/merge", "HEAD")
    shutil.move(repo.path / ".git", origin)
    repo.git("init", "--quiet")
    repo.git("remote", "add", "origin", origin.as_uri())
    repo.git("fetch", "--depth=1", "origin", "refs/pull/1/merge")
    repo.git("checkout", "--force", "FETCH_HEAD")
    return base, head


def github(folder, api, head):
    pull = {"title": "Fix <img src=x> for @everyone", "body": None, "base": {"ref": "main"}, "head": {"sha": head}}
    (folder / "event.json").write_text(json.dumps({"pull_request": pull}))
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_EVENT_NAME": "pull_request",
        "GITHUB_EVENT_PATH": str(folder / "event.json"),
        "GITHUB_STEP_SUMMARY": str(folder / "summary"),
        "GITHUB_OUTPUT": str(folder / "outputs"),
        "GITHUB_SERVER_URL": api.url,
        "GITHUB_API_URL": f"{api.url}/api/v3",
        "GITHUB_REPOSITORY": "team/stats",
        "GITHUB_TOKEN": "workflow-token",
    }


@pytest.mark.slow
def test_the_action_passes_a_change_that_needs_review_even_from_a_fork(user, tmp_path):
    base, head = shallow_trial_merge(user.repo, tmp_path / "origin.git", {"stats.py": FIXED})
    (tmp_path / "autofix").symlink_to(sys.prefix)
    with Server(lambda _: Reply({"message": "Resource not accessible by integration"}, 403)) as api:
        inputs = {"SOURCE": ".", "PACKAGES": "\n", "SANDBOX": "auto", "RUNNER_TEMP": str(tmp_path)}
        variables = github(tmp_path, api, head) | inputs
        done = bash(step("verify"), **variables)
        refused = bash(step("verify"), **variables | {"GITHUB_EVENT_NAME": "pull_request_target"})

    assert done.returncode == 0, done.stdout
    assert re.fullmatch(r"::stop-commands::(\w{32})\n.*as from a fork.*::\1::\n::warning .*", done.stdout, re.DOTALL)
    outputs = dict(line.split("=", 1) for line in (tmp_path / "outputs").read_text().splitlines())
    proof = json.loads(Path(outputs["proof"]).read_text())["predicate"]
    assert (outputs["verdict"], proof["base"], proof["commit"]) == ("needs_review", base, head)
    assert "<title>Needs review" in Path(outputs["report"]).read_text()
    summary = (tmp_path / "summary").read_text()
    assert "- **red**: Please review: the change has no test" in summary
    assert ("<img" in summary, "@everyone" in summary) == (False, False)
    [(request, _)] = api.exchanges
    assert (request.body["conclusion"], request.body["output"]["summary"]) == ("neutral", summary)
    assert (refused.returncode, "Run this check on pull_request" in refused.stdout) == (2, True)


@pytest.mark.slow
def test_the_gitlab_job_proves_a_fix(user, tmp_path):
    change = {"stats.py": FIXED, "tests/test_empty.py": NEW_TEST}
    base, head = shallow_trial_merge(user.repo, tmp_path / "origin.git", change)
    job = YAML().load(GITLAB)["autofix"]
    request = {"DIFF_BASE_SHA": base, "SOURCE_BRANCH_SHA": head, "TITLE": "Fix mean()", "DESCRIPTION": ISSUE}

    done = bash(
        "\n".join(job["script"]),
        GITLAB_CI="true",
        CI_COMMIT_SHA=user.repo.git("rev-parse", "HEAD"),
        **{f"CI_MERGE_REQUEST_{name}": value for name, value in request.items()},
    )

    assert done.returncode == 0, done.stdout + done.stderr
    kept = user.repo.path / job["artifacts"]["paths"][0]
    assert json.loads((kept / "proof.json").read_text())["predicate"]["commit"] == head
    assert re.match(r"## Tested: Fix mean\(\).*ZeroDivisionError", (kept / "summary.md").read_text(), re.DOTALL)
    assert job["allow_failure"]["exit_codes"] == Verdict.NEEDS_REVIEW.exit_code


def jobs_in_pipeline(settings, **variables):
    """Follow GitLab's ci/yaml/workflow.md and ci/jobs/job_rules.md, for rules that join their terms with `&&`."""

    def holds(term):
        name, operator, value = re.fullmatch(r"\$(\w+)(?: (==|=~) .(.*).)?", term).groups()
        given = variables.get(name, "")
        return re.search(value, given) if operator == "=~" else given == value if operator else given

    def allows(rules):
        matching = (rule for rule in rules if "if" not in rule or all(map(holds, rule["if"].split(" && "))))
        return next(matching, {"when": "never"}).get("when") != "never"

    jobs = dict(settings)
    workflow = jobs.pop("workflow", None)
    if workflow and not allows(workflow["rules"]):
        return set()
    by_default = workflow or variables["CI_PIPELINE_SOURCE"] != "merge_request_event"
    return {name for name, job in jobs.items() if (allows(job["rules"]) if "rules" in job else by_default)}


def test_the_gitlab_snippet_keeps_the_projects_jobs_in_the_pipeline_that_decides():
    """By GitLab's auto_merge.md, only the merge request's pipeline can block a merge once there is one."""
    settings = {"unit": {"script": "make test"}, **YAML().load(GITLAB)}
    request, push = ({"CI_PIPELINE_SOURCE": source} for source in ("merge_request_event", "push"))

    assert jobs_in_pipeline(settings, **request, CI_MERGE_REQUEST_LABELS="ui,bug") == {"unit", "autofix"}
    assert jobs_in_pipeline(settings, **request, CI_MERGE_REQUEST_LABELS="debug") == {"unit"}
    assert jobs_in_pipeline(settings, **push, CI_COMMIT_BRANCH="fix", CI_OPEN_MERGE_REQUESTS="a/b!1") == set()
    assert jobs_in_pipeline(settings, **push, CI_COMMIT_BRANCH="main") == {"unit"}
    assert jobs_in_pipeline(settings, **push, CI_COMMIT_TAG="v1") == {"unit"}


def test_the_gitlab_snippet_needs_no_variable_that_a_fork_lacks():
    job = YAML().load(GITLAB)["autofix"]
    used = set(re.findall(r"\$(\w+)", " ".join(job["before_script"] + job["script"])))
    assert used - {"PATH"} <= set(job.get("variables", ()))


@pytest.mark.parametrize(
    ("reader", "ending"), [("Bearer job-token", "The end."), (None, "The end."), ("nobody", "read the rest.]")]
)
def test_a_long_gitlab_description_is_read_whole_or_marked(monkeypatch, reader, ending):
    """GitLab's predefined_variables.md gives the variables and the limit."""
    whole = "A long story. " * 200 + "The end."

    def answer(request):
        is_allowed = (request.path, request.headers.get("authorization")) == ("/v4/projects/7/merge_requests/3", reader)
        return Reply({"description": whole}) if is_allowed else Reply({"message": "401 Unauthorized"}, 401)

    request = {"DIFF_BASE_SHA": "a", "SOURCE_BRANCH_SHA": "b", "PROJECT_ID": "7", "IID": "3", "TITLE": "Fix"}
    request |= {"DESCRIPTION": whole[:2700], "DESCRIPTION_IS_TRUNCATED": "true"}
    with Server(answer) as api:
        variables = {"CI_SERVER_URL": api.url, "CI_API_V4_URL": f"{api.url}/v4", "CI_JOB_TOKEN": "job-token"}
        for name, value in (variables | {f"CI_MERGE_REQUEST_{key}": text for key, text in request.items()}).items():
            monkeypatch.setenv(name, value)
        text = GitLabCi().pull().description

    assert (text.startswith(f"Fix\n\n{whole[:2700]}"), text.endswith(ending)) == (True, True)


def test_only_needs_review_is_neutral(tmp_path, monkeypatch):
    with Server(lambda _: Reply({}, 201)) as api:
        for name, value in github(tmp_path, api, "a" * 40).items():
            monkeypatch.setenv(name, value)
        for verdict in ("proven", "tested", "needs_review", "rejected", "inconclusive"):
            GitHubActions().announce(Verdict(verdict), "A summary", {})
    requests = [request for request, _ in api.exchanges]
    conclusions = [request.body["conclusion"] for request in requests]
    assert conclusions == ["success", "success", "neutral", "failure", "failure"]
    assert {(request.path, request.body["head_sha"], request.headers["authorization"]) for request in requests} == {
        ("/api/v3/repos/team/stats/check-runs", "a" * 40, "Bearer workflow-token")
    }


@pytest.mark.parametrize("sudo_exit", [0, 1])
def test_the_sandbox_step_allows_user_namespaces_or_says_that_it_could_not(tmp_path, sudo_exit):
    write(tmp_path, {"sudo": f'#!/bin/sh\necho "sudo $*"\nexit {sudo_exit}\n'})
    (tmp_path / "sudo").chmod(0o755)
    done = bash(step("sandbox"), PATH=f"{tmp_path}{os.pathsep}{os.environ['PATH']}")
    assert (done.returncode, "::notice" in done.stdout) == (0, bool(sudo_exit))
    assert "apparmor_restrict_unprivileged_userns=0" in done.stdout


@pytest.mark.slow
def test_a_python_that_was_built_for_another_folder_starts_without_variables(tmp_path):
    """As in actions/setup-python#871: the path to its library is that of GitHub's own runners."""
    real, library = Path(sys.executable).resolve(), Path(sys.base_prefix, "lib")
    if bytes(library) + b"\0" not in real.read_bytes() or not any(library.glob("libpython*.so*")):
        pytest.skip("needs a Python that is built with --enable-shared")
    python = tmp_path / "tool-cache/bin/python"
    python.parent.mkdir(parents=True)
    python.write_bytes(real.read_bytes().replace(bytes(library), b"/" + b"x" * (len(bytes(library)) - 1)))
    python.chmod(0o755)
    (tmp_path / "tool-cache/lib").symlink_to(library)
    (outputs := tmp_path / "outputs").touch()
    path = os.pathsep.join([os.environ["PATH"], str(need("ldd").parent)])
    runner = {"RUNNER_TEMP": str(tmp_path), "GITHUB_OUTPUT": str(outputs), "PATH": path}

    assert (bash(step("relocate"), PYTHON=str(real), **runner).returncode, outputs.read_text()) == (0, "")
    done = bash(step("relocate"), PYTHON=str(python), **runner)

    assert done.returncode == 0, done.stderr
    argv = [outputs.read_text().strip().removeprefix("python="), "-c", "print(open('/proc/self/maps').read())"]
    assert f"{library.resolve()}/libpython" in subprocess.check_output(argv, env={}, text=True)


def lint(folder, action):
    """actionlint reads an action's metadata but not its steps, so those are also given to it as a workflow's."""
    parsed = YAML(typ="safe").load(action)
    workflows = folder / ".github/workflows"
    example = WORKFLOW.replace("OWNER/autofix@COMMIT", "./")
    write(folder, {"action.yml": action, ".git/HEAD": "", ".github/workflows/example.yml": example})
    job = {
        "runs-on": "ubuntu-24.04",
        "outputs": {name: output["value"] for name, output in parsed["outputs"].items()},
        "steps": parsed["runs"]["steps"],
    }
    call = {"inputs": {name: {"type": "string"} for name in parsed["inputs"]}}
    YAML().dump({"on": {"workflow_call": call}, "jobs": {"action": job}}, workflows / "steps.yml")
    argv = [need("actionlint"), f"-shellcheck={need('shellcheck')}"]
    return subprocess.run(argv, cwd=folder, capture_output=True, text=True)


def test_actionlint_accepts_the_action_and_would_see_a_fault(tmp_path):
    done = lint(tmp_path, ACTION)
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "")
    faulty = ACTION.replace("inputs.path", "inputs.folder").replace('"$SOURCE"', "$SOURCE").replace("green", "lime")
    assert all(fault in lint(tmp_path, faulty).stdout for fault in ('"folder"', "SC2206", '"lime"'))
