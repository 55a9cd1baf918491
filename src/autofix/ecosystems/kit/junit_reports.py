"""Turn the JUnit XML that a run wrote into results."""

import os
import re
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from autofix.checkout import SandboxedCheckout
from autofix.contracts.runs import Failure, FailureKind, Outcome, TestRef, TestResult
from autofix.ecosystems.kit.results import IsTest, Location, location_in, make_failure, make_result
from autofix.host import files

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

    from junitparser import TestCase

_JVM_FRAME = re.compile(r"\bat (?:\S+/)?((?:[\w$]+\.)*)[\w$]+\.[^.(\n]+\(([\w$]+\.\w+):(\d+)\)")
_FRAME = re.compile(r"(?<![\w./-])([\w./-]+\.\w+):(?:line )?(\d+)")
_EXCEPTION = re.compile(r"(Exception|Error)$")
_ASSERTION = re.compile(r"Assert|Comparison|Expectation|Failure|TestFailed|Verification")
_TIMEOUT = re.compile(r"TestTimedOut|ThreadTimeout|TimeoutException: .{0,500} timed out after")
# The last two record a failure after which the runner's own rerun passed. The gates do their own repeating.
_FAILURES = ("failure", "error", "flakyFailure", "flakyError")
_OUTPUT_FOLDERS = {".git", "target", "build", "node_modules"}


class JunitReports:
    """This reads the reports of one run. Create it before the run, so that it can ignore older report files."""

    def __init__(self, checkout: SandboxedCheckout, pattern: str, is_test: IsTest) -> None:
        self._checkout = checkout
        self._pattern = pattern
        self._is_test = is_test
        self._before = self._stamps()

    def read(self) -> tuple[list[TestResult], str | None]:
        """Return the results, and a description of the problem if a report cannot be read."""
        from junitparser import JUnitXml, JUnitXmlError, TestCase

        results, problem = [], None
        for file, stamp in self._stamps().items():
            if self._before.get(file) == stamp:
                continue
            try:
                suites = JUnitXml.fromstring(file.read_bytes())
            except (JUnitXmlError, SyntaxError) as error:  # every XML parser's error is a SyntaxError
                problem = f"{self._checkout.relative(file)} is not a JUnit report: {error}"
                continue
            # Node's reporter puts a test without a suite straight under the root.
            cases = [("", case) for case in suites.iterchildren(TestCase)]  # type: ignore[no-untyped-call]
            cases += [(suite.name or "", case) for suite in suites for case in suite]
            results += [self._result(case, suite, file) for suite, case in cases]
        return results, problem

    def _stamps(self) -> dict[Path, int]:
        found = sorted(self._checkout.root.glob(self._pattern))
        return {file: file.stat().st_ctime_ns for file in found if files.is_plain(file)}

    def _result(self, case: "TestCase", suite: str, report: Path) -> TestResult:
        owner, name = case.classname or suite, case.name or ""
        outer, *nested = owner.split("$")
        stated = case._elem.get("file")
        file = (self._checkout.relative(stated) if stated else None) or self._source(outer, report) or owner
        # Without a name, it is the class that failed: in its set-up, or while loading.
        whole = name in ("", owner, "initializationError")
        function = None if whole else ".".join([*nested, re.split(r"[(\[]", name)[0].strip() or name])
        # GoogleTest and CTest mark a disabled test by this attribute alone.
        skipped = case.is_skipped or case._elem.get("status") in ("notrun", "disabled", "skipped")
        outcome: Outcome | Failure = Outcome.SKIPPED if skipped else Outcome.PASSED
        if (reported := next((each for each in case._elem if each.tag in _FAILURES), None)) is not None:
            outcome = self._failure(reported, report, whole=whole)
        return make_result(f"{owner}#{name}", TestRef(file=file, function=function), outcome)

    def _failure(self, reported: "Element", report: Path, *, whole: bool) -> Failure:
        thrown, trace = reported.get("type", ""), reported.findtext("stackTrace") or reported.text or ""
        places = [
            Location(file, int(line))
            for package, name, line in _JVM_FRAME.findall(trace)
            if (file := self._source(package + PurePosixPath(name).stem, report))
        ] or [place for path, line in _FRAME.findall(trace) if (place := location_in(self._checkout, path, line))]
        kind, at = FailureKind.EXCEPTION, next(filter(self._is_test, places), None)
        message = reported.get("message") or trace
        # Some runners file every exception under <failure>, so its type decides.
        if whole:
            kind = FailureKind.FIXTURE
        elif _TIMEOUT.search(f"{thrown}: {message}"):
            kind = FailureKind.TIMEOUT
        elif _ASSERTION.search(thrown) or (
            reported.tag in ("failure", "flakyFailure") and not _EXCEPTION.search(thrown)
        ):
            kind = FailureKind.ASSERTION
        elif thrown not in message:
            message = f"{thrown}: {reported.get('message', '')}"
        return make_failure(self._checkout, kind, message, trace, at)

    def _source(self, dotted: str, report: Path) -> str | None:
        """Find the source file of a class. If several modules have one, take the nearest to the report."""
        wanted = f"/{dotted.replace('.', '/')}"
        same_name = self._by_stem.get(wanted.rpartition("/")[2], [])
        fitting = [file for file in same_name if str(file.with_suffix("")).endswith(wanted)]
        nearest = max(fitting, key=lambda file: len(os.path.commonpath([file, report])), default=None)
        return self._checkout.relative(nearest) if nearest else None

    @cached_property
    def _by_stem(self) -> dict[str, list[Path]]:
        found: dict[str, list[Path]] = {}
        for parent, folders, names in os.walk(self._checkout.root):
            if "src" not in Path(parent).relative_to(self._checkout.root).parts:  # under src, `build` is a package
                folders[:] = [folder for folder in folders if folder not in _OUTPUT_FOLDERS]
            for name in sorted(names):
                if not name.endswith((".class", ".xml", ".properties")):
                    found.setdefault(Path(name).stem, []).append(Path(parent, name))
        return found
