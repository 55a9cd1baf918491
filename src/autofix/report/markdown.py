"""Reports in Markdown."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from autofix.contracts.devices import DeviceRun
from autofix.forges.inert import defused, inert, quoted
from autofix.host.text import fenced, shorten, visible
from autofix.report import highlights
from autofix.report.data import ReportData


def markdown(dossier: ReportData) -> str:
    gaps = highlights.gaps(dossier)
    return rendered("report.md", it=dossier, gaps=gaps, device_runs=device_runs(dossier), screens=screens(dossier))


def check_summary(dossier: ReportData) -> str:
    """For a CI job's page. It is short enough for a check run, and names no file beside it."""
    return rendered("check.md", it=dossier, points=highlights.points(dossier), gaps=list(highlights.gaps(dossier)))


def pull_request_proof(dossier: ReportData, replay: str) -> str:
    """Render the part of a pull request's body that says what was checked. `replay` is the command that repeats it."""
    return rendered("pull-proof.md", it=dossier, gaps=list(highlights.gaps(dossier)), replay=replay)


def rendered(template: str, **values: object) -> str:
    templates = Environment(
        loader=PackageLoader("autofix.report"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"line": _line, "quoted": quoted, "block": _block, "defused": defused}
    return templates.get_template(template).render(values)


def device_runs(dossier: ReportData) -> list[DeviceRun]:
    return [run for gate in dossier.gates for run in gate.evidence.device_runs]


def screens(dossier: ReportData) -> dict[str | None, dict[bool, str]]:
    """Screenshots by test, and then by whether the build had the fix."""
    found: dict[str | None, dict[bool, str]] = {}
    for run in device_runs(dossier):
        if run.screenshot:
            found.setdefault(run.test, {}).setdefault(run.tree == dossier.tree, run.screenshot)
    return found


def _line(text: object) -> str:
    """Text that stays text, on one line or in a table cell."""
    return inert(re.sub(r"[\\`*_|\[\]]", r"\\\g<0>", " ".join(str(text).split())))


def _block(text: str, language: str = "", limit: int = 4000) -> str:
    return fenced(visible(shorten(text, limit)), language)
