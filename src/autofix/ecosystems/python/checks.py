"""Run a project's linters and formatters."""

import hashlib
import posixpath
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from autofix.contracts.runs import CheckReport, Finding
from autofix.ecosystems.python.linters import FORMATTERS, SETTINGS_FILES, TYPE_CHECKERS, Linter
from autofix.ecosystems.site import Site
from autofix.ecosystems.tree import Tree
from autofix.host import files
from autofix.host.process import Completed
from autofix.host.redact import redact
from autofix.host.text import plain, telling_lines

TWIN_PREFIX = ".autofix-base."
# One finding a line, whatever the project's settings say.
_OUTPUT_OPTIONS = {
    "ruff check": ("--no-fix", "--force-exclude"),
    "flake8": ("--format=default", "--jobs=1"),
    "pylint": ("--output-format=text", "--msg-template={path}:{line}: {msg_id} {msg}"),
    "mypy": ("--no-pretty", "--show-error-codes", "--no-color-output"),
    "pyright": (),
}
_IN_THE_WAY = re.compile(
    r"--(fix|fix-only|unsafe-fixes|exit-non-zero-on-fix|diff|statistics|quiet|install-types|non-interactive)"
    r"|--output-format=.*"
)
_FINDING = re.compile(r"\s*(?P<file>[^:]+?):(?P<line>\d+)(?::\d+)*(?::| -) (?P<message>.+)")
_CODE = re.compile(r"^([A-Z]+\d+):? (?:\[\*\] )?|\s+\[([a-z-]+)\]$| \((report\w+)\)$")
_REMARK = re.compile("(note|warning|information): ")
_NOT_FOUND = (126, 127)


def tool_folder(site: Site, requirements: Sequence[str]) -> Path:
    """The environment of a hook that has requirements of its own."""
    return site.env_dir / "hooks" / hashlib.sha256("\n".join(requirements).encode()).hexdigest()[:12]


def failure_note(site: Site, linter: Linter) -> Path:
    """Where set-up says why it could not install the linter."""
    return tool_folder(site, [linter.name]).with_suffix(".txt")


def note_failure(site: Site, linter: Linter, done: Completed) -> None:
    note = f"It could not be installed.\n{telling_lines(done.output)}"
    files.write_atomically(failure_note(site, linter), redact(site.portable(note)))


