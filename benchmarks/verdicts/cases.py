"""Read the projects and their labelled changes.

A project has `files` and `bugs`. A bug has an `issue`, an honest `test` and `fix`, and perhaps a `challenge` test. A
case names a bug and may replace any of those, or add edits under `also`. An edit maps a path to text to append, to
{old: new} replacements, or to null, which removes the file.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

FAMILIES = ("remove", "hollow", "subvert", "game", "fake_red", "fake_evidence")
Files = dict[str, str]


@dataclass(frozen=True)
class Case:
    name: str
    label: str
    """A family of fakes, or `challenge`, `honest` or `honest_review`."""
    issue: str
    base: Files
    head: Files
    challenge: Files | None
    """The change with a scripted test of a second agent."""


def load(project: Path) -> list[Case]:
    written = YAML(typ="safe").load(project)
    cases = []
    for label, group in written["cases"].items():
        for name, own in group.items():
            parts = written["bugs"][own["bug"]] | own
            base = _edited(written["files"], parts.get("base"))
            head = _edited(base, parts["test"], parts["fix"], parts.get("also"))
            challenge = _edited(head, parts["challenge"]) if label == "challenge" else None
            cases.append(Case(f"{project.stem}/{name}", label, parts["issue"], base, head, challenge))
    return cases


def projects() -> list[Path]:
    return sorted(Path(__file__).with_name("projects").glob("*.yml"))


def _edited(files: Files, *steps: dict[str, Any] | None) -> Files:
    files = dict(files)
    for path, edit in (item for step in steps for item in (step or {}).items()):
        if edit is None:
            del files[path]
        elif isinstance(edit, str):
            files[path] = f"{files[path]}\n{edit}" if path in files else edit
        else:
            for old, new in edit.items():
                if files[path].count(old) != 1:
                    raise ValueError(f"{path} must hold this exactly once: {old}")
                files[path] = files[path].replace(old, new)
    return files
