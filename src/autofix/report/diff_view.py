"""Parse a patch into rows for the HTML report, with what the gates learned about each line."""

import codecs
import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby, pairwise, takewhile

from autofix.contracts.gates import GateStatus, Mutant
from autofix.contracts.runs import Finding
from autofix.report.data import ReportData

MOST_ROWS = 4000
LONGEST_ROW = 2000
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)")
_KINDS = {"+": "added", "-": "removed", " ": "same"}
_REMARKS = {"new file": "new", "deleted file": "deleted", "new mode": "mode changed", "Binary files": "binary"}


@dataclass
class DiffRow:
    kind: str
    """One of added, removed and same, or gap for the start of a hunk."""
    text: str
    old: int | None = None
    new: int | None = None
    changed: tuple[int, int] = (0, 0)
    """The part of the text that differs from the line which it replaces, or which replaces it."""
    exercised: bool | None = None
    survivors: list[Mutant] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


@dataclass
class FileDiff:
    path: str
    remarks: list[str] = field(default_factory=list)
    rows: list[DiffRow] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    rows_left_out: int = 0
    is_test: bool = False

    def row_at(self, line: int | None) -> DiffRow | None:
        return next((row for row in self.rows if line and row.new == line), None)


def file_diffs(data: ReportData) -> list[FileDiff]:
    """Return the changed files, with the fix first and its tests after it."""
    files = [_parsed(section) for section in f"\n{data.patch or ''}".split("\ndiff --git ")[1:]]
    red = data.gate("red")
    tests = {test.file for test in (*data.suite, *(red.evidence.tests if red else ()))}
    for file in files:
        file.is_test = file.path in tests
    files.sort(key=lambda file: file.is_test)
    rows_left = MOST_ROWS
    for file in files:
        file.rows, file.rows_left_out = file.rows[:rows_left], max(len(file.rows) - rows_left, 0)
        rows_left -= len(file.rows)
        _emphasise(file.rows)
    _annotate({file.path: file for file in files}, data)
    return files


def _parsed(section: str) -> FileDiff:
    header, *lines = section.split("\n")
    file = FileDiff(_path(header))
    old = new = 0
    for line in lines:
        if hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            file.rows.append(DiffRow("gap", hunk[3]))
        elif not file.rows:
            file.remarks += [remark for start, remark in _REMARKS.items() if line.startswith(start)]
        elif kind := _KINDS.get(line[:1]):
            text = line[1:].removesuffix("\r")
            if len(text) > LONGEST_ROW:
                text = f"{text[:LONGEST_ROW]} [{len(text) - LONGEST_ROW:,} characters cut]"
            file.rows.append(DiffRow(kind, text, None if kind == "added" else old, None if kind == "removed" else new))
            old, new = old + (kind != "added"), new + (kind != "removed")
    file.added, file.removed = (sum(row.kind == kind for row in file.rows) for kind in ("added", "removed"))
    return file


def _path(header: str) -> str:
    """Return the path in `a/PATH b/PATH`. Git quotes each as in C if it holds a quote or a control character."""
    first = header[: len(header) // 2]
    if first.startswith('"'):
        first = codecs.decode(first[1:-1].encode(), "unicode_escape").encode("latin-1").decode(errors="replace")
    return first.removeprefix("a/")


def _emphasise(rows: list[DiffRow]) -> None:
    for before, after in _replacements(rows):
        start = _common_prefix_length(before.text, after.text)
        end = _common_prefix_length(before.text[start:][::-1], after.text[start:][::-1])
        if len(after.text[:start].strip()) + end > len(min(before.text.strip(), after.text.strip(), key=len)) / 2:
            before.changed, after.changed = (start, len(before.text) - end), (start, len(after.text) - end)


def _common_prefix_length(one: str, other: str) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))


def _replacements(rows: list[DiffRow]) -> Iterator[tuple[DiffRow, DiffRow]]:
    runs = [list(run) for _, run in groupby(rows, key=lambda row: row.kind)]
    for first, second in pairwise(runs):
        if (first[0].kind, second[0].kind) == ("removed", "added") and len(first) == len(second):
            yield from zip(first, second, strict=True)


def _annotate(files: dict[str, FileDiff], data: ReportData) -> None:
    rows: defaultdict[str | None, dict[int | None, DiffRow]] = defaultdict(dict)
    rows |= {path: {row.new: row for row in file.rows if row.new} for path, file in files.items()}
    for gate in data.gates:
        for covered in gate.evidence.coverage:
            marks = dict.fromkeys(covered.exercised, True) | dict.fromkeys(covered.missed, False)
            for number in marks.keys() & rows[covered.file].keys():
                rows[covered.file][number].exercised = marks[number]
        for mutant in gate.evidence.mutants:
            if mutant.survived and mutant.file in files and (shown := files[mutant.file].rows):
                # Lines that were taken from the end of a file leave no line in their place.
                rows[mutant.file].get(mutant.line, shown[-1]).survivors.append(mutant)
        for finding in gate.evidence.findings if gate.status is not GateStatus.PASSED else ():
            if row := rows[finding.file].get(finding.line):
                row.findings.append(finding)
