"""Keep the tests that were seen to fail as they were. A repair may add others, also to the same files."""

from difflib import SequenceMatcher

from autofix.host.store import FILE, Entry
from autofix.languages.assertions import find_tests
from autofix.languages.syntax import ParsedFile, lines_of
from autofix.proof.case import Case


def restored_files(case: Case) -> dict[str, Entry]:
    """Return each file in which the change has edited or removed lines of a frozen test, with those lines put back."""
    if not case.frozen:
        return {}
    store, restored = case.lab.store, {}
    frozen = {change.path for change in store.changes(case.lab.base.id, case.frozen)}
    for change in store.changes(case.frozen, case.tests_only):
        if change.path in frozen and change.before:
            now = store.blob(change.after.oid) if change.after else b""
            content = _with_lines_put_back(store.blob(change.before.oid), now, _frozen_lines(case, change.path))
            if content != now:
                restored[change.path] = Entry(FILE, store.add_blob(content))
    return restored


def _frozen_lines(case: Case, path: str) -> set[int]:
    """Return the numbers of the red tests' lines. Where those cannot be found, all the new lines count."""
    assert case.frozen
    functions = [ref.function for ref in case.frozen_tests if ref.file == path and ref.function]
    if functions and ParsedFile.can_parse(path):
        source = ParsedFile(path, case.lab.tree(case.frozen).text(path))
        tests = [find_tests(source, function) for function in functions]
        if all(tests):
            return {number for nodes in tests for node in nodes for number in lines_of(node)}
    return {number for hunk in case.lab.store.hunks(case.lab.base.id, case.frozen, path) for number in hunk.added}


def _with_lines_put_back(frozen: bytes, now: bytes, numbers: set[int]) -> bytes:
    old, new = frozen.splitlines(keepends=True), now.splitlines(keepends=True)
    # A file's last line gains its line end when a test is added below it.
    matcher = SequenceMatcher(None, [line.rstrip() for line in old], [line.rstrip() for line in new], autojunk=False)
    edits = matcher.get_opcodes()
    undone = [edit for edit in edits if edit[0] != "equal" and not numbers.isdisjoint(range(edit[1] + 1, edit[2] + 1))]
    if undone:  # the test may need what was removed with it, such as an import
        undone += [edit for edit in edits if edit[0] == "delete"]
    return b"".join(b"".join(old[edit[1] : edit[2]] if edit in undone else new[edit[3] : edit[4]]) for edit in edits)
