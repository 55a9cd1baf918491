"""The MCP tools. Their docstrings are what the model reads."""

import functools
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from pathlib import Path
from typing import Annotated, Any, ParamSpec, TypeVar

from mcp.server.elicitation import AcceptedElicitation, ElicitationResult
from mcp.server.mcpserver import Context, Elicit, MCPServer, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations

from autofix.contracts.actions import Action
from autofix.contracts.errors import AutofixError, InputError
from autofix.contracts.progress import Progress
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host import stop
from autofix.host.home import Home
from autofix.host.redact import redact
from autofix.host.text import shorten
from autofix.jobs.catalog import find_job
from autofix.jobs.record import Job
from autofix.mcp.consent import ApprovalQuestion, Consent, open_question
from autofix.runtime import changes, control, prompts, task_files
from autofix.runtime.context import JobContext
from autofix.runtime.job_requests import FixRequest, ProjectOptions, VerifyRequest, read_report, report_of_failing_tests
from autofix.runtime.next_action import advance_until_needed
from autofix.runtime.start import JobStarter

P = ParamSpec("P")
T = TypeVar("T")
Reply = dict[str, Any]
_DIFF_LIMIT = 60_000


def serve(home: Home, wait_seconds: float, approve_command: Callable[[Job], str]) -> None:
    """Serve on stdin and stdout until the client disconnects."""
    pool = stop.ThreadPool()
    tools = _Tools(home, pool, wait_seconds)
    server = MCPServer("autofix", instructions=prompts.render("mcp"), log_level="WARNING")
    for read_only in (tools.status, tools.diff):
        server.add_tool(_reporting_errors(read_only), annotations=ToolAnnotations(read_only_hint=True))
    approve = _approve_tool(tools.context, approve_command)
    mutating: list[Callable[..., Reply]] = [tools.verify, tools.start, tools.next, tools.agent_complete, approve]
    mutating += [tools.revise, tools.retry, tools.cancel, tools.approve_design]
    for tool in mutating:
        server.add_tool(_reporting_errors(tool), annotations=ToolAnnotations(destructive_hint=False))
    try:
        server.run()
    except* BrokenPipeError:
        pass  # the client left before an answer
    finally:
        pool.close()  # an interrupted stage runs again at the next `next`


def _reporting_errors(tool: Callable[P, T]) -> Callable[P, T]:
    """Wrap a tool so that it raises autofix's errors as ToolError. The library hides any other from the model."""

    @functools.wraps(tool)
    def run(*args: P.args, **kwargs: P.kwargs) -> T:
        try:
            return tool(*args, **kwargs)
        except AutofixError as error:
            raise ToolError(f"{error.reason_code}: {redact(error.message)}") from error

    return run


class _CollectedMessages(Progress):
    def __init__(self) -> None:
        self.lines: list[str] = []

    def say(self, message: str) -> None:
        self.lines.append(message)


