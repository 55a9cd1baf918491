"""Render the report as one HTML page. It has no script and loads nothing, so it can be mailed or served as it is."""

import base64
import re
from collections.abc import Callable
from datetime import timedelta
from pathlib import Path

from markupsafe import Markup

from autofix.contracts.runs import Finding
from autofix.host.templates import template_environment
from autofix.host.text import counted, elapsed, shorten, visible
from autofix.report import highlights
from autofix.report.data import ReportData
from autofix.report.diff_view import FileDiff, file_diffs
from autofix.report.history import Milestone

LARGEST_SCREENSHOT = 8 * 1024 * 1024
_CODE = re.compile(r"(?<!`)`([^`\n]+)`(?!`)")


def page(data: ReportData, folder: Path) -> str:
    """Render the page, with the screenshots from the job's `folder` embedded."""
    templates = template_environment(
        {"autofix.report": "templates"},
        _visible,
        counted=counted,
        elapsed=_elapsed,
        shorten=shorten,
        code_spans=_CODE.split,
    )
    files = file_diffs(data)
    pictures = {
        test: {fixed: image for fixed, name in sides.items() if (image := _embedded(folder / name))}
        for test, sides in data.screens.items()
    }
    return templates.get_template("page/page.html").render(
        data=data,
        points=highlights.points(data),
        gaps=list(highlights.gaps(data)),
        files=files,
        anchor=_anchors(files),
        screens=pictures,
        timeline=_bars(data),
    )


def _visible(value: object) -> object:
    """Spell out the characters that reorder text. HTML escaping leaves them, and code could hide behind them."""
    return value if isinstance(value, Markup) else visible(str(value))


def _elapsed(time: float | timedelta) -> str:
    return elapsed(time.total_seconds() if isinstance(time, timedelta) else time)


def _bars(data: ReportData) -> list[tuple[Milestone, float, float]]:
    """Return each milestone with its bar's start and width in per cent. Time in which nothing ran takes no room."""
    spans, reached, idle = [], data.started_at, timedelta()
    for step in sorted(data.milestones, key=lambda step: step.began_at):
        idle += max(step.began_at - reached, timedelta())
        reached = max(reached, step.ended_at)
        spans.append((step, step.began_at - data.started_at - idle, step.ended_at - step.began_at))
    unit = max(reached - data.started_at - idle, timedelta(milliseconds=1)) / 99
    return [(step, start / unit, length / unit) for step, start, length in spans]


def _embedded(png: Path) -> str | None:
    if not png.is_file() or png.stat().st_size > LARGEST_SCREENSHOT:
        return None
    return f"data:image/png;base64,{base64.b64encode(png.read_bytes()).decode()}"


def _anchors(files: list[FileDiff]) -> Callable[[Finding], str | None]:
    places = {file.path: (number, file) for number, file in enumerate(files, 1)}

    def anchor(finding: Finding) -> str | None:
        if finding.file not in places:
            return None
        number, file = places[finding.file]
        return f"f{number}-{finding.line}" if file.row_at(finding.line) else f"f{number}"

    return anchor
