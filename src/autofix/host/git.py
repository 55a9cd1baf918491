"""Run git without hooks, prompts or inherited variables that would redirect it."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from autofix.contracts.errors import EnvironmentFault
from autofix.host import process
from autofix.host.redact import redact
from autofix.host.text import telling_lines

TIMEOUT_SECONDS = 1800

# GIT_DIR, GIT_INDEX_FILE and their like, inherited from a hook, would beat our arguments.
_HARMLESS_VARIABLES = (
    "GIT_ASKPASS", "GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_", "GIT_EXEC_PATH", "GIT_HTTP_PROXY_AUTHMETHOD",
    "GIT_SSH", "GIT_SSL_",
)  # fmt: skip
_SAFE_SETTINGS = (
    f"core.hooksPath={os.devnull}",  # --no-verify would still run some hooks
    "core.fsmonitor=false",  # names a program that `status` runs
    "core.quotePath=false",
    "gc.auto=0",
    "maintenance.auto=false",
    "submodule.recurse=false",
)
WITHOUT_USER_CONFIG = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_CONFIG_COUNT": "0"}


def _is_harmless(name: str) -> bool:
    return not name.startswith("GIT_") or (name.startswith(_HARMLESS_VARIABLES) and name != "GIT_CONFIG_PARAMETERS")


@dataclass(frozen=True)
class Git:
    cwd: Path
    variables: Mapping[str, str] = field(default_factory=dict)

    def having(self, **variables: str | Path) -> "Git":
        return Git(self.cwd, {**self.variables, **{name: str(value) for name, value in variables.items()}})

    def in_work_tree(self, folder: Path) -> "Git":
        return Git(folder, self.variables).having(GIT_WORK_TREE=folder)

    def attempt(self, *args: str | Path, stdin: bytes = b"") -> process.ProcessResult:
        environment = {
            **{name: value for name, value in os.environ.items() if _is_harmless(name)},
            "GIT_LITERAL_PATHSPECS": "1",  # a file may be named [id].ts
            "GIT_OPTIONAL_LOCKS": "0",  # or `status` rewrites the user's index
            "GIT_NO_REPLACE_OBJECTS": "1",
            "GIT_TERMINAL_PROMPT": "0",
            "LC_ALL": "C",
            **self.variables,
        }
        settings = [word for setting in _SAFE_SETTINGS for word in ("-c", setting)]
        argv = ["git", *settings, *args]
        return process.run(argv, cwd=self.cwd, env=environment, timeout=TIMEOUT_SECONDS, stdin=stdin, limit=None)

    def raw(self, *args: str | Path, stdin: bytes = b"", or_status: int = 0) -> bytes:
        """Run git and return its output. `or_status` is an exit status that is an answer and no failure."""
        done = self.attempt(*args, stdin=stdin)
        if done.timed_out or done.exit_code not in (0, or_status):
            said = "it timed out" if done.timed_out else telling_lines(done.stderr.decode(errors="replace"))
            raise EnvironmentFault("git_failed", redact(f"git {args[0]} failed in {self.cwd}:\n{said}"))
        return done.stdout

    def text(self, *args: str | Path, stdin: bytes = b"") -> str:
        return os.fsdecode(self.raw(*args, stdin=stdin)).removesuffix("\n")

    def records(self, *args: str | Path, stdin: bytes = b"") -> list[str]:
        """Run a command that was given -z, and split its output into records."""
        return os.fsdecode(self.raw(*args, stdin=stdin)).split("\0")[:-1]

    def optional(self, *args: str | Path) -> str | None:
        """Run git and return its output, or None if it fails, as it does for an unset config key."""
        done = self.attempt(*args)
        return os.fsdecode(done.stdout).removesuffix("\n") if done.ok else None


def is_partial_clone(git: Git) -> bool:
    return bool(git.optional("config", "--get-regexp", r"^(remote\..*\.promisor|extensions\.partialclone)$"))


def download_missing_files(git: Git, commit: str) -> None:
    """Have a partial clone download the files of a commit that it lacks, as checking all of them out would."""
    if not is_partial_clone(git):
        return
    if not git.raw("rev-list", "--objects", "--no-walk", "--quiet", "--missing=print", commit):
        return
    # Git fetches all that a diff needs in one request, from the right remote and with the user's credentials.
    empty_tree = git.text("hash-object", "-t", "tree", "--stdin")
    done = git.attempt("diff-tree", "-r", "--shortstat", "--no-ext-diff", "--no-textconv", empty_tree, commit)
    if not done.ok:
        said = "It timed out." if done.timed_out else telling_lines(done.stderr.decode(errors="replace"))
        message = (
            f"{git.cwd} is a partial clone, and git could not download the files of {commit[:12]} that it lacks:\n"
            f"{said}\nMake sure that `git fetch` works there without asking for a password, then try again."
        )
        raise EnvironmentFault("partial_clone_incomplete", redact(message))
