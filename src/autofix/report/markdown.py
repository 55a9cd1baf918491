"""Render the report, the CI summary and the pull request's proof as Markdown."""

import re

from autofix.forges.inert import defused, inert, quoted
from autofix.host.templates import template_environment
from autofix.host.text import fenced, shorten, visible
from autofix.report import highlights
from autofix.report.data import ReportData


def markdown(data: ReportData) -> str:
    return rendered("report.md", data=data, gaps=highlights.gaps(data))


def check_summary(data: ReportData) -> str:
    """Render the summary for a CI job's page. It is short enough for a check run, and links to no other file."""
    return rendered("check.md", data=data, points=highlights.points(data), gaps=list(highlights.gaps(data)))


def pull_request_proof(data: ReportData, replay: str) -> str:
    """Render the part of a pull request's body that says what was checked. `replay` is the command that repeats it."""
    objections = [point for point in highlights.points(data) if point.status]
    return rendered("pull-proof.md", data=data, points=objections, gaps=list(highlights.gaps(data)), replay=replay)


def rendered(template: str, **values: object) -> str:
    templates = template_environment(
        {"autofix.report": "templates"}, line=_line, quoted=quoted, block=_block, defused=defused
    )
    return templates.get_template(template).render(values)


def _line(text: object) -> str:
    """Escape text for one line or a table cell, so that none of it is read as Markdown."""
    return inert(re.sub(r"[\\`*_|\[\]]", r"\\\g<0>", " ".join(str(text).split())))


def _block(text: str, language: str = "", limit: int = 4000) -> str:
    return fenced(visible(shorten(text, limit)), language)
