"""Run `fix` on several issues, with progress for each and a table at the end."""

import sys
from collections.abc import Sequence

from autofix.backlog import Backlog, BacklogResult, IssueRow, issues_named
from autofix.cli.context import CliContext
from autofix.cli.forges import with_forge_prompt
from autofix.cli.progress import PlainProgress
from autofix.contracts.errors import Exit
from autofix.contracts.publishing import IssueRef
from autofix.host.text import counted, some
from autofix.report.terminal import BOLD, DIM, GREEN, RED, YELLOW, painted
from autofix.runtime.job_requests import FixRequest

_COLOURS = {Exit.OK: GREEN, Exit.REJECTED: RED, Exit.USAGE: RED}


class _IssueProgress(PlainProgress):
    def __init__(self, issue: IssueRef) -> None:
        super().__init__()
        self._name = painted(f"#{issue.number:<5}", BOLD, on=sys.stderr)

    def _write(self, line: str) -> None:
        super()._write(f"{self._name} {line}")


def fix_backlog(
    cli: CliContext, request: FixRequest, names: Sequence[str], labels: Sequence[str], at_once: int
) -> Exit:
    issues = with_forge_prompt(cli, lambda: issues_named(cli.home, request.options, names, labels))
    result = Backlog(cli.home, request, _IssueProgress, cli.confirm).run(issues, at_once)
    if cli.as_json:
        cli.emit(result)
    elif result.issues:
        _table(result)
    else:
        print(painted(f"No open issue has the label {' or '.join(labels)}."))
    return result.exit_code


def _table(result: BacklogResult) -> None:
    rows = [("Issue", "Outcome", "Job", "Cost", "Title", "PR or branch"), *map(_cells, result.issues)]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    styles = [BOLD, *(DIM if row.skipped else _COLOURS.get(row.exit_code, YELLOW) for row in result.issues)]
    print()
    for cells, style in zip(rows, styles, strict=True):
        print(painted("  ".join(map(str.ljust, cells, widths)).rstrip(), style))
    skipped = sum(row.skipped for row in result.issues)
    cost = f", ${result.cost_usd:.2f} spent" if result.cost_usd else ""
    worked_on = len(result.issues) - skipped
    print(f"\n{counted(len(result.issues), 'issue')}: {worked_on} worked on, {skipped} skipped{cost}")
    said: dict[str, list[str]] = {}
    for row in result.issues:
        if message := _advice(row):
            said.setdefault(message, []).append(_name(row))
    for message, names in said.items():
        print(painted(f"{some(names, 8)}: {message}"))


def _cells(row: IssueRow) -> tuple[str, ...]:
    job = row.job
    return (
        _name(row),
        row.outcome.replace("_", " "),
        job.job_id[-6:] if job else "",
        f"${job.usage.cost_usd:.2f}" if job and job.usage.cost_usd else "",
        job.title[:40] if job else "",
        row.pull_request_url or (job and job.branch) or "",
    )


def _name(row: IssueRow) -> str:
    return f"#{row.issue_url.rpartition('/')[2]}"


def _advice(row: IssueRow) -> str | None:
    if row.outcome == "approval_required":
        return "`autofix approve --job JOB` shows what would be published, and asks."
    if row.job and row.job.block_reason:
        return "`autofix status --job JOB` says why it stopped, and what to do."
    return row.message
