"""What may be published, and when. Each test gets its own copy of one proven job, and its own repository on Gitea."""

import json
import shutil
import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from autofix.contracts.errors import InputError
from autofix.contracts.gates import GateStatus
from autofix.contracts.progress import Progress
from autofix.flows.publishing import follow_up, offer, requests
from autofix.forges.gitea import Gitea
from autofix.jobs.catalog import find_job
from autofix.jobs.events import Key, StepDone
from autofix.report.job_text import approval_text
from autofix.runtime import control
from autofix.runtime.accounts import allow_pushes_to
from autofix.runtime.context import JobContext
from autofix.runtime.run_loop import drive
from tests.support.gitea import eventually
from tests.support.jobs import ISSUE, PROJECT, User
from tests.support.repos import Repo

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def proven(tmp_path_factory):
    repo, home = Repo(tmp_path_factory.mktemp("clone"), {"README": "Statistics"}), tmp_path_factory.mktemp("home")
    repo.commit(PROJECT, "Add the statistics")
    user = User(repo, tmp_path_factory.mktemp("agent"), None)
    done = json.loads(
        user.spawn("fix", ISSUE, *user.agent(), "--source-path", repo.path, "--home", home, "--json").communicate()[0]
    )
    assert (done["verdict"], done["pullRequestUrl"]) == ("tested", None)
    return SimpleNamespace(
        repo=repo, folder=home / "jobs" / done["jobId"], commit=done["finalCommit"], branch=done["branch"]
    )


class Scene:
    def __init__(self, gitea, home, proven):
        self.gitea, self.repo, self.commit, self.branch = gitea, proven.repo, proven.commit, proven.branch
        self.repository = gitea.add_empty_repository()
        self.repo.git("config", "remote.origin.url", self.repository.clone_url)
        shutil.copytree(proven.folder, home.jobs / proven.folder.name)
        self.settings = home.config_file
        self.settings.write_text(f"# Mine.\nforges: {{'{gitea.site.url}': gitea}}\n")
        self.context = JobContext(home, find_job(home, proven.folder.name), Progress())

    def push(self, refspec):
        url = self.repository.clone_url.replace("://", f"://maintainer:{self.gitea.tokens['maintainer']}@")
        self.repo.git("push", "--quiet", url, refspec)
        name = refspec.partition(":refs/heads/")[2]
        eventually(lambda: self.gitea.has_branch(self.repository, name))

    def publish(self, yes=False):
        requests.request(self.context, yes=yes)
        return drive(self.context)

    def approve(self, asked):
        control.approve(self.context, asked.fingerprint)
        return drive(self.context)

    @property
    def is_untouched(self):
        return self.commit not in self.repo.git("ls-remote", "origin")


@pytest.fixture
def scene(gitea, home, proven, monkeypatch):
    gitea.sign_in(monkeypatch)
    return Scene(gitea, home, proven)


def test_without_a_forge_or_a_token_it_is_skipped(scene, monkeypatch):
    assert (
        scene.context.read_view().status().publication_status,
        scene.context.read_view().status().publish_decision,
    ) == (
        "skipped",
        "no_forge",
    )
    monkeypatch.delenv("GITEA_TOKEN")
    answer = requests.check(scene.context)
    assert (answer.applicable, answer.allowed, answer.reason_codes) == (True, False, ("no_token",))
    scene.repo.git("config", "remote.origin.url", str(scene.repo.path))
    assert not requests.check(scene.context).applicable
    assert scene.publish().kind == "completed"


def test_unpushed_commits_and_unshowable_diffs_keep_it_back(scene, monkeypatch):
    scene.push("main~1:refs/heads/main")
    monkeypatch.setattr(offer, "MAX_DIFF_CHARACTERS", 100)
    events = scene.context.job.events()

    answer = requests.check(scene.context)

    assert (answer.allowed, answer.reason_codes) == (False, ("unpushed_commits", "diff_too_long"))
    assert "Add the statistics" in answer.reasons[0]
    assert scene.context.job.events() == events
    assert scene.publish(yes=True).reason_code == "unpushed_commits"
    assert scene.context.read_view().status().publication_status == "failed"
    scene.push("main:refs/heads/main")
    assert scene.publish().reason_code == "diff_too_long"
    assert scene.is_untouched


def test_an_approval_holds_for_what_was_shown_only(scene, gitea, monkeypatch):
    scene.push("main:refs/heads/main")
    asked = scene.publish()
    assert asked.fingerprint == requests.check(scene.context).fingerprint
    assert f"Add {scene.repository.url} to `publish_to`" in asked.summary
    control.approve(scene.context, asked.fingerprint)
    assert scene.settings.read_text().startswith("# Mine.\n")

    gitea.sign_in(monkeypatch, "outsider")
    again = drive(scene.context)

    assert again.fingerprint != asked.fingerprint
    assert "the fork of outsider" in again.summary
    assert scene.is_untouched
    with pytest.raises(InputError, match="has changed"):
        scene.approve(asked)
    url = scene.approve(again).pull_request_url
    [pull] = gitea.pulls(scene.repository)
    assert (pull["html_url"], pull["head"]["repo"]["owner"]["login"], pull["draft"]) == (url, "outsider", True)
    assert not gitea.has_branch(scene.repository, scene.branch)


