"""`proof.json`: a dossier as an in-toto Statement."""

from typing import Literal

from pydantic import Field

from autofix.contracts.model import Model
from autofix.proof.dossier import Dossier

FORMAT_VERSION = 1


class Subject(Model):
    name: str
    digest: dict[str, str]


class Statement(Model):
    type: Literal["https://in-toto.io/Statement/v1"] = Field(default="https://in-toto.io/Statement/v1", alias="_type")
    subject: tuple[Subject, ...]
    predicate_type: str = f"urn:issue-autofix:proof:v{FORMAT_VERSION}"
    predicate: Dossier


def statement(dossier: Dossier) -> Statement:
    digest = {"gitTree": dossier.tree} | ({"gitCommit": dossier.commit} if dossier.commit else {})
    return Statement(subject=(Subject(name=dossier.branch or "change", digest=digest),), predicate=dossier)
