"""Say what kind of failure a thrown error is, and where in the test it happened."""

import posixpath
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from urllib.parse import unquote

from autofix.checkout import SandboxedCheckout
from autofix.contracts.roles import Role
from autofix.contracts.runs import Failure, FailureKind
from autofix.ecosystems.node.events import JsError
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.syntax import TestSource
from autofix.host.text import plain, shorten

_FRAME = re.compile(r"^[ \t]*at (?:async )?(?>.*? \()?(?P<path>.+?):(?P<line>\d+):\d+\)?$", re.M)
_FOREIGN_FRAME = re.compile(r"\s+at .*(node_modules/|node:|/reporters/)")
# How Node, TypeScript and bundlers name the place of a syntax error, which has no frame.
_PLACE = re.compile(
    r"(?<![^\s:'\"(])(?P<path>(?:[^\s:'\"(]*://)?[^\s:'\"(]+\.[cm]?[jt]sx?)(?::|\(|: .{0,1000}\()(?P<line>\d+)"
)
_TIMEOUT = re.compile(r"Exceeded timeout of \d|^(Error: )?(Timeout of \d+ms exceeded|(Test|Hook) timed out in \d)")
_NOT_CALLABLE = re.compile(r"(?<![\w$])([\w$]+)\)?(?:\(\.\.\.\))? is not a (?:function|constructor)")
_NOT_EXPORTED = re.compile(
    r"does not provide an export named '(?P<export>[^']+)'|Named export '(?P<named>[^']+)' not found"
    r"|TS(?:2305|2614|2724):.{0,500}? has no exported member (?:named )?'(?P<member>[^']+)'"
    r"|TS(?:2339|2551): Property '(?P<property>[^']+)' does not exist"
)
_NO_MODULE = re.compile(r"""(?:Cannot find module|Failed to resolve import|Failed to load url) ['"]?([^'"\s]+)""")
_MODULE = re.compile(r"""(?:[mM]odule |TS2724: )'"?([^'"]+)""")


@dataclass(frozen=True)
class NodeFrame:
    file: str
    line: int | None
    in_tests: bool


class NodeClassifier:
    def __init__(
        self,
        checkout: SandboxedCheckout,
        package: NodePackage,
        role: Callable[[str], Role],
        origins: Mapping[Path, Path],
    ) -> None:
        """Take `origins`, which maps each file that a build made to its source."""
        self._checkout = checkout
        self._role = role
        self._origins = origins
        self._own_packages = {member.name for member in (package, *package.workspace.members)} - {""}
        self._source = cache(lambda file: TestSource(checkout.tree / file, self._is_project_module))

    def tree_path(self, printed: str) -> str | None:
        name = unquote(printed[7:]).partition("?")[0] if printed.startswith("file://") else printed
        path = self._checkout.root / name
        return self._checkout.relative(self._origins.get(path, path))

    def failure(self, thrown: JsError, test_file: str) -> Failure:
        message, stack = plain(thrown.message), plain(thrown.stack)
        text = stack if message in stack else f"{message}\n{stack}"
        frames = self._frames(_FRAME, stack, test_file)
        places = self._frames(_PLACE, text, test_file) + frames if thrown.hint is FailureKind.LOAD else frames
        in_tests = sorted((frame for frame in places if frame.in_tests), key=lambda frame: frame.file != test_file)
        place = in_tests[0] if in_tests else NodeFrame(test_file, None, in_tests=True)
        missing = self._missing_name(text if thrown.hint is FailureKind.LOAD else message, thrown, frames, place)
        absent_module = self._checkout.portable(found[1]) if (found := _NO_MODULE.search(text)) else None
        headline = message if not thrown.name or message.startswith(thrown.name) else f"{thrown.name}: {message}"
        own_lines = (line for line in text.splitlines() if not _FOREIGN_FRAME.match(line))
        return Failure(
            kind=FailureKind.MISSING_NAME if missing else self._kind(thrown, message, frames, place),
            message=self._summary(headline) or "The test failed without a message.",
            detail=shorten(self._checkout.portable("\n".join(own_lines)).replace("file://", ""), 6000),
            file=place.file,
            line=place.line,
            further=tuple(self._summary(plain(later)) for later in thrown.further),
            missing_name=missing or absent_module,
        )

    def _summary(self, message: str) -> str:
        lines = [line.strip() for line in self._checkout.portable(message).splitlines() if line.strip()]
        return shorten(" ".join(lines[:4]), 300)

    def _kind(self, thrown: JsError, message: str, frames: list[NodeFrame], place: NodeFrame) -> FailureKind:
        if thrown.hint not in (None, FailureKind.ASSERTION):
            return thrown.hint
        if _TIMEOUT.search(message):
            return FailureKind.TIMEOUT
        if place.line and self._source(place.file).is_in_hook(place.line):
            return FailureKind.FIXTURE
        # An assertion that project code makes is one of its exceptions.
        if thrown.hint and (not frames or frames[0].in_tests or "expect" in message):
            return FailureKind.ASSERTION
        if re.match(r"(Error: )?(process\.exit unexpectedly called|process\.exit called)", message):
            return FailureKind.CRASH
        return FailureKind.LOAD if "Cannot find module" in message else FailureKind.EXCEPTION

    def _missing_name(self, text: str, thrown: JsError, frames: list[NodeFrame], place: NodeFrame) -> str | None:
        if thrown.hint is FailureKind.ASSERTION or (frames and not frames[0].in_tests):
            return None
        if found := _NOT_EXPORTED.search(text):
            module = _MODULE.search(text)
            is_ours = self._is_project_module(module[1]) if module else self._uses_project(place)
            return found[found.lastgroup or 0] if is_ours and place.line else None
        found = _NOT_CALLABLE.search(text)
        return found[1] if found and self._uses_project(place) else None

    def _uses_project(self, place: NodeFrame) -> bool:
        return place.line is not None and self._source(place.file).uses_project(place.line)

    def _is_project_module(self, specifier: str) -> bool:
        is_alias = specifier.startswith((".", "@/", "~", "#", "src/"))
        return is_alias or any(f"{specifier}/".startswith(f"{name}/") for name in self._own_packages)

    def _frames(self, pattern: re.Pattern[str], text: str, test_file: str) -> list[NodeFrame]:
        """Return the frames that lie in the project's own files, innermost first."""
        frames = []
        for found in pattern.finditer("\n".join(line for line in text.splitlines() if len(line) < 2000)):
            file = self.tree_path(found["path"])
            if file and "node_modules" not in file.split("/") and posixpath.isfile(self._checkout.tree / file):
                line = None if self._checkout.root / found["path"] in self._origins else int(found["line"])
                frames.append(NodeFrame(file, line, file == test_file or self._role(file).is_test_side))
        return frames
