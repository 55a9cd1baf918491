"""Tell from Dart's error text why a test failed."""

import posixpath
import re
from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import unquote

from autofix.contracts.runs import Failure, FailureKind
from autofix.host.text import plain, shorten

# "test/a_test.dart 13:9" in package:test's traces, "(file:///app/lib/a.dart:112:34)" in the VM's.
_PLACE = re.compile(r"(?<![^\s():])(?:\w+:(?=file:))?((?:package:|file://)?[^\s():]+\.dart)[ :](\d+)")
_COMPILE_ERROR = re.compile(r"(?<![^\s:])([^\s:]+\.dart):(\d+):\d+: Error: (.*)")
_MISSING_NAME = re.compile(
    r"(?:Method not found:|Member not found:|Undefined name|No named parameter with the name"
    r"|Couldn't find constructor|Error when reading(?= '(?:.*/)?lib/)) '(.+?)'"
    r"|(?:The (?:method|getter|setter|operator)|Type) '(.+?)' (?:isn't defined|not found)"
    r"|'(.+?)' isn't a type"
)
_BANNER = re.compile(r"^[═╡╞ ]*(?:EXCEPTION CAUGHT BY.*)?$")
_END_OF_SUMMARY = re.compile(r"When the exception was thrown|The relevant error-causing|The test description|#\d+ ")


@dataclass(frozen=True)
class DartPackage:
    """This translates the paths in Dart's output to paths in the tree."""

    name: str
    root: str
    relative: Callable[[str], str | None]
    """This converts a printed file path to a path in the tree."""

    def path_of(self, location: str) -> str | None:
        if location.startswith(f"package:{self.name}/"):
            return posixpath.normpath(posixpath.join(self.root, "lib", location.partition("/")[2]))
        if location.startswith("package:"):
            return None
        return self.relative(unquote(location.removeprefix("file://")).replace("\\", "/"))


def run_failure(text: str, file: str, package: DartPackage, *, is_assertion: bool = False) -> Failure:
    """Build the failure of a test that ran. Only the text tells a widget test's failed `expect` from an error."""
    places = [(path, int(line)) for location, line in _PLACE.findall(text) if (path := package.path_of(location))]
    if is_assertion or re.search(r"The following TestFailure (object )?was thrown", text):
        kind = FailureKind.ASSERTION
    elif re.search(r"TimeoutException after .{0,100}Test timed out", text):
        kind = FailureKind.TIMEOUT
    else:
        kind = FailureKind.EXCEPTION
    line = next((line for path, line in places if path == file), None)
    return Failure(kind=kind, message=_summary(text), detail=shorten(plain(text), 8000), file=file, line=line)


def load_failure(text: str, file: str, package: DartPackage) -> Failure:
    errors = [(package.path_of(path), int(line), message) for path, line, message in _COMPILE_ERROR.findall(text)]
    names = [_MISSING_NAME.match(message) if path == file else None for path, _, message in errors]
    missing = next(filter(None, names[0].groups())) if names and names[0] and all(names) else None
    return Failure(
        kind=FailureKind.MISSING_NAME if missing else FailureKind.LOAD,
        message=errors[0][2] if errors else _summary(text),
        detail=shorten(plain(text), 8000),
        file=file,
        line=next((line for path, line, _ in errors if path == file), None),
        missing_name=missing,
    )


def _summary(text: str) -> str:
    lines: list[str] = []
    for line in map(str.strip, plain(text).splitlines()):
        if lines and (_END_OF_SUMMARY.match(line) or _PLACE.match(line) or line.startswith(("package:", "dart:"))):
            break
        if not _BANNER.match(line) and not line.startswith("The following TestFailure"):
            lines.append(line)
    return re.sub(r"#[0-9a-f]{5}\b", "", " ".join(lines[:4]))[:400] or "The test failed."
