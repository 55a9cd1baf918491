"""Propose notes from a finished job, and commit those that a person accepts."""

import re
import textwrap
from collections.abc import Callable, Iterator, Sequence
from datetime import date
from pathlib import PurePosixPath
from typing import Literal

from autofix.contracts.errors import InputError
from autofix.contracts.gates import GateStatus
from autofix.contracts.model import Model
from autofix.contracts.sources import Delivery
from autofix.host import files, locks
from autofix.host.redact import redact
from autofix.host.store import FILE, Entry
from autofix.host.text import counted, plain, shorten
from autofix.host.tree import Tree
from autofix.jobs import events as ev
from autofix.proof.case import Case
from autofix.proof.judging import run_gates
from autofix.report.job_view import JobView, fingerprint
from autofix.runtime.context import JobContext
from autofix.runtime.knowledge import FOLDER, INDEX, notes_in
from autofix.sources.base import DeliveryRequest

KEPT = "kept-notes"
MOST_PROPOSED, LONGEST = 6, 1500


class Lesson(Model):
    kind: Literal["decisions", "patterns"]
    title: str
    text: str
    tags: tuple[str, ...]

    @property
    def mark(self) -> str:
        return fingerprint(self.title, self.text)


class KeptNotes(Model):
    marks: tuple[str, ...] = ()
    delivery: Delivery | None = None
    """This is None for a folder without Git."""


def proposed(context: JobContext) -> list[Lesson]:
    """Return the notes that the job's record suggests. They cost no call to a model, and work with any agent."""
    view = context.read_view()
    if not view.delivered:
        return []
    changes = context.store.changes(view.spec.origin.base, view.delivered.tree)
    tags = tuple(dict.fromkeys(re.sub(r"[^\w.-]", " ", PurePosixPath(each.path).stem) for each in changes))[:6]
    lessons = [_lesson(kind, text, tags) for kind, text in _learned(context, view) if text.strip()]
    known = {note.title for note in notes_in(Tree(context.store, view.delivered.tree))}
    kept = view.state.note(KEPT, KeptNotes) or KeptNotes()
    new = [lesson for lesson in dict.fromkeys(lessons) if lesson.title not in known][:MOST_PROPOSED]
    return [lesson for lesson in new if lesson.mark not in kept.marks]


def keep(context: JobContext, lessons: Sequence[Lesson]) -> KeptNotes:
    """Save notes that a person has accepted. They get a branch of their own, so the proven tree stays as it is."""
    with locks.hold(context.job.folder / "notes.lock"):
        view, store, source = context.read_view(), context.store, context.source
        kept, origin = view.state.note(KEPT, KeptNotes) or KeptNotes(), view.spec.origin
        origin = origin.model_copy(update={"base": source.tip(store, origin) or origin.base})
        start = Tree(store, kept.delivery.tree if kept.delivery else store.tree_of(origin.base))
        texts = _appended(lessons, lambda path: _read_notes(context, start, path))
        tree = store.overlay(start.id, {path: Entry(FILE, store.add_blob(text)) for path, text in texts.items()})
        [secrets] = run_gates(Case(context.lab(view).at(origin.base), tree), ["secrets"], context.progress)
        if secrets.status is not GateStatus.PASSED:
            raise InputError(secrets.reason_code or "secret_found", f"No note was kept. {secrets.message}")
        delivery = None
        if source.writes_in_place and source.checkout:
            for path, text in texts.items():
                mode = (source.checkout / path).stat().st_mode if (source.checkout / path).exists() else 0o644
                files.write_atomically(source.checkout / path, text)
                (source.checkout / path).chmod(mode)
        else:
            summary = f"docs: Keep {counted(len(lessons), 'note')} from a fix\n\n"
            summary += "\n".join(f"- {lesson.title}" for lesson in lessons)
            offer = DeliveryRequest(context.job.id, context.job.folder, tree, "notes", summary, kept.delivery)
            delivery = source.deliver(store, origin, source.prepare(store, origin, offer))
        kept = KeptNotes(marks=(*kept.marks, *(lesson.mark for lesson in lessons)), delivery=delivery)
        context.job.note(KEPT, kept)
        return kept


def _learned(context: JobContext, view: JobView) -> Iterator[tuple[Literal["decisions", "patterns"], str]]:
    answers = [event.answer for event in context.job.events() if isinstance(event, ev.TaskAnswered)]
    yield from (("patterns", note) for answer in reversed(answers) for note in answer.notes)
    assert view.delivered
    summary = next((each.summary for each in context.attempts() if each.tree == view.delivered.tree), "")
    if "\n" in summary:  # a subject alone names no cause
        yield "patterns", summary
    # What is longer, or holds a code block, is mostly a log that CI or a review passed on.
    yield from (("decisions", text) for text in view.state.user_feedback if len(text) <= LONGEST and "```" not in text)


def _lesson(kind: Literal["decisions", "patterns"], text: str, tags: tuple[str, ...]) -> Lesson:
    text = shorten(redact(plain(text)).strip(), LONGEST)
    first, _, rest = text.partition("\n")
    first = " ".join(first.replace("|", "/").lstrip("# ").split())
    title = textwrap.shorten(first, 80, placeholder="...")
    body = rest.strip() if title == first and rest.strip() else text
    # A heading or a fence in it must not swallow the notes that follow.
    return Lesson(kind=kind, title=title, text=re.sub(r"(?m)^( {0,3})(?=#|```|~~~)", r"\1\\", body), tags=tags)


def _read_notes(context: JobContext, start: Tree, path: str) -> bytes:
    folder = context.source.checkout if context.source.writes_in_place else None
    steps = (path, *map(str, PurePosixPath(path).parents))
    is_link = (folder / path).resolve() != folder / path if folder else False
    if is_link or any(step in start and (step != path or start.read(step) is None) for step in steps):
        raise InputError("notes_unwritable", f"A link or a file is in the way of {path}. Add the note yourself.")
    if folder:
        return (folder / path).read_bytes() if (folder / path).exists() else b""
    return start.read(path) or b""


def _appended(lessons: Sequence[Lesson], read: Callable[[str], bytes]) -> dict[str, bytes]:
    texts: dict[str, bytes] = {}

    def add(name: str, text: str) -> None:
        path = f"{FOLDER}/{name}"
        heading = f"# {PurePosixPath(name).stem.title()}" + ("\n\n" if name == INDEX else "\n")
        old = texts.get(path) or read(path) or heading.encode()
        newline = b"\r\n" if b"\r\n" in old else b"\n"
        texts[path] = (old if old.endswith(b"\n") else old + newline) + text.encode().replace(b"\n", newline)

    for lesson in lessons:
        name, title, tags = f"{lesson.kind}.md", f"[{date.today()}] {lesson.title}", ", ".join(lesson.tags)
        add(name, f"\n## {title}\nTags: {tags}\n\n{lesson.text}\n")
        add(INDEX, f"- {title} | tags: {tags} | {name}\n")
    return texts