class _Tools:
    def __init__(self, home: Home, pool: stop.ThreadPool, wait_seconds: float) -> None:
        self._home, self._pool, self._wait_seconds = home, pool, wait_seconds
        self._running: dict[str, Future[Action]] = {}
        self._lock = threading.Lock()

    def context(self, job_id: str) -> JobContext:
        return JobContext(self._home, find_job(self._home, job_id))

    def start(
        self,
        source_path: str,
        issue: str = "",
        failing: bool = False,
        tests: tuple[str, ...] = (),
        base_branch: str | None = None,
        hints: tuple[str, ...] = (),
        ignore_dirty: bool = False,
        no_test: bool = False,
        no_publish: bool = False,
        autopilot: bool = False,
        no_challenge: bool = False,
    ) -> Reply:
        """Make a job that fixes a bug in a workspace and delivers a branch. Answers as `next` does.

        `issue` is the user's report in their own words, or an issue's URL or number. In its place, `failing` takes the
        tests that fail now, and `tests` the ids of some. `source_path` is the absolute path of the project;
        the workspace is made inside it, hidden from Git. Set `ignore_dirty`, `no_test` or
        `no_challenge` only if the user says so. With `autopilot`, the job builds a feature, and `issue` is its goal.
        """
        folder, report = _absolute(source_path), read_report(issue, None) if issue or not (failing or tests) else None
        request = FixRequest(
            ProjectOptions(folder),
            report or report_of_failing_tests(tests),
            base_branch=base_branch,
            ignore_dirty=ignore_dirty,
            hints=hints,
            named_tests=tests,
            from_failing_tests=failing or not report,
            no_test=no_test,
            challenge=not no_challenge,
            publish=not no_publish,
            workspace_in=folder,
            flow="autopilot" if autopilot else "fix",
        )
        return self._started(lambda starter: starter.fix(request))

    def verify(
        self, source_path: str, issue: str | None = None, base: str | None = None, no_challenge: bool = False
    ) -> Reply:
        """Check a fix and its regression test that are already in the user's files. No file is changed.

        `source_path` is the absolute path of the project. `issue` is the user's report, or an issue's URL or number.
        With `base`, only the commits since that branch are checked. Set `no_challenge` if you cannot start a fresh
        agent; the verdict is then `tested` at best.
        """
        folder, report = _absolute(source_path), read_report(issue, None)
        request = VerifyRequest(
            ProjectOptions(folder), base, report=report, challenge=not no_challenge, workspace_in=folder
        )
        return self._started(lambda starter: starter.verify(request))

    def next(self, job_id: str) -> Reply:
        """Run the job until it needs something, and say what: act on `kind`."""
        return self._next_action(self.context(job_id)).model_dump(mode="json")

    def agent_complete(
        self,
        job_id: str,
        task_id: str | None = None,
        status: AnswerStatus = AnswerStatus.DONE,
        summary: str = "",
        tests: tuple[str, ...] = (),
        notes: tuple[str, ...] = (),
        result_file: str | None = None,
    ) -> Reply:
        """Hand in a task, by its `task_id` or else as a `result_file`. Answers as `next` does."""
        context = self.context(job_id)
        if result_file:
            reply = task_files.complete_from_file(context, None, Path(result_file))
        else:
            answer = Answer(status=status, summary=summary, tests=tests, notes=notes)
            reply = task_files.complete(context, task_id or "", answer)
        return reply | self.next(job_id)

    def status(self, job_id: str) -> Reply:
        """Say where a job stands, with the result of each gate."""
        return self.context(job_id).read_view().status().model_dump(mode="json")

    def diff(self, job_id: str) -> Reply:
        """Show the job's latest change."""
        context = self.context(job_id)
        base, tree = context.read_view().spec.origin.base, changes.tree_of_attempt(context, None)
        patch = context.store.patch(base, tree, binary=False)
        return {"jobId": context.job.id, "diff": shorten(patch.decode(errors="replace"), _DIFF_LIMIT)}

    def revise(self, job_id: str, feedback: str) -> Reply:
        """Pass on the user's answer to a question, or their request for a change. Then call `next`."""
        control.revise(self.context(job_id), feedback)
        return self.status(job_id)

    def approve_design(self, job_id: str, fingerprint: str, feedback: str | None = None) -> Reply:
        """Pass on that the user has read the design and approves it, with any remark of theirs. Then call `next`."""
        control.relay_approval(self.context(job_id), fingerprint, feedback)
        return self.status(job_id)

    def retry(self, job_id: str) -> Reply:
        """Give a blocked job fresh attempts, if the user asks for that. Then call `next`."""
        control.retry(self.context(job_id), None, control.Amendment())
        return self.status(job_id)

    def cancel(self, job_id: str, reason: str | None = None) -> Reply:
        """Stop a job for good."""
        control.cancel(self.context(job_id), reason)
        return self.status(job_id)

    def _started(self, start: Callable[[JobStarter], Job]) -> Reply:
        notes = _CollectedMessages()
        job = start(JobStarter(self._home, notes))
        return {"message": "\n".join([*notes.lines, f"Pass job_id {job.id} to the other tools."])} | self.next(job.id)

    def _next_action(self, context: JobContext) -> Action:
        """Run the job in the background, since a test suite can take longer than a client waits for a tool."""
        with self._lock:
            run = self._running.get(context.job.id)
            # What a run found while nobody waited may be out of date, so the job is asked again. A failure is raised.
            if run is None or (run.done() and not run.exception()):
                run = self._running[context.job.id] = self._pool.submit(advance_until_needed, context)
        if not wait([run], self._wait_seconds).done:
            return context.read_view().paused("busy", "autofix is still at work. Call `next` again.")
        self._running.pop(context.job.id, None)
        return run.result()


def _absolute(source_path: str) -> Path:
    if not (folder := Path(source_path).expanduser()).is_absolute():
        raise InputError("no_source", f"{source_path!r} is relative. Give source_path as an absolute path.")
    return folder


def _approve_tool(context_of: Callable[[str], JobContext], command: Callable[[Job], str]) -> Callable[..., Reply]:
    @_reporting_errors
    def question(job_id: str) -> ApprovalQuestion:
        return open_question(context_of(job_id))

    def consent(asked: Annotated[ApprovalQuestion, Resolve(question)], context: Context) -> Elicit[Consent] | Consent:
        return asked.ask(context)

    def approve(
        job_id: str,
        asked: Annotated[ApprovalQuestion, Resolve(question)],
        answer: Annotated[ElicitationResult[Consent], Resolve(consent)],
    ) -> Reply:
        """Ask the user for the approval that the job waits for, or to accept its review points. Then call `next`."""
        job = context_of(job_id).job
        if isinstance(answer, AcceptedElicitation) and answer.data.approve:
            asked.grant()
            return {"jobId": job.id, "approved": True}
        message = f"Not approved. Tell the user that they can approve in their own terminal with: {command(job)}"
        return {"jobId": job.id, "approved": False, "message": message}

    return approve