def test_an_approval_that_was_stored_as_text_alone_is_shown_and_granted(scene):
    scene.push("main:refs/heads/main")
    asked = scene.publish()
    parts = scene.context.read_view().state.approval.parts
    assert asked.summary == f"\n\n{'=' * 72}\n".join([parts.patch, parts.description, parts.effects])

    with closing(sqlite3.connect(scene.context.job.folder / "events.sqlite")) as database, database:
        database.execute("UPDATE events SET body = json_remove(body, '$.parts')")
    scene.context = JobContext(scene.context.home, find_job(scene.context.home, scene.context.job.id), Progress())
    view = scene.context.read_view()

    assert view.state.approval.parts is None
    assert parts.effects in approval_text(view)
    assert scene.approve(drive(scene.context)).pull_request_url


def test_a_repository_taken_off_the_list_gets_no_push(scene):
    scene.push("main:refs/heads/main")
    unlisted = scene.settings.read_text()
    control.approve(scene.context, scene.publish().fingerprint)
    scene.settings.write_text(unlisted)

    assert drive(scene.context).kind == scene.publish(yes=True).kind == "approval_required"
    assert scene.is_untouched


def test_just_this_once_publishes_and_leaves_no_standing_permission(scene, gitea):
    scene.push("main:refs/heads/main")
    unlisted = scene.settings.read_text()
    person = User(scene.repo, scene.context.home.root.parent, None)

    done = person.at_terminal("publish", "--job", scene.context.job.id, typing="maybe\nonce\n")

    assert (done.code, done.out.count("Publish? [once/always/No]")) == (0, 2), done.out
    assert (len(gitea.pulls(scene.repository)), scene.settings.read_text()) == (1, unlisted)


def test_just_this_once_holds_for_what_was_shown_only(scene, gitea, monkeypatch):
    scene.push("main:refs/heads/main")
    control.approve(scene.context, scene.publish(yes=True).fingerprint, just_once=True)
    gitea.sign_in(monkeypatch, "outsider")

    assert drive(scene.context).kind == "approval_required"
    assert gitea.pulls(scene.repository) == []


def test_yes_does_not_cover_a_change_that_needs_review(scene):
    scene.push("main:refs/heads/main")
    allow_pushes_to(scene.context.home, scene.repository)
    point = (
        scene.context.read_view().gates[-1].model_copy(update={"status": GateStatus.REVIEW, "message": "Look at it."})
    )
    scene.context.job.append(StepDone(key=Key(1, "latest_base_verification"), gates=(point,)))

    asked = scene.publish(yes=True)

    assert f"Accept 1 review point: {point.name}" in asked.summary
    assert scene.is_untouched
    assert scene.approve(asked).pull_request_url
    assert not scene.context.read_view().open_points


def test_a_branch_of_that_name_is_never_overwritten(scene):
    scene.push("main:refs/heads/main")
    asked = scene.publish()
    scene.push(f"main~1:refs/heads/{scene.branch}")

    assert scene.approve(asked).reason_code == "branch_moved"
    assert scene.is_untouched


def test_a_draft_that_was_opened_but_not_recorded_is_found_again(scene, gitea, monkeypatch):
    scene.push("main:refs/heads/main")
    asked, create = scene.publish(), Gitea.create_draft

    def create_and_die(forge, draft):
        create(forge, draft)
        raise KeyboardInterrupt

    monkeypatch.setattr(Gitea, "create_draft", create_and_die)
    with pytest.raises(KeyboardInterrupt):
        scene.approve(asked)
    url = drive(scene.context).pull_request_url

    [pull] = gitea.pulls(scene.repository)
    assert pull["html_url"] == url

    gitea.set_check(scene.repository, scene.commit, "unit", "running")
    polls = []
    monkeypatch.setattr(
        follow_up.stop,
        "sleep",
        lambda _: polls.append(gitea.set_check(scene.repository, scene.commit, "unit", "passed")),
    )
    assert (follow_up.ci_report(scene.context, wait_seconds=600).state, len(polls)) == ("passed", 1)
    gitea.commit(scene.repository, {"theirs.txt": "more"}, branch=scene.branch)
    assert follow_up.ci_report(scene.context).state == "stale"
    with pytest.raises(InputError, match="checkout-pr"):
        follow_up.from_ci(scene.context)
