"""Run a project's linters and formatters."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from uv import find_uv_bin

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import UNFORMATTED, CheckReport, Finding
from autofix.ecosystems.kit.check_reports import report_of
from autofix.ecosystems.python import bytecode
from autofix.ecosystems.python.linters import FORMATTERS, SETTINGS_FILES, TYPE_CHECKERS, Linter
from autofix.host import files
from autofix.host.process import ProcessResult
from autofix.host.redact import redact
from autofix.host.text import plain, telling_lines
from autofix.host.tree import Tree

BASE_COPY_PREFIX = ".autofix-base."
# One finding a line, whatever the project's settings say.
_OUTPUT_OPTIONS = {
    "ruff check": ("--no-fix", "--force-exclude"),
    "flake8": ("--format=default", "--jobs=1"),
    "pylint": ("--output-format=text", "--msg-template={path}:{line}: {msg_id} {msg}"),
    "mypy": ("--no-pretty", "--show-error-codes", "--no-color-output"),
    "pyright": (),
}
_DROPPED_OPTIONS = re.compile(
    r"--(fix|fix-only|unsafe-fixes|exit-non-zero-on-fix|diff|statistics|quiet|install-types|non-interactive)"
    r"|--output-format=.*"
)
_FINDING = re.compile(r"\s*+(?P<file>[^:]+?):(?P<line>\d+)(?::\d+)*(?::| -) (?P<message>.+)")
_CODE = re.compile(r"^([A-Z]+\d+):? (?:\[\*\] )?|(?<!\s)\s+\[([a-z-]+)\]$| \((report\w+)\)$")
_UNRESOLVED = re.compile(
    r"""^(?:Cannot find implementation or library stub for module named|Unable to import|Import) ["'](\w++)"""
    r"""[\w.]*["'](?:$| could not be resolved)"""
)
_REMARK = re.compile("(note|warning|information): ")
# The environment is ready and read-only, so `uv run` must neither lock, sync nor look for another Python.
_UV_VARIABLES = {"UV_NO_SYNC": "1", "UV_OFFLINE": "1", "UV_NO_CONFIG": "1"}
_RUN_IN_PLACE = """#!/bin/sh
[ "$1" = run ] && shift && exec "$@"
echo "${0##*/} $1 cannot run in a check, whose environment is read-only." >&2
exit 127
"""


def tool_folder(checkout: SandboxedCheckout, requirements: Sequence[str]) -> Path:
    """Return the folder for the environment of a hook that has requirements of its own."""
    return checkout.env_dir / "hooks" / hashlib.sha256("\n".join(requirements).encode()).hexdigest()[:12]


def failure_note(checkout: SandboxedCheckout, linter: Linter) -> Path:
    """Return the file in which set-up says why it could not install the linter."""
    return tool_folder(checkout, [linter.name]).with_suffix(".txt")


def note_failure(checkout: SandboxedCheckout, linter: Linter, done: ProcessResult) -> None:
    note = f"It could not be installed.\n{telling_lines(done.output)}"
    files.write_atomically(failure_note(checkout, linter), redact(checkout.portable(note)))


