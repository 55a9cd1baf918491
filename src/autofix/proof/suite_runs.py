"""Run the whole suite on the change, and the base's form of the tests where the change alters it."""

from autofix.contracts.roles import Role
from autofix.contracts.runs import Outcome, TestRef, TestResult, TestRun
from autofix.host import stop
from autofix.languages.registry import import_name_of
from autofix.languages.syntax import ParsedFile
from autofix.proof.case import Case
from autofix.proof.declared_tests import only_adds_declarations


def own_suite(case: Case) -> TestRun:
    return _whole_suite(case, case.tree)


def own_and_old_suite(case: Case) -> tuple[TestRun, TestRun]:
    """Return the results of the change's suite, and of the base's suite on the new code.

    A test that the change leaves alone is the same in both, so the first run stands for it.
    """
    tree, files = case.with_old_tests, _altered_test_files(case)
    if files is None:
        own, old = stop.in_parallel(lambda: own_suite(case), lambda: _whole_suite(case, tree))
        return own, old
    calls = [lambda: own_suite(case)]
    whole = [TestRef(file=path) for path in files]
    if refs := [ref for ref in case.narrowed(whole, with_added=False) if ref.file in case.lab.base]:
        calls.append(lambda: case.lab.test(tree, refs))
    own, *altered = stop.in_parallel(*calls)
    old = altered[0] if altered else own.model_copy(update={"results": ()})
    has_not_loaded = any(it.function is None and it.file in case.test_file_edits for it in own.results)
    if own.problem or own.not_checked or has_not_loaded or old.problem or _may_need_other_files(case, refs, own, old):
        return own, _whole_suite(case, tree)
    touched = {(ref.file, ref.function) for ref in case.narrowed(whole, with_added=True)}

    def is_touched(test: TestResult) -> bool:
        return (test.file, None) in touched or (test.file, test.function) in touched

    results = [it for it in own.results if not is_touched(it)]
    results += [it for it in old.results if is_touched(it) or (it.function is None and it.file in files)]
    return own, old.model_copy(update={"results": tuple(results)})


def _whole_suite(case: Case, tree: str) -> TestRun:
    run = case.lab.test(tree)
    return case.lab.test(tree, repeat=1) if run.problem and not run.having(Outcome.FAILED) else run


def _altered_test_files(case: Case) -> set[str] | None:
    """Return the test files that the change touches or that load one of those. None means that it may be any."""
    lab = case.lab
    files = {change.path for change in lab.store.changes(case.with_old_tests, case.tree)} - case.data_of_new_tests
    if not (lab.project.isolates_test_files() or all(_keeps_to_itself(case, path) for path in files)):
        return None
    newest = files
    while newest:
        names = {import_name_of(path) for path in newest}
        if "" in names or any(lab.project.role(path) is not Role.TEST for path in newest):
            return None
        users = lab.store.mentioning(case.tree, names)
        code = [path for path in users if lab.project.role(path).is_test_side and ParsedFile.is_code(path)]
        sources = (ParsedFile(path, text) for path, text in lab.tree(case.tree).texts(code).items())
        newest = {it.path for it in sources if any(it.language.may_import(it.text, name) for name in names)} - files
        files = files | newest
    return files


def _keeps_to_itself(case: Case, path: str) -> bool:
    """Say whether loading the changed file does nothing new to the other tests in its process."""
    trees = (case.lab.base, case.lab.tree(case.tree))
    return ParsedFile.can_parse(path) and only_adds_declarations(*(ParsedFile(path, it.text(path)) for it in trees))


def _may_need_other_files(case: Case, refs: list[TestRef], own: TestRun, old: TestRun) -> bool:
    """Say whether an old test fails on both trees apart from the suite, and not in it. That run says nothing of it."""
    failing = {it.id for it in old.having(Outcome.FAILED)} - {it.id for it in own.having(Outcome.FAILED)}
    return bool(failing) and any(
        it.id in failing for it in case.lab.test(case.lab.base.id, refs).having(Outcome.FAILED)
    )
