"""Revert each hunk of the fix, make small edits to it, and see which of these the regression tests notice."""

import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from autofix.contracts.gates import Mutant, MutantKind
from autofix.contracts.runs import FailureKind, Outcome, TestRun
from autofix.host import stop
from autofix.host.store import Change, Entry, Hunk
from autofix.host.text import shorten
from autofix.languages import syntax, values
from autofix.languages.edits import Node, replace
from autofix.languages.prose import is_prose
from autofix.languages.syntax import ParsedFile
from autofix.proof.instrumented_run import measure_coverage, run_instrumented
from autofix.proof.parsed_change import ParsedChange

REVERTS, EDITS = 6, 3
THOROUGH_REVERTS, THOROUGH_EDITS = 60, 40
# A surviving mutant is only a note, so where each run is slow, as with a build, only as many are tried as fit in this.
_MOST_SECONDS = 12
_OPERATORS = {"<": "<=", ">": ">=", "==": "!=", "===": "!==", "and": "or", "&&": "||", "+": "-", "*": "/"}
_SWAPS = {**_OPERATORS, "True": "False", "true": "false"}
_SWAPS |= {new: old for old, new in _SWAPS.items()} | {"//": "*", "%": "*"}


@dataclass(frozen=True)
class _MutatedFile:
    mutant: Mutant
    content: bytes | None


def try_mutants(parsed: ParsedChange, seconds: float) -> tuple[list[Mutant], list[TestRun]]:
    """Run the regression tests on each mutant. `seconds` is how long they usually take."""
    reverts = list(
        itertools.islice(_reverts(parsed), THOROUGH_REVERTS if parsed.case.lab.settings.thorough else REVERTS)
    )
    edits = _edits(parsed)

    def attempt(variants: Iterable[_MutatedFile]) -> list[tuple[Mutant | None, TestRun | None]]:
        return stop.in_parallel(*(partial(_try, parsed, it, seconds) for it in variants))

    # The choice has to wait for the coverage, so the likeliest one starts meanwhile. Its run is remembered.
    likeliest = (it for it in (*reverts[:1], *edits[:1]) if _tree_with(parsed, it) != parsed.case.tests_only)
    _, tried = stop.in_parallel(
        lambda: attempt(itertools.islice(likeliest, 1)), lambda: attempt(_choose(parsed, reverts, edits, seconds))
    )
    return [mutant for mutant, _ in tried if mutant], [run for _, run in tried if run]


def _choose(
    parsed: ParsedChange, reverts: list[_MutatedFile], edits: list[_MutatedFile], seconds: float
) -> list[_MutatedFile]:
    """Return the reverts, and then the edits of lines that run, as far as the time allows."""
    first, measured = run_instrumented(parsed), measure_coverage(parsed)
    missed = {(it.file, line) for it in (measured.coverage if measured else ()) for line in it.missed}
    edits = [it for it in edits if (it.mutant.file, it.mutant.line) not in missed]
    if parsed.case.lab.settings.thorough:
        return [*reverts, *edits[:THOROUGH_EDITS]]
    each = max(seconds, first.execution.seconds if first else 0, 1)
    return [*reverts, *edits[:EDITS]][: max(1, int(_MOST_SECONDS / each))]


def _tree_with(parsed: ParsedChange, variant: _MutatedFile) -> str:
    store, path = parsed.case.lab.store, variant.mutant.file
    change = next(it for it in parsed.changes if it.path == path)
    entry = change.after or change.before
    assert entry
    mutated = None if variant.content is None else Entry(entry.mode, store.add_blob(variant.content))
    return store.overlay(parsed.case.tree, {path: mutated})


