"""Guide a model that cannot call tools: find the code and run the tests for it, and ask only for small pieces."""

import re
from contextlib import suppress
from itertools import count
from pathlib import PurePosixPath

from pydantic_ai.messages import ModelRequest
from pydantic_ai.settings import ModelSettings

from autofix.agents.base import Assignment
from autofix.agents.builtin.budget import BudgetedModel
from autofix.agents.builtin.guard import Guard
from autofix.agents.builtin.guided.edits import as_test_file, with_new_function
from autofix.agents.builtin.guided.locate import Function, is_product_file, is_test_file, module_name, suspects
from autofix.agents.builtin.guided.snippets import UnusableAnswer
from autofix.agents.builtin.prompts import render
from autofix.agents.builtin.transcript import Transcript
from autofix.agents.builtin.workspace import ToolError, WorkspaceAccess
from autofix.contracts.tasks import Answer, AnswerStatus
from autofix.host.process import ProcessResult
from autofix.host.text import plain, shorten, telling_lines

# Each try rewrites the suspect of this rank, which is mostly the best one.
TRIES = (0, 0, 1, 0, 2)
_ISSUE_LIMIT = 3000
_NOTE_LIMIT = 800
_ANSWER_TOKENS = 400
_SUFFIXES = {"reproduce": "regression", "challenge": "challenge"}


