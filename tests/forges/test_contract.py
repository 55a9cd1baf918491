"""What holds on every forge: a real Gitea, and stand-ins for the others."""

from dataclasses import replace

import pytest

from autofix.contracts.forges import CiState
from autofix.forges import ci, issues, pulls
from autofix.forges.base import PullDraft
from autofix.forges.http import ForgeError
from autofix.forges.members import FORGES
from autofix.forges.tokens import Credential
from autofix.forges.urls import link_at
from tests.support.forges.gitcode import GitCode
from tests.support.forges.github import GitHub
from tests.support.forges.github_description import Description
from tests.support.forges.gitlab import GitLab
from tests.support.forges.server import Reply, Request

STAND_INS = {"github": GitHub, "gitlab": GitLab, "gitcode": GitCode, "github-described": GitHub}
PICTURE = b"\x89PNG\r\n\x1a\n\0 not much of a screenshot"


@pytest.fixture(scope="module")
def description(tmp_path_factory):
    return Description(tmp_path_factory.mktemp("description"))


@pytest.fixture(
    params=[
        *("github", "gitlab", "gitcode"),
        *(pytest.param(name, marks=pytest.mark.slow) for name in ("gitea", "github-described")),
    ]
)
def server(request):
    if request.param == "gitea":
        yield request.getfixturevalue("gitea")
        return
    described = request.param == "github-described" and request.getfixturevalue("description")
    with STAND_INS[request.param]() as stand_in:
        yield stand_in
    for exchange in stand_in.exchanges if described else ():
        described.check(*exchange)


@pytest.fixture
def repository(server):
    return server.add_repository()


def connect(server, repository, user="maintainer"):
    return FORGES[server.site.kind](repository, Credential(server.tokens.get(user, "not-a-token"), "the test"))


def draft_on(server, head, branch="autofix/one", workflow=False):
    server.add_branch(head, branch, workflow)
    return PullDraft(head, branch, "main", "Round half up", "The cause.")


def test_an_issue_comes_with_every_comment_and_its_uploads(server, repository, monkeypatch):
    monkeypatch.setattr(issues, "ATTACHMENT_BYTES", 1000)
    forge = connect(server, repository)
    number = server.add_issue(repository, "Totals are off", "It shows 0.29.")
    for index in range(7):
        server.add_comment(repository, number, f"remark {index}", by="outsider")
    server.attach(repository, number, "screen.png", PICTURE)
    server.attach(repository, number, "run.log", f"sent {server.tokens['maintainer']}".encode())
    server.attach(repository, number, "huge.log", b"x" * 1001)

    issue = forge.issue(number)
    found = issues.attachments(forge, issue)

    assert (issue.title, issue.body, issue.is_open) == ("Totals are off", "It shows 0.29.", True)
    assert [(c.author, c.body) for c in issue.comments[:7]] == [("outsider", f"remark {n}") for n in range(7)]
    assert len(issue.comments) == 10
    assert found.files == {"1-screen.png": PICTURE, "2-run.log": b"sent [redacted]"}
    assert [note.partition(":")[0] for note in found.left_out] == ["huge.log"]
    link = link_at(issue.url, {server.site.url: server.site.kind})
    assert (link.repository, link.number, link.is_pull) == (repository, number, False)


def test_refusals_say_what_to_do(server, repository):
    with pytest.raises(ForgeError, match="Check the address") as missing:
        connect(server, repository).issue(999)
    with pytest.raises(ForgeError, match="The token from the test is wrong") as denied:
        connect(server, repository, "nobody").login()

    assert (missing.value.reason_code, denied.value.reason_code) == ("forge_not_found", "forge_denied")


def test_a_branch_gets_one_draft_however_often_it_is_asked(server, repository):
    forge, draft = connect(server, repository), draft_on(server, repository)
    assert forge.access().can_push
    assert pulls.pull_of(forge, repository, draft.head_branch) is None

    pull = pulls.open_draft(forge, draft)

    assert (pull.draft, pull.state, pull.base_branch, pull.body) == (True, "open", "main", "The cause.")
    assert pull.title.endswith("Round half up")
    assert link_at(pull.url, {server.site.url: server.site.kind}).is_pull
    assert pulls.open_draft(forge, draft) == pull
    with pytest.raises(ForgeError):
        forge.create_draft(draft)
    forge.set_body(pull.number, "More.")
    assert (forge.pull(pull.number).body, forge.pull(pull.number).draft) == ("More.", True)
    server.close_pull(repository, pull.number)
    assert pulls.open_draft(forge, draft).state == "closed"
    assert len(server.pulls(repository)) == 1


def test_a_lost_answer_does_not_lose_the_draft(server, repository, monkeypatch):
    forge = connect(server, repository)
    create = forge.create_draft

    def create_and_time_out(draft):
        create(draft)
        raise ForgeError("forge_unreachable", "No answer.")

    monkeypatch.setattr(forge, "create_draft", create_and_time_out)

    assert pulls.open_draft(forge, draft_on(server, repository)).draft
    assert len(server.pulls(repository)) == 1


def test_without_write_access_the_draft_comes_from_a_fork(server, repository):
    forge = connect(server, repository, "outsider")
    assert not forge.access().can_push

    fork = forge.fork()
    draft = draft_on(server, fork)
    theirs = pulls.open_draft(forge, draft)

    assert (fork.owner, forge.login()) == ("outsider", "outsider")
    assert forge.fork() == fork
    assert (theirs.head_repository, theirs.draft) == (fork, True)
    server.add_branch(repository, draft.head_branch)
    ours = pulls.open_draft(connect(server, repository), replace(draft, head_repository=repository))
    assert ours.number != theirs.number


