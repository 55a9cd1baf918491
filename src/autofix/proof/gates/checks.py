"""Check that the project's lint, type check and build report nothing new. A check that did not run never passes."""

import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import UNFORMATTED, CheckReport, Execution, Finding
from autofix.host.text import counted, some
from autofix.proof.case import Case, Judgement, evidence
from autofix.proof.compare import unpaired

_CANNOT_START = re.compile(
    r"command not found|: not found|No such file or directory|No module named|Cannot find (module|package)|Error 127"
)
_COMPLAINT = re.compile(r"error\b|cannot|could not|not found|no such|denied", re.I)
# The rules of pycodestyle, isort, Ruff, Pylint and ESLint that are about white space, quotes, commas and import order.
_LAYOUT_RULE = re.compile(
    r"E[123]\d\d|E50[12]|W[23]9\d|W50\d|[IQ]00\d|(COM|C)81\d|C030[0-5]|prettier/prettier|@stylistic/.*|import/order"
    r"|indent|semi|quotes|comma-dangle|eol-last|max-len|padded-blocks|no-(trailing-|multi-)spaces"
    r"|no-multiple-empty-lines|[a-z-]*-spacing|space-[a-z-]*"
)
_OFTEN = 5
_NEVER_CLEAN = 25  # a check with so many old findings stops no merge, so one precedent is enough
_NOT_ENFORCED = "A rule that the base does not keep either, and that the change breaks at {}"


@dataclass
class _Outcomes:
    """What became of each check, and of its findings."""

    new: list[Finding] = field(default_factory=list)
    customary: list[Finding] = field(default_factory=list)
    unformatted: list[Finding] = field(default_factory=list)
    passed: list[str] = field(default_factory=list)
    broken: list[str] = field(default_factory=list)
    unchecked: dict[str, str] = field(default_factory=dict)

    def add(self, case: Case, before: CheckReport | None, report: CheckReport) -> None:
        found, undecided = _compare(case, before, report)
        self.customary += (usual := _customary(before, found, case.gives_feedback))
        found = [finding for finding in found if finding not in usual]
        for finding in found:
            # An agent can be told to format. A person's fix is no less right for its layout.
            is_layout = finding.message.startswith(UNFORMATTED) or _LAYOUT_RULE.fullmatch(finding.code)
            named = finding.model_copy(update={"message": f"{finding.message} ({report.name} {finding.code})"})
            (self.unformatted if is_layout and not case.gives_feedback else self.new).append(named)
        if report.left_out:
            self.unchecked[report.name] = f"did not run: {report.left_out}"
        elif found:
            return
        elif (failure := _failure(report)) and before and not _failure(before):
            self.broken.append(report.name)
            self.unchecked[report.name] = f"ran on the base, but not to its end on the change: {_error_line(failure)}"
        elif failure:
            either = ", on the base either" if before else ""
            self.unchecked[report.name] = f"gave no full result{either}: {_error_line(failure)}"
        elif undecided:
            reason = f"had {counted(undecided, 'finding')} in old code, and no base result to compare"
            self.unchecked[report.name] = reason
        else:
            self.passed.append(report.name)


def judge(case: Case) -> Judgement:
    run = case.lab.check(case.tree, [change.path for change in case.changes])
    if not run.reports:
        return Judgement(GateStatus.SKIPPED, "no_checks", "No lint, type check or build applies to the changed files")
    on_base, base_runs = _base_reports(case, [report for report in run.reports if report.findings or report.problem])
    found = _Outcomes()
    for report in run.reports:
        found.add(case, on_base.get(report.name), report)
    failures = ((report.name, _failure(report)) for report in run.reports if report.name in found.unchecked)
    notes = [Finding(code="could_not_run", message=f"{name}: {failure}") for name, failure in failures if failure]
    shown = evidence(
        findings=found.new,
        notes=[*found.unformatted, *notes],
        runs=[run.execution, *base_runs],
        not_checked=[*_sentences(found.unchecked), *map(_NOT_ENFORCED.format, found.customary[:1])],
    )
    return Judgement(*_conclusion(run.reports, found), shown)


def _conclusion(reports: Sequence[CheckReport], found: _Outcomes) -> tuple[GateStatus, str | None, str]:
    if found.new:
        return GateStatus.FAILED, "new_findings", f"{counted(len(found.new), 'new finding')}. {found.new[0]}"
    if found.broken:
        return GateStatus.REVIEW, "check_broken", f"Please review: {found.broken[0]} {found.unchecked[found.broken[0]]}"
    if doubtful := next((report for report in reports if report.doubt), None):
        return GateStatus.REVIEW, "check_weakened", f"Please review: {doubtful.name} {doubtful.doubt}"
    facts = [f"nothing new from {', '.join(found.passed)}"] if found.passed else []
    if places := dict.fromkeys(f"{it.file}:{it.line}" if it.line else str(it.file) for it in found.unformatted):
        facts.append(f"the formatting needs mending in {some(places)}")
    if found.unchecked:
        facts.append(f"not checked: {some(found.unchecked)}")
    message = (text := "; ".join(facts))[0].upper() + text[1:]
    if not found.passed:
        return GateStatus.SKIPPED, "checks_unusable" if found.unchecked else "not_formatted", message
    return GateStatus.PASSED, None, message