class GuidedSteps:
    def __init__(self, assignment: Assignment, model: BudgetedModel, guard: Guard, transcript: Transcript) -> None:
        self._assignment = assignment
        self._model = model
        self._guard = guard
        self._transcript = transcript
        self._workspace = WorkspaceAccess(assignment)
        self._project = PurePosixPath(assignment.project_root.relative_to(assignment.workspace))
        self._issue = shorten(assignment.issue.strip(), _ISSUE_LIMIT)
        self._feedback = shorten(assignment.task.feedback or "", _NOTE_LIMIT)
        self._test_path_file = assignment.memory / "guided-test"

    def run(self) -> Answer:
        kind = self._assignment.task.kind
        if kind != "repair" and kind not in _SUFFIXES:
            return _gave_up(f"Guided mode cannot do a {kind} task. Choose a model that can call tools.")
        try:
            files = self._python_files()
            sources = {path: text for path, text in files.items() if is_product_file(path)}
            if not sources:
                return _gave_up("Guided mode works on Python only. Choose a model that can call tools.")
            found = suspects(self._assignment.issue, sources)
            if not found:
                return Answer(status=AnswerStatus.NEEDS_INFO, summary="Which function is the report about?")
            if kind == "repair":
                return self._repair(found, files)
            return self._write_test(found, files, _SUFFIXES[kind])
        except ToolError as error:
            return _gave_up(str(error))

    def _write_test(self, found: list[Function], files: dict[str, str], suffix: str) -> Answer:
        function = next((each for each in found if not re.match("_[^_]", each.name)), found[0])
        module = module_name(function.path, list(files))
        path = self._new_test_path(files, f"test_{function.name.strip('_')}_{suffix}")
        self._test_path_file.write_text(path)
        problem, passed = self._feedback, False
        for attempt in range(len(TRIES)):
            self._assignment.on_activity(f"asking for a test of {function.title}")
            prompt = render("test", issue=self._issue, function=function, module=module, problem=problem)
            try:
                self._write(path, as_test_file(self._ask(prompt, attempt), self._assignment.issue, function, module))
            except UnusableAnswer as why:
                problem = str(why)
                continue
            done = self._test([path])
            # A challenger's workspace holds the fix, so a test that passes is an answer too.
            if _shows_a_bug(done, path) or (done.ok and self._assignment.task.kind == "challenge"):
                return Answer(status=AnswerStatus.DONE, summary=f"Test {function.title} as the report describes it")
            self._workspace.locate(str(self._project / path)).unlink()
            passed |= done.ok
            problem = render("test_passed") if done.ok else _failure(done)
        if passed:
            summary = f"The model's tests of {function.title} pass on the unchanged code."
            return Answer(status=AnswerStatus.CANNOT_REPRODUCE, summary=summary)
        return _gave_up(f"The model wrote no usable test in {len(TRIES)} tries. The last: {problem}")

    def _repair(self, found: list[Function], files: dict[str, str]) -> Answer:
        instructions = self._assignment.task.instructions
        tests = [path for path in files if is_test_file(path) and (path == self._own_test() or path in instructions)]
        before = self._test(tests) if tests else None
        failure = _failure(before) if before and not before.ok else ""
        # The tests that already cover this code catch a rewrite that mends one case and breaks the others.
        nearby = [path for path in files if is_test_file(path) and path not in tests and found[0].name in files[path]]
        if nearby and self._test(nearby).ok:
            tests += nearby
        problem = self._feedback
        for attempt, rank in enumerate(TRIES):
            function = found[rank if rank < len(found) else 0]
            self._assignment.on_activity(f"asking for a new {function.title}")
            prompt = render("function", issue=self._issue, function=function, failure=failure, problem=problem)
            try:
                answer = self._ask(prompt, attempt, len(function.source) // 2)
                problem = self._try(function, with_new_function(answer, function), tests)
            except UnusableAnswer as why:
                problem = str(why)
            if not problem:
                return Answer(status=AnswerStatus.DONE, summary=f"Fix {function.title}")
        return _gave_up(f"None of the model's {len(TRIES)} rewrites passed the tests. The last: {problem}")

    def _try(self, function: Function, text: str, tests: list[str]) -> str:
        """Keep the new text if the tests pass with it. Otherwise say why not."""
        self._write(function.path, text)
        done = None
        try:
            done = self._test(tests) if tests else None
            return "" if done is None or done.ok else _failure(done)
        finally:
            if tests and not (done and done.ok):
                self._workspace.write(str(self._project / function.path), function.file_text)

    def _ask(self, prompt: str, attempt: int, more_tokens: int = 0) -> str:
        """Ask one question with no history, because a weak model that sees its last answer repeats it."""
        question = ModelRequest.user_text_prompt(render("advised", advice=self._assignment.advice, question=prompt))
        self._transcript.add(question, "guided")
        settings = ModelSettings(
            max_tokens=_ANSWER_TOKENS + more_tokens,
            temperature=0.7 if attempt or self._feedback else 0.0,
            stop_sequences=["```\n\n"],  # the explanation that follows the code costs time and is not read
        )
        response = self._model.ask([question], settings)
        self._transcript.add(response, "guided")
        return response.text or ""

    def _python_files(self) -> dict[str, str]:
        """Return the text of each Python file, by its path from the project's folder."""
        files = {}
        for name in self._workspace.files(str(self._project)):
            with suppress(ToolError, OSError):
                if name.endswith(".py"):
                    files[str(PurePosixPath(name).relative_to(self._project))] = self._workspace.read(name)
        return files

    def _own_test(self) -> str | None:
        return self._test_path_file.read_text() if self._test_path_file.exists() else None

    def _new_test_path(self, files: dict[str, str], stem: str) -> str:
        """Choose a path beside the project's tests. A second attempt replaces the first, and no other file."""
        folders = [PurePosixPath(path).parent for path in files if is_test_file(path)] or [PurePosixPath("tests")]
        folder = max(folders, key=folders.count)
        paths = (str(folder / f"{stem}{f'_{number}' if number > 1 else ''}.py") for number in count(1))
        return next(path for path in paths if path not in files or path == self._own_test())

    def _write(self, path: str, text: str) -> None:
        name = str(self._project / path)
        self._guard.check("write_file", {"path": name, "content": text})
        self._workspace.write(name, text)

    def _test(self, paths: list[str]) -> ProcessResult:
        self._guard.check("run_tests", {"arguments": paths})
        argv = [*self._assignment.test_command, *paths]
        return self._workspace.run(argv, self._assignment.project_root, self._assignment.limits.test_seconds)


def _shows_a_bug(done: ProcessResult, test_path: str) -> bool:
    """Say whether the test failed by an assertion or in the project's code. This early check saves an attempt."""
    output = plain(done.output)
    own_errors = re.findall(rf"^{re.escape(test_path)}:\d+: (\w+)$", output, re.M)
    return done.exit_code == 1 and "ERROR at " not in output and set(own_errors) <= {"AssertionError", "Failed"}


def _failure(done: ProcessResult) -> str:
    """Return the lines that pytest marks as the failing statement and its error."""
    if done.timed_out:
        return "The test never ended."
    marked = re.findall(r"^[>E] +(.*)$", plain(done.output), re.M)
    return shorten("\n".join(marked[:6]) or telling_lines(done.output, 6), _NOTE_LIMIT)


def _gave_up(summary: str) -> Answer:
    return Answer(status=AnswerStatus.GAVE_UP, summary=summary)