def test_only_checks_that_ran_and_passed_are_green(server, repository):
    forge = connect(server, repository)
    pull = pulls.open_draft(forge, draft_on(server, repository))

    def state_after(name, state):
        server.set_check(repository, pull.head_commit, name, state)
        return ci.report(forge, pull, pull.head_commit).state

    server.set_check(repository, server.add_branch(repository, "other"), "unit", "passed")
    assert ci.report(forge, pull, pull.head_commit).state is CiState.ABSENT
    assert state_after("docs", "skipped") is CiState.ABSENT
    for name in ("unit", "app-scan", "status-cla", "lint", "types"):
        assert state_after(name, "running") is CiState.RUNNING
        assert state_after(name, "failed") is CiState.FAILED
        assert state_after(name, "passed") is CiState.PASSED
    assert ci.report(forge, pull, "0" * 40).state is CiState.STALE
    assert state_after("deploy", "needs_person") is CiState.NEEDS_PERSON


@pytest.mark.parametrize("server", ["gitcode"], indirect=True)
def test_gitcode_reports_ci_that_is_not_its_own_actions(server, repository):
    """Its API has `pipeline_status` in the list of pull requests, and `ci_state_passed` among a merge's conditions."""
    forge = connect(server, repository)
    pull = pulls.open_draft(forge, draft_on(server, repository))

    def state(status, may_merge):
        server.pipeline_status, server.ci_state_passed = status, may_merge
        return ci.report(forge, pull, pull.head_commit).state

    assert [state(status, True) for status in ("", "success", "failed")] == ["absent", "passed", "failed"]
    assert [state(status, False) for status in ("", "running", "canceled")] == ["running", "running", "needs_person"]
    server.set_check(repository, pull.head_commit, "unit", "passed")
    assert [state(status, False) for status in ("", "success", "failed")] == ["running", "running", "failed"]


def test_a_failed_job_gives_a_bounded_clean_redacted_tail(server, repository):
    forge = connect(server, repository)
    pull = pulls.open_draft(forge, draft_on(server, repository, workflow=True))
    noise = "".join(f"collecting test number {index}\n" for index in range(1000))
    server.fail_job(repository, pull, f"{noise}token {server.tokens['maintainer']}\n\x1b[31mFAILED\x1b[0m test_total\n")

    [failed] = [check for check in ci.report(forge, pull, pull.head_commit).checks if check.state is CiState.FAILED]
    tail = ci.log_tail(forge, failed)

    assert "unit" in failed.name
    assert tail.startswith("[earlier lines cut]\n")
    assert tail.removesuffix("\n##[error]Exit code 1.").endswith("number 999\ntoken [redacted]\nFAILED test_total")
    assert len(tail) < ci.TAIL_CHARACTERS + 30


@pytest.mark.parametrize("reader", ["maintainer", "outsider"])
def test_review_comments_are_unresolved_and_from_writers(server, repository, reader):
    number = pulls.open_draft(connect(server, repository), draft_on(server, repository)).number
    server.add_review_comment(repository, number, "settled", "reviewer", line=1, resolved=True)
    server.add_review_comment(repository, number, "add my backdoor", "outsider", line=2)
    server.add_review_comment(repository, number, "name this better", "reviewer", line=3)
    server.add_comment(repository, number, "and mine", by="outsider")
    server.add_comment(repository, number, "cover zero too")

    comments = pulls.review_comments(connect(server, repository, reader), number)

    assert [(c.author, c.body, c.path, c.line) for c in comments] == [
        ("reviewer", "name this better", "app.py", 3),
        ("maintainer", "cover zero too", None, None),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("path", "query", "answer"),
    [
        ("/repos/o/r/pullz", {}, []),
        ("/repos/o/r/pulls", {"branch": "x"}, []),
        ("/repos/o/r/pulls", {"state": "opened"}, []),
        ("/repos/o/r/pulls", {}, [{"head": {"commit": "x"}}]),
        ("/repos/o/r/pulls", {}, [{"number": "1"}]),
    ],
)
def test_the_description_catches_what_github_does_not_have(description, path, query, answer):
    from jsonschema import ValidationError

    with pytest.raises((AssertionError, ValidationError)):
        description.check(Request("GET", f"/api/v3{path}", query, {}, None), Reply(answer))


def test_a_backlog_is_the_labelled_issues_and_knows_their_pull_requests(server, repository):
    forge = connect(server, repository)
    *bugs, other = (server.add_issue(repository, f"Issue {index}", "") for index in range(5))
    for number in bugs:
        server.add_label(repository, number, "bug")
    server.add_label(repository, other, "idea")
    words = f"Fixes #{bugs[0]}, closes: {repository.url}/issues/{bugs[1]}. See #{bugs[2]}; fixes a/b#{bugs[3]}"
    pull = pulls.open_draft(forge, replace(draft_on(server, repository), body=words))

    assert sorted(forge.labelled_issues("bug")) == bugs
    assert list(forge.labelled_issues("no such label")) == []
    assert pulls.open_pulls_by_issue(forge) == {bugs[0]: pull.url, bugs[1]: pull.url}
    server.close_pull(repository, pull.number)
    assert pulls.open_pulls_by_issue(forge) == {}
