"""The project's lint, type check and build report nothing new."""

import re
from collections import Counter

from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import CheckReport, Finding
from autofix.host.text import counted
from autofix.proof.case import Case, Judgement, evidence


def judge(case: Case) -> Judgement:
    changed = [change.path for change in case.changes]
    run = case.lab.check(case.tree, changed)
    if not run.reports:
        return Judgement(GateStatus.SKIPPED, "no_checks", "The project declares no lint, type check or build")
    runs = [run.execution]
    before: dict[str, CheckReport] = {}
    if any(report.findings or report.problem for report in run.reports):
        on_base = case.lab.check(case.lab.base.id, changed)
        before = {report.name: report for report in on_base.reports}
        runs.append(on_base.execution)
    unusable = {name: report.problem for name, report in before.items() if report.problem}
    usable = [report for report in run.reports if report.name not in unusable]
    notes = [Finding(code="could_not_run", message=f"{name}: {problem}") for name, problem in unusable.items()]
    new = [finding for report in usable for finding in _new_findings(case, before.get(report.name), report)]
    shown = evidence(findings=new, notes=notes, runs=runs)
    if new:
        return Judgement(GateStatus.FAILED, "new_findings", f"{counted(len(new), 'new finding')}. {new[0]}", shown)
    if broken := next((report for report in usable if report.problem), None):
        return Judgement(GateStatus.ERROR, "check_broken", f"{broken.name} could not run: {broken.problem}", shown)
    left_out = f"{', '.join(unusable)} could not run, on the base either"
    if not usable:
        return Judgement(GateStatus.SKIPPED, "checks_unusable", left_out, shown)
    message = f"Nothing new from {', '.join(report.name for report in usable)}"
    return Judgement(GateStatus.PASSED, None, f"{message}; {left_out}" if unusable else message, shown)


def _new_findings(case: Case, before: CheckReport | None, after: CheckReport) -> list[Finding]:
    moved = {change.path for change in case.changes if not (change.before and change.after)}

    def likeness(finding: Finding) -> tuple[str | None, str, str]:
        # Lines shift, numbers in a message shift with them, and a renamed file brings its findings along.
        if finding.file is None:
            return None, finding.code, ""
        return None if finding.file in moved else finding.file, finding.code, re.sub(r"\d+", "#", finding.message)

    flagged = {finding.file for finding in after.findings}
    added = {change.path: case.added_lines(change) for change in case.changes if change.path in flagged}
    known = Counter(map(likeness, before.findings if before else ()))
    new = []
    # Among equal findings, the one on an added line is the new one.
    for finding in sorted(after.findings, key=lambda finding: finding.line in added.get(finding.file or "", ())):
        known[likeness(finding)] -= 1
        if known[likeness(finding)] < 0:
            new.append(finding.model_copy(update={"message": f"{finding.message} ({after.name} {finding.code})"}))
    return new
