"""The Markdown report."""

import re

from jinja2 import Environment, PackageLoader, StrictUndefined

from autofix.forges.inert import inert, quoted
from autofix.host.text import fenced, shorten, visible
from autofix.proof.dossier import Dossier


def markdown(dossier: Dossier) -> str:
    templates = Environment(
        loader=PackageLoader("autofix.proof"), undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    templates.filters |= {"line": _line, "quoted": quoted, "block": _block}
    return templates.get_template("report.md").render(it=dossier)


def _line(text: object) -> str:
    """Text that stays text, on one line or in a table cell."""
    return inert(re.sub(r"[\\`*_|\[\]]", r"\\\g<0>", " ".join(str(text).split())))


def _block(text: str, language: str = "", limit: int = 4000) -> str:
    return fenced(visible(shorten(text, limit)), language)