def _base_reports(case: Case, wanted: Sequence[CheckReport]) -> tuple[dict[str, CheckReport], list[Execution]]:
    """Run the checks on the base. A check that only new files trigger runs there on old files of the same type."""
    if not wanted:
        return {}, []
    lab, changed = case.lab, [change.path for change in case.changes]
    runs = [lab.check(lab.base.id, changed, only=[report.name for report in wanted])]
    added = [path for path in changed if path not in lab.base]
    ran = {report.name for report in runs[0].reports}
    missing = [report for report in wanted if report.name not in ran]
    is_in_doubt = any(it.problem or any(finding.file not in added for finding in it.findings) for it in missing)
    if is_in_doubt and (similar := _nearest_of_same_kind(added, lab.base.entries)):
        runs.append(lab.check(lab.base.id, similar))
    # A step that was left out may have the name of one that ran.
    reports = {report.name: report for run in reversed(runs) for report in run.reports if not report.left_out}
    return reports, [run.execution for run in runs]


def _nearest_of_same_kind(paths: Iterable[str], others: Iterable[str]) -> list[str]:
    by_suffix = defaultdict(list)
    for other in others:
        by_suffix[posixpath.splitext(other)[1]].append(other)
    nearest = {
        max(alike, key=lambda other: len(posixpath.commonpath([path, other])))
        for path in paths
        if (alike := by_suffix[posixpath.splitext(path)[1]])
    }
    return sorted(nearest)


def _failure(report: CheckReport) -> str | None:
    """Return what the tool said, if it stopped early or failed without naming a file."""
    return report.problem or next((finding.message for finding in report.findings if finding.file is None), None)


def _compare(case: Case, before: CheckReport | None, after: CheckReport) -> tuple[list[Finding], int]:
    """Return the findings that the change brought, and how many others may or may not be new."""
    moved = {change.path for change in case.changes if not (change.before and change.after)}
    flagged = {finding.file for finding in after.findings}
    added = {change.path: case.added_lines(change) for change in case.changes if change.path in flagged}

    def key(finding: Finding) -> tuple[str | None, str, str]:
        # Lines shift, and a renamed file brings its findings along.
        return None if finding.file in moved else finding.file, *_rule_of(finding)

    def is_in_new_code(finding: Finding) -> bool:
        return finding.file in moved or finding.line in added.get(finding.file or "", ())

    located = [finding for finding in after.findings if finding.file]
    placeless = [finding for finding in after.findings if not finding.file]
    known = [finding for finding in (before.findings if before else ()) if finding.file]
    # Among equal findings, the one in new code is the new one.
    unknown = unpaired(sorted(located, key=is_in_new_code), known, key)
    if before and not _failure(before):
        return unknown + placeless, 0
    if len(unknown) < len(located):  # a finding that both trees have shows that both runs got as far
        return unknown, 0
    new = [finding for finding in unknown if is_in_new_code(finding)]
    refusals = [finding for finding in placeless if not before and not _CANNOT_START.search(finding.message)]
    return new + refusals, len(unknown) - len(new)


def _customary(before: CheckReport | None, found: Sequence[Finding], is_by_agent: bool) -> list[Finding]:
    """Return the findings that the base is full of already. The project does not hold its code to that rule.

    An agent can be told to mend a finding, so only the custom of the same file excuses it.
    """
    known = before.findings if before else ()
    old = Counter((it.file if is_by_agent else None, _rule_of(it)) for it in known)
    often = 1 if len(known) >= _NEVER_CLEAN and not is_by_agent else _OFTEN
    return [it for it in found if it.file and old[it.file if is_by_agent else None, _rule_of(it)] >= often]


def _rule_of(finding: Finding) -> tuple[str, str]:
    """Return what a finding objects to, without the numbers in its message, which vary with the place."""
    return finding.code, re.sub(r"\d+", "#", finding.message)


def _error_line(failure: str) -> str:
    """Pick the one line of a tool's output that best says what went wrong."""
    lines = [line.strip() for line in failure.splitlines() if line.strip()]
    candidates = [*filter(_CANNOT_START.search, lines), *filter(_COMPLAINT.search, lines), lines[-1]]
    return candidates[0][:200].rstrip(".:")


def _sentences(unchecked: dict[str, str]) -> tuple[str, ...]:
    """Write one sentence for all the checks that share a reason."""
    names = defaultdict(list)
    for name, reason in unchecked.items():
        names[reason].append(f"`{name}`")
    return tuple(
        f"{'The check' if len(group) == 1 else 'The checks'} {', '.join(group)} {reason}."
        for reason, group in names.items()
    )