def variables_for(checkout: SandboxedCheckout, linter: Linter) -> dict[str, str]:
    # mypy's cache trusts a file's size and second of change, so no run may inherit another's.
    variables = {"MYPY_CACHE_DIR": f"{checkout.temp}/mypy", "RUFF_NO_CACHE": "true", "NO_COLOR": "1"}
    if linter.hook:
        variables["PRE_COMMIT"] = "1"
    if linter.hook and linter.hook.requirements:
        folder = tool_folder(checkout, linter.hook.requirements)
        variables |= {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{checkout.confinement().variables['PATH']}"}
    return variables


def warm_up(checkout: SandboxedCheckout, linter: Linter) -> None:
    """Compile the modules of a linter that is written in Python, while set-up can still write them."""
    if linter.tool in ("black", "flake8", "isort", "mypy", "pylint"):
        checkout.run([linter.tool, "--version"], env=variables_for(checkout, linter) | bytecode.WRITING)


def _with_launchers(checkout: SandboxedCheckout) -> SandboxedCheckout:
    """Let a script call `uv run`, `poetry run` and their like, offline, in the environment that set-up made."""
    environment = checkout.environment
    if "VIRTUAL_ENV" not in environment.variables:
        return checkout
    uv, folder = Path(find_uv_bin()).resolve(), checkout.temp / f"launchers-{len(checkout.history)}"
    files.remove(folder)
    folder.mkdir()
    (folder / "uv").symlink_to(uv)
    for name in ("poetry", "pdm", "pipenv"):
        (folder / name).write_text(_RUN_IN_PLACE)
        (folder / name).chmod(0o755)
    variables = environment.variables | _UV_VARIABLES | {"UV_PROJECT_ENVIRONMENT": environment.variables["VIRTUAL_ENV"]}
    path, readable = [*environment.path, str(folder)], [*environment.readable, str(uv)]
    return replace(checkout, environment=replace(environment, path=path, variables=variables, readable=readable))


class LinterRunner:
    def __init__(self, checkout: SandboxedCheckout, base: Tree, paths: Sequence[str]) -> None:
        self._checkout = checkout
        self._base = base
        self._paths = [path for path in paths if files.is_plain(checkout.tree / path)]
        settings = (path for path in paths if posixpath.basename(path) in SETTINGS_FILES)
        self._settings = {path: base.read(path) for path in settings if (checkout.tree / path).parent.is_dir()}

    def check(self, linters: Iterable[Linter]) -> list[CheckReport]:
        """Run the linters with the base's settings, so that a change cannot switch off the rule that it breaks."""
        with self._checkout.replacing(self._settings):
            return [report for linter in linters if linter.checks and (report := self._check(linter))]

    def format(self, linters: Iterable[Linter]) -> None:
        """Format the files, except those already unformatted on the base, where the diff would bury the fix."""
        for linter in linters:
            paths = self._covered(linter) if linter.formats else []
            before = {path: self._checkout.read(path) for path in paths}
            base_copies = {_base_copy(path): self._base.read(path) for path in paths if path in self._base}
            if paths and not failure_note(self._checkout, linter).exists():
                with self._checkout.replacing(base_copies):
                    self._run(linter, linter.argv, [*paths, *base_copies])
                    for path in paths:
                        if self._checkout.read(_base_copy(path)) != base_copies.get(_base_copy(path)):
                            self._checkout.write(path, before[path])

    def _check(self, linter: Linter) -> CheckReport | None:
        checkout, paths, hook = self._checkout, self._covered(linter), linter.hook
        is_whole = hook.always_runs if hook else linter.targets is None or linter.tool in TYPE_CHECKERS
        if not paths and not is_whole:
            return None
        if linter.left_out:
            return CheckReport(name=linter.name, left_out=linter.left_out)
        if (note := failure_note(checkout, linter)).exists():
            return CheckReport(name=linter.name, problem=note.read_text())
        if linter.enforced:
            return self._check_format(linter, paths)
        before = {path: checkout.read(path) for path in self._paths}
        done, lines = self._run(linter, _only_reporting(linter), paths)
        rewritten = [path for path, content in before.items() if checkout.read(path) != content]
        for path in rewritten:
            checkout.write(path, before[path])
        if rewritten and not done.timed_out:
            return CheckReport(name=linter.name, findings=tuple(map(_unformatted, rewritten)))
        findings = [] if done.ok else [finding for line in lines if (finding := self._finding(linter, line))]
        report = report_of(checkout, linter.name, linter.tool, done, findings)
        is_known = linter.tool in _OUTPUT_OPTIONS or (linter.tool in FORMATTERS and done.exit_code > 1)
        if is_known and report.findings and not findings:  # it failed without a finding, so it never got to look
            return CheckReport(name=linter.name, problem=report.findings[0].message)
        return report.model_copy(update={"findings": tuple(filter(self._is_about_the_code, report.findings))})

    def _is_about_the_code(self, finding: Finding) -> bool:
        """Tell whether a finding says more than that a package which the project lists was not installed here."""
        found = _UNRESOLVED.search(finding.message)
        return not (found and found[1].lower() in self._checkout.environment.optional_imports)

    def _check_format(self, linter: Linter, paths: Sequence[str]) -> CheckReport:
        """Run a formatter on the project's own targets, since black ignores its exclusions for a named file."""
        checkout = self._checkout
        options = [word for word in linter.argv if word not in ("-q", "--quiet")]
        done = checkout.run([*options, "--check", *(linter.targets or ["."])], env=variables_for(checkout, linter))
        named = {checkout.relative(name) for name in re.findall(r"(?<!\S)\S+\.pyi?\b", plain(done.output))}
        if done.exit_code == 1 and named and "Traceback" not in done.output:
            return CheckReport(name=linter.name, findings=tuple(_unformatted(it) for it in paths if it in named))
        return report_of(checkout, linter.name, linter.tool, done, ())

    def _covered(self, linter: Linter) -> list[str]:
        if linter.hook:
            return [path for path in self._paths if linter.hook.covers(self._checkout.tree, path)]
        folders = [self._checkout.root / target for target in linter.targets or ["."]]
        sources = [path for path in self._paths if path.endswith((".py", ".pyi"))]
        return [path for path in sources if any((self._checkout.tree / path).is_relative_to(it) for it in folders)]

    def _run(self, linter: Linter, argv: Sequence[str], paths: Sequence[str]) -> tuple[ProcessResult, list[str]]:
        """Run a linter, and also return every line of its stdout, since the captured output may be cut."""
        checkout, lines = _with_launchers(self._checkout), list[bytes]()
        folder = self._folder(linter)
        names = [(checkout.tree / path).relative_to(folder).as_posix() for path in paths]
        argv = [*argv, *self._arguments(linter, [f"./{name}" if name.startswith("-") else name for name in names])]
        variables = variables_for(checkout, linter)
        if linter.tool != "ruff format":  # also for a script that calls ruff; old and new versions share this format
            variables |= {"RUFF_OUTPUT_FORMAT": "pylint", "RUFF_FORMAT": "pylint"}
        done = checkout.run(argv, cwd=folder, env=variables, on_line=lines.append)
        return done, [plain(line.decode(errors="replace")).rstrip() for line in lines]

    def _arguments(self, linter: Linter, names: list[str]) -> list[str]:
        if linter.hook:
            return names if linter.hook.takes_files else []
        if linter.targets is None or linter.tool in TYPE_CHECKERS:
            return list(linter.targets or ())
        if linter.tool == "flake8":  # it heeds excluded folders only while it walks them
            patterns = [re.sub(r"[][*?,\s]", "?", name) for name in names]
            return [f"--filename={','.join(f'*{pattern}' for pattern in patterns)}", *(linter.targets or ["."])]
        heed_exclusions = {"isort": ["--filter-files"], "ruff format": ["--force-exclude"]}.get(linter.tool, [])
        return [*(option for option in heed_exclusions if option not in linter.argv), *names]

    def _folder(self, linter: Linter) -> Path:
        return self._checkout.tree if linter.hook else self._checkout.root

    def _finding(self, linter: Linter, line: str) -> Finding | None:
        found = _FINDING.fullmatch(line)
        file = found and self._checkout.relative(self._folder(linter) / found["file"])
        if not (found and file and (self._checkout.tree / file).exists()) or _REMARK.match(found["message"]):
            return None
        message = re.sub(r"^error: |^\[([A-Z]+\d+|[a-z-]+)\] ", lambda m: f"{m[1]} " if m[1] else "", found["message"])
        code = _CODE.search(message)
        rule = next(filter(None, code.groups())) if code else linter.tool
        text = self._checkout.portable(_CODE.sub("", message, count=1))
        return Finding(code=rule, message=text, file=file, line=int(found["line"]))


def _unformatted(path: str) -> Finding:
    return Finding(code="format", message=UNFORMATTED, file=path)


def _only_reporting(linter: Linter) -> list[str]:
    ours = _OUTPUT_OPTIONS.get(linter.tool)
    if ours is None:
        return list(linter.argv)
    words = "\0".join(linter.argv).replace("--output-format\0", "--output-format=").split("\0")
    return [*(word for word in words if word not in ours and not _DROPPED_OPTIONS.fullmatch(word)), *ours]


def _base_copy(path: str) -> str:
    """Return the path for the base's version of a file. It lies beside the file, so the same settings apply."""
    return posixpath.join(posixpath.dirname(path), BASE_COPY_PREFIX + posixpath.basename(path))