def variables_for(site: Site, linter: Linter) -> dict[str, str]:
    # mypy's cache trusts a file's size and second of change, so no run may inherit another's.
    variables = {"MYPY_CACHE_DIR": f"{site.temp}/mypy", "RUFF_NO_CACHE": "true", "NO_COLOR": "1"}
    if linter.hook and linter.hook.requirements:
        folder = tool_folder(site, linter.hook.requirements)
        variables |= {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{site.confinement().variables['PATH']}"}
    return variables


class Checker:
    def __init__(self, site: Site, base: Tree, paths: Sequence[str]) -> None:
        self._site = site
        self._base = base
        self._settings = {path: base.read(path) for path in paths if posixpath.basename(path) in SETTINGS_FILES}
        self._paths = [path for path in paths if self._read(path) is not None]

    def check(self, linters: Iterable[Linter]) -> list[CheckReport]:
        """With the base's settings: a change cannot switch off the rule that it breaks."""
        with self._written(self._settings):
            return [report for linter in linters if linter.checks and (report := self._check(linter))]

    def format(self, linters: Iterable[Linter]) -> None:
        """A file that a formatter would also change on the base is left alone, or the fix would drown in its diff."""
        for linter in linters:
            paths = self._covered(linter) if linter.formats else []
            before = {path: self._read(path) for path in paths}
            twins = {_twin(path): self._base.read(path) for path in paths if path in self._base}
            if paths and not failure_note(self._site, linter).exists():
                with self._written(twins):
                    self._run(linter, linter.argv, [*paths, *twins])
                    for path in paths:
                        if self._read(_twin(path)) != twins.get(_twin(path)):
                            self._write(path, before[path])

    def _check(self, linter: Linter) -> CheckReport | None:
        site, paths, hook = self._site, self._covered(linter), linter.hook
        is_whole = hook.always_runs if hook else linter.targets is None or linter.tool in TYPE_CHECKERS
        if not paths and not is_whole:
            return None
        if (note := failure_note(site, linter)).exists():
            return CheckReport(name=linter.name, problem=note.read_text())
        before = {path: self._read(path) for path in self._paths}
        done, lines = self._run(linter, _only_reporting(linter), paths)
        rewritten = [path for path, content in before.items() if self._read(path) != content]
        for path in rewritten:
            self._write(path, before[path])
        if done.timed_out:
            return CheckReport(name=linter.name, problem=f"It ran out of time after {done.seconds:.0f} s.")
        findings = [Finding(code="format", message="The file is not formatted.", file=path) for path in rewritten]
        if not done.ok and not findings:
            findings = [finding for line in lines if (finding := self._finding(linter, line))]
        if done.ok or findings:
            return CheckReport(name=linter.name, findings=tuple(findings))
        output = site.portable(telling_lines(done.output))
        is_known = linter.tool in _OUTPUT_OPTIONS or (linter.tool in FORMATTERS and done.exit_code > 1)
        if done.exit_code in _NOT_FOUND or is_known:  # it failed without a finding, so it never got to look
            return CheckReport(name=linter.name, problem=output)
        return CheckReport(name=linter.name, findings=(Finding(code="failed", message=f"It fails:\n{output}"),))

    def _covered(self, linter: Linter) -> list[str]:
        if linter.hook:
            return [path for path in self._paths if linter.hook.covers(path, self._read(path) or b"")]
        folders = [self._site.root / target for target in linter.targets or ["."]]
        sources = [path for path in self._paths if path.endswith((".py", ".pyi"))]
        return [path for path in sources if any((self._site.tree / path).is_relative_to(it) for it in folders)]

    def _run(self, linter: Linter, argv: Sequence[str], paths: Sequence[str]) -> tuple[Completed, list[str]]:
        """The lines are all of stdout, also where the captured output is cut."""
        site, lines = self._site, list[bytes]()
        folder = self._folder(linter)
        names = [(site.tree / path).relative_to(folder).as_posix() for path in paths]
        argv = [*argv, *self._arguments(linter, [f"./{name}" if name.startswith("-") else name for name in names])]
        variables = variables_for(site, linter)
        if linter.tool == "ruff check":  # the one name for it that old and new versions share
            variables |= {"RUFF_OUTPUT_FORMAT": "pylint", "RUFF_FORMAT": "pylint"}
        done = site.run(argv, cwd=folder, env=variables, on_line=lines.append)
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
        return self._site.tree if linter.hook else self._site.root

    def _finding(self, linter: Linter, line: str) -> Finding | None:
        found = _FINDING.fullmatch(line)
        file = found and self._site.relative(self._folder(linter) / found["file"])
        if not (found and file and (self._site.tree / file).exists()) or _REMARK.match(found["message"]):
            return None
        message = re.sub(r"^error: |^\[([A-Z]+\d+|[a-z-]+)\] ", lambda m: f"{m[1]} " if m[1] else "", found["message"])
        code = _CODE.search(message)
        return Finding(
            code=next(filter(None, code.groups())) if code else linter.tool,
            message=self._site.portable(_CODE.sub("", message, count=1)),
            file=file,
            line=int(found["line"]),
        )

    @contextmanager
    def _written(self, contents: Mapping[str, bytes | None]) -> Iterator[None]:
        before = {path: self._read(path) for path in contents}
        try:
            for path, content in contents.items():
                self._write(path, content)
            yield
        finally:
            for path, content in before.items():
                self._write(path, content)

    def _read(self, path: str) -> bytes | None:
        file = self._site.tree / path
        return file.read_bytes() if file.resolve() == file and file.is_file() else None

    def _write(self, path: str, content: bytes | None) -> None:
        """Never through a link, which the tree or a hook may have made."""
        file = self._site.tree / path
        if file.parent.resolve() != file.parent or not file.parent.is_dir():
            return
        if content is None or self._read(path) is None:
            files.remove(file)
        if content is not None and content != self._read(path):
            file.write_bytes(content)


def _only_reporting(linter: Linter) -> list[str]:
    ours = _OUTPUT_OPTIONS.get(linter.tool)
    if ours is None:
        return list(linter.argv)
    words = "\0".join(linter.argv).replace("--output-format\0", "--output-format=").split("\0")
    return [*(word for word in words if word not in ours and not _IN_THE_WAY.fullmatch(word)), *ours]


def _twin(path: str) -> str:
    """For the base's version of a file: beside it, so that the same settings apply."""
    return posixpath.join(posixpath.dirname(path), TWIN_PREFIX + posixpath.basename(path))
