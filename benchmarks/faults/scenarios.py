"""One job of each flow and source: how it starts and goes on, and what must hold after a kill and at its end."""

import json
from pathlib import Path

from autofix.contracts.progress import Progress
from autofix.host.home import Home
from autofix.jobs.catalog import find_job
from autofix.runtime import control
from autofix.runtime.context import JobContext
from benchmarks.faults.lives import PUBLISHING
from tests.support import slugs
from tests.support.gitea import Gitea, eventually
from tests.support.repos import Repo, write


def files_in(folder: Path) -> dict[str, bytes]:
    paths = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}


def encoded(files: dict[str, str]) -> dict[str, bytes]:
    return {name: text.encode() for name, text in files.items()}


class LocalFix:
    """`fix` on a Git repository."""

    options: tuple[str, ...] = ("--no-challenge",)
    turns = slugs.TURNS
    verdict = "tested"
    only_stage: str | None = None
    """If set, the kills are aimed at this stage, and only those that hit it count towards the scenario's share."""

    def __init__(self, folder: Path, home: Path, gitea: Gitea | None) -> None:
        self.folder, self.home, self.gitea = folder, home, gitea
        self.source = folder / "my project"
        # Made without autofix, so that it is a yardstick.
        self.tree = Repo(folder / "expected", slugs.PROJECT | slugs.CHANGE).git("rev-parse", "HEAD^{tree}")
        self.agent = slugs.agent(folder / "agent.sh", self.turns)
        self.set_up()

    def set_up(self) -> None:
        self.repo = Repo(self.source, slugs.PROJECT)
        self.before = self._users_files()

    def start(self) -> list[str]:
        return ["fix", slugs.ISSUE, *self.agent, *self.options]

    def go_on(self, job: str, last: dict) -> list[str]:
        return ["resume", "--job", job]

    def check_source(self) -> None:
        assert self._users_files() == self.before, "the repository has changed"

    def check_end(self, end: dict) -> None:
        self.check_source()
        self.repo.git("fsck", "--full")
        assert not list(self.source.glob(".git/**/*.lock")), "a lock is left in the repository"
        assert not (self.source / ".autofix-work").exists(), "the workspace is left in the repository"
        self.check_branches(self.repo, end)

    def check_branches(self, repo: Repo, end: dict) -> None:
        assert repo.git("branch", "--format=%(refname:short)").split() == [end["branch"], "main"], "not one branch"
        assert repo.git("rev-list", f"main..{end['branch']}") == end["finalCommit"], "not one commit"
        assert repo.git("rev-parse", f"{end['branch']}^{{tree}}") == self.tree, "another tree was delivered"

    def _users_files(self) -> dict[str, bytes]:
        """The checkout, and of .git the index, the config, HEAD and the user's branches with their logs."""
        ours = (".git/objects/", ".git/refs/heads/autofix/", ".git/logs/refs/heads/autofix/", ".autofix-work/")
        return {name: content for name, content in files_in(self.source).items() if not name.startswith(ours)}


class ChallengedFix(LocalFix):
    """With a second agent that tries to break the fix."""

    options = ("--challenge",)
    verdict = "proven"


class Chat(LocalFix):
    """`start`, `next` and `agent-complete`, with the workspace in the user's folder."""

    def start(self) -> list[str]:
        return ["start", slugs.ISSUE, "--workspace-in", str(self.source)]

    def go_on(self, job: str, last: dict) -> list[str]:
        if last.get("kind") != "agent_required":
            return ["next", "--job", job]
        task = json.loads(Path(last["taskFile"]).read_bytes())
        write(Path(task["worktreePath"]), encoded(slugs.TURNS[task["kind"]]))
        result = {key: task[key] for key in ("jobId", "taskId", "handoffNonce")} | {"status": "done", "summary": ""}
        Path(task["expectedResultFile"]).write_text(json.dumps(result))
        return ["agent-complete", "--job", job, "--result-file", task["expectedResultFile"]]


