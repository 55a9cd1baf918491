"""Find one app's crashes in what a device logs about all of them."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import takewhile

from autofix.contracts.runs import Finding
from autofix.host.text import plain

_LOGCAT_FORMATS = (
    re.compile(r"^\S+ \S+ [VDIWEF]/(?P<tag>.{0,200}?)\s*\(\s*(?P<pid>\d+)\): ?(?P<text>.*)"),  # -v time
    re.compile(r"^\S+ \S+ +(?P<pid>\d+) +\d+ [VDIWEF] (?P<tag>.{0,200}?)\s*: ?(?P<text>.*)"),  # -v threadtime
)
LATER_FLUTTER_ERROR = "Another exception was thrown: "
"""Flutter logs its first error in full, and of each later one only the summary, after these words."""
# These leave the process alive, so only the log tells. Each is followed by at most so many lines of explanation.
_RUNTIME_ERRORS = (
    ("flutter_exception", re.compile(r"Unhandled Exception: .*"), 0),
    ("flutter_exception", re.compile(r"EXCEPTION CAUGHT BY [A-Z ]*[A-Z]"), 5),
    ("flutter_exception", re.compile(rf"{LATER_FLUTTER_ERROR}.*"), 0),
    ("js_exception", re.compile(r"Unhandled JS Exception: .*"), 0),
    ("js_exception", re.compile(r"\b\w*Error: .{0,1000}, js engine: \w+"), 0),
)
_FIRST_DART_FRAME, _DART_FRAME = re.compile(r"#0 +\S"), re.compile(r"#\d+ +\S")
_JS_ERROR = re.compile(r"\b\w{0,100}Error: [^\n]*")
_COMPONENT_STACK = re.compile(r"componentStack: '|This error is located at:")
_LONGEST_MESSAGE, _LONGEST_STACK = 8, 100  # in lines


@dataclass(frozen=True)
class _Line:
    tag: str
    pid: str
    text: str
    whole: str


def read_logcat(logcat: str, package: str, pids: Iterable[str]) -> tuple[list[str], list[Finding]]:
    """Return the log lines that are by or about the app, and the problems among them."""
    lines = list(_parse(logcat))
    process = rf"{re.escape(package)}(?::[\w.]+)?"
    own = set(pids)
    for line in lines:
        if found := re.match(rf"Start proc (\d+):{process}/|Process: {process}, PID: (\d+)", line.text):
            own.add(found[1] or found[2])
    mention = re.compile(rf"(?<![\w.]){process}(?![\w.])")
    kept = [line for line in lines if line.pid in own or mention.search(line.text)]
    problems = [
        *_java_crashes([line for line in lines if line.pid in own and line.tag == "AndroidRuntime"]),
        *_native_crashes(lines, process, own),
        *_anrs([line for line in lines if line.tag == "ActivityManager"], process),
        *runtime_errors([line.text for line in lines if line.pid in own and line.tag in ("flutter", "ReactNativeJS")]),
    ]
    return [line.whole for line in kept], list(dict.fromkeys(problems))


def runtime_errors(messages: list[str]) -> Iterator[Finding]:
    """Yield the errors that Flutter or React Native caught and logged."""
    for index, message in enumerate(messages):
        for code, pattern, more in _RUNTIME_ERRORS:
            if found := pattern.search(message):
                yield _finding(code, found[0], *takewhile(str.strip, messages[index + 1 : index + 1 + more]))
                break
        else:
            yield from filter(None, (_failed_widget(messages, index), _failed_component(messages, index)))


def _failed_widget(messages: list[str], index: int) -> Finding | None:
    """Read a grey screen. A release build logs only the error and its stack, which must show a widget's build."""
    stack = list(takewhile(_DART_FRAME.match, messages[index + 1 : index + 1 + _LONGEST_STACK]))
    is_bare = stack and _FIRST_DART_FRAME.match(stack[0]) and not messages[index].endswith("this was the stack:")
    is_build = is_bare and any("Element.performRebuild (package:flutter/" in frame for frame in stack)
    return _finding("flutter_exception", messages[index]) if is_build else None


def _failed_component(messages: list[str], index: int) -> Finding | None:
    """Read an error in rendering. Only its component stack tells it from one that the app has caught and logs."""
    if error := _JS_ERROR.search(messages[index]):
        following = takewhile(lambda line: not _JS_ERROR.search(line), messages[index + 1 : index + _LONGEST_MESSAGE])
        if any(map(_COMPONENT_STACK.search, (error[0], *following))):
            return _finding("js_exception", _COMPONENT_STACK.split(error[0])[0].rstrip("] "))
    return None


def read_crash_report(report: str, bundle_id: str, udid: str) -> Finding | None:
    """Read an .ips file (two JSON documents), if it is this app's. A Mac keeps all simulators' reports together."""
    try:
        header, body = (json.loads(document) for document in report.split("\n", 1))
    except ValueError:
        return None
    if header.get("bundleID") != bundle_id or not body.get("coalitionName", "").endswith(udid):
        return None
    exception = body.get("exception", {})
    return _finding("native_crash", exception.get("type", "Crashed"), exception.get("signal", ""))


def _parse(logcat: str) -> Iterator[_Line]:
    for whole in logcat.splitlines():
        if found := _LOGCAT_FORMATS[0].match(whole) or _LOGCAT_FORMATS[1].match(whole):
            yield _Line(found["tag"], found["pid"], found["text"], whole)


def _java_crashes(lines: list[_Line]) -> Iterator[Finding]:
    for index, line in enumerate(lines):
        if line.text.startswith("FATAL EXCEPTION"):
            cause = [after.text for after in lines[index + 1 : index + 4] if not after.text.startswith("Process: ")]
            in_js = any("JavascriptException" in text for text in cause)
            yield _finding("js_exception" if in_js else "java_crash", *(cause or [line.text]))


def _native_crashes(lines: list[_Line], process: str, own: set[str]) -> Iterator[Finding]:
    # libc's line cuts the name to 15 characters, so the tombstone's says whose it is.
    named = (re.match(rf"pid: (\d+),.*>>> {process} <<<", line.text) for line in lines if line.tag == "DEBUG")
    crashed = {found[1] for found in named if found}
    signals = {line.pid: found[0] for line in lines if (found := re.match(r"Fatal signal \d+ \(\w+\)", line.text))}
    for pid in sorted(crashed | (own & set(signals))):
        yield _finding("native_crash", signals.get(pid, "Crashed in native code"))


def _anrs(lines: list[_Line], process: str) -> Iterator[Finding]:
    for index, line in enumerate(lines):
        if found := re.match(rf"ANR in {process}(?![\w.])", line.text):
            reasons = [after.text for after in lines[index + 1 : index + 4] if after.text.startswith("Reason: ")]
            yield _finding("anr", f"{found[0]}.", *reasons)


def _finding(code: str, *parts: str) -> Finding:
    return Finding(code=code, message=plain(" ".join(" ".join(parts).split()))[:500])
