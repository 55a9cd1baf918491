"""Group the events of `go test -json` by package and test."""

import json
from collections import defaultdict, deque
from dataclasses import dataclass, field

_KEPT_LINES = 400
_CRASH = ("panic: ", "fatal error: ")
_ENDINGS = ("--- FAIL", "--- PASS", "--- SKIP")


@dataclass
class GoCase:
    name: str
    state: str = "run"
    """This is the latest of the actions run, pause, cont, pass, fail and skip."""
    announced: bool = False
    """This is true if the test binary itself printed the result."""
    output: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))

    @property
    def function(self) -> str:
        return self.name.partition("/")[0]

    @property
    def has_ended(self) -> bool:
        return self.state in ("pass", "fail", "skip")


@dataclass
class PackageRun:
    cases: list[GoCase] = field(default_factory=list)
    """They are in the order of starting. A package and its `_test` package may each have a test of the same name."""
    state: str = "start"
    output: deque[str] = field(default_factory=lambda: deque(maxlen=_KEPT_LINES))
    panic: list[str] = field(default_factory=list)
    panicked: str | None = None
    """The panic was printed under this test function."""
    _named: dict[str, list[GoCase]] = field(default_factory=dict)

    def add_event(self, action: str, test: str | None, output: str) -> None:
        if test and action == "run":
            self.cases.append(GoCase(test))
            self._named.setdefault(test, []).append(self.cases[-1])
        same_name = self._named.get(test or "", [])
        case = next((each for each in same_name if not each.has_ended), same_name[-1] if same_name else None)
        if action == "output":
            if case and output.lstrip().startswith(_ENDINGS):
                case.announced = True
            self._print(case, output)
        elif action in ("pass", "fail", "skip"):
            # When a process exits with 0 during a test, Go files the package's "pass" under that test.
            (case if case and case.announced else self).state = action
        elif case and action in ("pause", "cont"):
            case.state = action

    def _print(self, case: GoCase | None, output: str) -> None:
        if output.startswith(("=== ", *_ENDINGS)) or output == "PASS\n":
            self.panic = []  # the process lives on, so a test only printed something like a panic
            return
        if output.startswith(_CRASH) and not self.panic:
            self.panicked = case.function if case else None
        if not self.panic and not output.startswith(_CRASH):
            (case or self).output.append(output)
        elif len(self.panic) < _KEPT_LINES:
            self.panic.append(output)


class GoEvents:
    def __init__(self) -> None:
        self.packages: dict[str, PackageRun] = defaultdict(PackageRun)
        self.build_output: list[str] = []

    def read(self, line: bytes) -> None:
        try:
            event = json.loads(line)
            action = event["Action"]
        except (ValueError, KeyError, TypeError):  # before Go 1.24, build failures come as plain text
            self.build_output.append(f"{line.decode(errors='replace')}\n")
            return
        if action == "build-output":
            self.build_output.append(event["Output"])
        elif package := event.get("Package"):
            self.packages[package].add_event(action, event.get("Test"), event.get("Output", ""))