def _try(parsed: ParsedChange, variant: _MutatedFile, seconds: float) -> tuple[Mutant | None, TestRun | None]:
    case, tree = parsed.case, _tree_with(parsed, variant)
    if tree == case.tests_only:  # `red` has seen it fail
        return variant.mutant, None
    run = case.lab.test(tree, [test.ref for test in parsed.regression_tests], usual=seconds)
    ids = {test.id for test in parsed.regression_tests}
    failures = [it for it in run.having(Outcome.FAILED) if it.id in ids or it.function is None]
    failed_to_load = any(it.failure and it.failure.kind is FailureKind.LOAD for it in failures)
    if variant.mutant.kind is MutantKind.EDIT and failed_to_load:
        return None, run  # it does not compile, which says nothing about the tests
    if not ids & {result.id for result in run.results}:
        failures = run.having(Outcome.FAILED)
    survived = not failures and not run.problem and bool(run.having(Outcome.PASSED))
    return variant.mutant.model_copy(update={"survived": survived}), run


def _reverts(parsed: ParsedChange) -> Iterator[_MutatedFile]:
    lab = parsed.case.lab
    inputs = lab.pool.build_inputs(lab.base)
    for change in parsed.changes:
        if change.path not in inputs and not is_prose(change.path):
            yield from filter(None, (_revert(parsed, change, hunk) for hunk in parsed.hunks[change.path]))


def _revert(parsed: ParsedChange, change: Change, hunk: Hunk) -> _MutatedFile | None:
    case, path = parsed.case, change.path
    old, new = (re.findall(rb".*\n|.+", case.lab.tree(it).read(path) or b"") for it in (case.tests_only, case.tree))
    removed = old[hunk.removed.start - 1 : hunk.removed.stop - 1]
    added = new[hunk.added.start - 1 : hunk.added.stop - 1]
    content = b"".join([*new[: hunk.added.start - 1], *removed, *new[hunk.added.stop - 1 :]])
    before, after = (b"".join(lines).decode(errors="replace") for lines in (added, removed))
    if all(re.fullmatch(r"\s*((#(?!\[)|//).*)?", line) for line in (before + after).splitlines()):
        return None
    before, after = (shorten(it.rstrip(), 1000) for it in (before, after))
    line = hunk.added.start
    mutant = Mutant(kind=MutantKind.REVERT, file=path, line=line, before=before, after=after, survived=False)
    return _MutatedFile(mutant, content if change.before else None)


def _edits(parsed: ParsedChange) -> list[_MutatedFile]:
    """Return the small edits in the order to try: one for each line before a second, operators before constants."""
    by_line: dict[tuple[str, int], list[_MutatedFile]] = {}
    inputs = parsed.case.lab.pool.build_inputs(parsed.case.lab.base)
    for source in (it for it in parsed.fix_code if it.path not in inputs):
        found = [edit for node in source.touched for edit in _alterations(node)]
        for node, text in sorted(found, key=lambda edit: edit[0].is_named()):
            line = syntax.line_of(node)
            if line in source.added and len(by_line) < THOROUGH_EDITS:
                by_line.setdefault((source.path, line), []).append(_edited(source, node, text))
    return [variant for turn in itertools.zip_longest(*by_line.values()) for variant in turn if variant]


def _alterations(node: Node) -> Iterator[tuple[Node, str]]:
    if node.kind() in values.BINARY:
        yield from ((it, _SWAPS[it.text()]) for it in node.children() if not it.is_named() and it.text() in _SWAPS)
    elif node.kind() in ("not_operator", "unary_expression") and syntax.operator(node) in ("not", "!"):
        yield node.children()[0], ""
    elif not syntax.parts(node) and node.text().lower() in ("true", "false") and "string" not in node.kind():
        yield node, _SWAPS.get(node.text(), node.text())
    elif node.is_leaf() and node.text().isdecimal() and isinstance((values.literal(node) or [None])[0], float):
        yield node, str(int(node.text()) + 1)


def _edited(source: ParsedFile, node: Node, text: str) -> _MutatedFile:
    line, content = syntax.line_of(node), source.edited([replace(node, text)])
    before, after = (shorten(it.split("\n")[line - 1].rstrip(), 1000) for it in (source.text, content))
    mutant = Mutant(kind=MutantKind.EDIT, file=source.path, line=line, before=before, after=after, survived=False)
    return _MutatedFile(mutant, content.encode())
