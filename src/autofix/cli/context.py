"""Give every command autofix's home folder, its output, and a way to ask the user."""

import json
import shlex
import sys
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from autofix.config.settings import UserConfig
from autofix.contracts.errors import InputError
from autofix.contracts.model import Model
from autofix.host.home import Home
from autofix.host.text import visible
from autofix.jobs.catalog import all_jobs, find_job
from autofix.jobs.record import Job
from autofix.report.job_view import JobView

if TYPE_CHECKING:
    from autofix.runtime.context import JobContext

JobOption = Annotated[
    str | None,
    typer.Option(
        "--job", metavar="ID", help="The job's id, or its end. At a terminal, this folder's latest by default."
    ),
]
NamedTests = Annotated[
    list[str] | None,
    typer.Option("--test", metavar="ID", help="A test that already fails and shows the bug. Repeatable."),
]
Continue = Annotated[bool, typer.Option("--continue", help="Run on until an agent or a person is needed.")]


def json_of(answer: Model | dict[str, object]) -> str:
    return json.dumps(answer, default=lambda model: model.model_dump(mode="json"))


def is_of_this_folder(view: JobView) -> bool:
    """Say whether the job is of the project that the user stands in. The jobs that `eval` makes are left out."""
    return Path.cwd().is_relative_to(view.spec.origin.location) and view.spec.flow != "trial"


@dataclass
class CliContext:
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object on stdout.")] = False
    home_folder: Annotated[
        Path | None,
        typer.Option("--home", metavar="FOLDER", help="Keep jobs, settings and caches here (AUTOFIX_HOME)."),
    ] = None

    @cached_property
    def home(self) -> Home:
        return Home.locate(self.home_folder)

    @property
    def at_terminal(self) -> bool:
        return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()

    def job(self, job_id: str | None) -> Job:
        if job_id is not None:
            return find_job(self.home, job_id)
        if not self.at_terminal:
            raise InputError("no_job", "Name the job with --job ID. `autofix list` shows the jobs.")
        for job in all_jobs(self.home):
            if is_of_this_folder(JobView.of(job)):
                return job
        raise InputError("no_job", "This folder has no job yet. Start one with `autofix fix`, or see `autofix list`.")

    def open_job(self, job_id: str | None) -> "JobContext":
        from autofix.runtime.context import JobContext  # imported late, so that `status` starts quickly

        return JobContext(self.home, self.job(job_id))

    def load_config(self) -> UserConfig:
        from autofix.config.load import load_user_config  # imported late, so that `status` starts quickly

        return load_user_config(self.home.config_file)

    def emit(self, answer: Model | dict[str, object]) -> None:
        print(json_of(answer))

    def answer(self, answer: Model | dict[str, object], text: str) -> None:
        if self.as_json:
            self.emit(answer)
        else:
            print(visible(text))

    def warn(self, message: str) -> None:
        print(visible(message), file=sys.stderr)

    def confirm(self, question: str) -> bool:
        return self.at_terminal and typer.confirm(visible(question), err=True)

    def choose(self, question: str, answers: Collection[str]) -> str:
        """Ask until the user types the start of one of the answers. Enter, and having no terminal, give "no"."""
        while self.at_terminal:
            typed = typer.prompt(visible(question), default="no", show_default=False, err=True).strip().lower()
            if chosen := next((answer for answer in ("no", *answers) if answer.startswith(typed)), None):
                return chosen
        return "no"

    def command(self, name: str, job: Job, *more: str) -> str:
        """Return the autofix command for the job, ready to be typed."""
        home = ("--home", str(self.home.root)) if self.home_folder else ()
        return shlex.join(["autofix", name, *more, "--job", job.id, *home])