class Autopilot(LocalFix):
    """With a person who approves the design and accepts the result."""

    design = json.dumps(
        {
            "goal": "Slugs are in lower case.",
            "approach": "slug() lowers its title first.",
            "files": list(slugs.TURNS["repair"]),
            "test_strategy": "A title with capitals.",
            "scenarios": [
                {"name": "a title", "run": ["node", "-p", "require('./src/slug').slug('A B')"], "prints": ["a-b"]}
            ],
        }
    )
    turns = {  # noqa: RUF012
        "design": {"autofix-design.yml": design, "autofix-plan.md": "Lower the case, then split."},
        "acceptance": slugs.TURNS["reproduce"],
        "implement": slugs.TURNS["repair"],
        **{f"{what}_review": {"autofix-review.yml": "blockers: []\n"} for what in ("design", "conformance", "quality")},
    }

    def start(self) -> list[str]:
        return ["autopilot", slugs.ISSUE, *self.agent]

    def go_on(self, job: str, last: dict) -> list[str]:
        if last.get("kind") == "approval_required":
            home = Home.locate()
            control.approve(JobContext(home, find_job(home, job), Progress()), last["fingerprint"])
        return super().go_on(job, last)


class Verify(LocalFix):
    def set_up(self) -> None:
        self.repo = Repo(self.source, slugs.PROJECT)
        self.repo.git("switch", "--quiet", "--create", "mine")
        self.repo.commit(slugs.CHANGE)
        self.before = files_in(self.source)

    def start(self) -> list[str]:
        return ["verify", "--base", "main"]

    def check_source(self) -> None:
        assert files_in(self.source) == self.before, "the repository has changed"

    def check_end(self, end: dict) -> None:
        self.check_source()
        assert end["tree"] == self.tree, "another tree was checked"


class FolderFix(LocalFix):
    def set_up(self) -> None:
        write(self.source, slugs.PROJECT)

    def check_source(self) -> None:
        """Half written only while its mark is there, and then each file is whole."""
        old, new, found = encoded(slugs.PROJECT), encoded(slugs.PROJECT | slugs.CHANGE), files_in(self.source)
        if not any(self.source.glob(".autofix-writing-*")):
            assert found in (old, new), "the folder is neither all old nor all new"
        for name in {*new, *(name for name in found if not name.startswith(".autofix-writing-"))}:
            assert found.get(name) in (old.get(name), new.get(name)), f"{name} is damaged"

    def check_end(self, end: dict) -> None:
        assert files_in(self.source) == encoded(slugs.PROJECT | slugs.CHANGE), "the folder does not hold the fix"
        assert not any(self.source.glob(".autofix-*")), "the mark of a write-back is left"
        assert files_in(Path(end["backupPath"])) == encoded({"src/slug.js": slugs.PROJECT["src/slug.js"]})


class RemoteFix(LocalFix):
    """From an issue's URL to a draft pull request."""

    def set_up(self) -> None:
        self.source.mkdir()
        self.repository = self.gitea.add_repository(slugs.PROJECT)
        eventually(lambda: self.gitea.has_branch(self.repository, "main"))
        self.issue = self.gitea.add_issue(self.repository, *slugs.ISSUE.split("\n\n"))
        self.before = self._main()
        write(
            self.home,
            {"config.yml": f"forges: {{'{self.gitea.site.url}': gitea}}\npublish_to: ['{self.repository.url}']\n"},
        )

    def start(self) -> list[str]:
        return ["fix", f"{self.repository.url}/issues/{self.issue}", *self.agent, *self.options, "--yes"]

    def check_source(self) -> None:
        assert self._main() == self.before, "the base branch has moved"

    def check_end(self, end: dict) -> None:
        self.check_source()
        pulls = [(pull["html_url"], pull["head"]["sha"], pull["draft"]) for pull in self.gitea.pulls(self.repository)]
        assert pulls == [(end["pullRequestUrl"], end["finalCommit"], True)], f"not one draft: {pulls}"
        clone = Repo(self.folder / "clone")
        clone.git("fetch", "--quiet", "--update-head-ok", self.repository.clone_url, "refs/heads/*:refs/heads/*")
        self.check_branches(clone, end)

    def _main(self) -> str:
        return self.gitea.api("GET", f"/repos/{self.repository.path}/git/refs/heads/main")[0]["object"]["sha"]


class Publishing(RemoteFix):
    """Killed only while it pushes and opens the draft. That takes so few effects that other kills seldom fall there."""

    only_stage = PUBLISHING


SCENARIOS = {
    "git": LocalFix,
    "folder": FolderFix,
    "remote": RemoteFix,
    "publishing": Publishing,
    "verify": Verify,
    "chat": Chat,
    "challenge": ChallengedFix,
    "autopilot": Autopilot,
}
