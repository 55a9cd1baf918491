"""Parse a change: the lines that the fix adds, and the regression tests with the helpers that they use."""

import re
from dataclasses import dataclass
from functools import cached_property

from autofix.contracts.roles import Role
from autofix.contracts.runs import TYPE_TESTS, Finding, Outcome, TestRef, TestResult
from autofix.host.store import Change, Hunk
from autofix.languages import syntax, values
from autofix.languages.assertions import Assertion, assertions_in, enclosing_test, find_tests
from autofix.languages.edits import Node
from autofix.languages.syntax import ParsedFile
from autofix.languages.values import Value
from autofix.proof.case import Case

MAX_TESTS = 40
_MOST_FILES_TO_READ = 20
_MINIFIED_LINE_LENGTH = 500
_TYPE_TEST_FILE = re.compile(r"(\.(test-d|spec-d|tst)|(^|/)test-d(/.{0,200})?)\.[cm]?tsx?$")
BUILT = re.compile(r"(^|/)(dist|build|out|gen|generated|coverage)/|[._](generated|gen|g|pb|min)\.\w+$")


@dataclass(frozen=True)
class TestCode:
    """This holds the code of a regression test, and the results of all its parameter rows."""

    results: tuple[TestResult, ...]
    source: ParsedFile
    node: Node
    """This is the test's definition or, for an inherited or generated test, the function in which it failed."""
    failed_in: ParsedFile | None
    failed_at: int | None

    @cached_property
    def known(self) -> dict[str, list[Node]]:
        scopes = [it for it in self.node.ancestors() if it.kind() in syntax.BLOCKS or it.parent() is None]
        shared = values.definitions(node for scope in scopes for node in values.outside_functions(scope))
        return shared | values.definitions(syntax.walk(self.node))

    @cached_property
    def pieces(self) -> list[Node]:
        """Return the test, the helpers and tables of its file that it uses, and the helper in which it failed."""
        found = values.expanded(self.node, self.known)
        loops = (it.field("right") for it in self.node.ancestors() if it.kind() == "for_in_statement")
        found += [piece for rows in loops if rows for piece in values.expanded(rows, self.known)]
        called = {syntax.method(call) for call in syntax.within(self.node, syntax.CALLS)} - set(syntax.names(self.node))
        found += [it for name in sorted(called) for it in self.known.get(name, ()) if it.kind() in syntax.FUNCTIONS]
        if self.failed_in and self.failed_at and (helper := enclosing_test(self.failed_in, self.failed_at)):
            found.append(helper)
        return [it for it in dict.fromkeys(found) if it == self.node or self.node not in it.ancestors()]

    @cached_property
    def nodes(self) -> list[Node]:
        return [node for piece in self.pieces for node in syntax.walk(piece)]

    @cached_property
    def assertions(self) -> list[Assertion]:
        return [assertion for piece in self.pieces for assertion in assertions_in(piece)]

    def finding(self, code: str, description: str) -> Finding:
        message = f"{self.results[0].function} {description}"
        return Finding(code=code, message=message, file=self.source.path, line=syntax.line_of(self.node))


def is_type_test(ref: TestRef) -> bool:
    """Return whether a type checker judges the test, so that none of its code runs."""
    return ref.function == TYPE_TESTS or bool(_TYPE_TEST_FILE.search(ref.file))


def _with_named_tests(case: Case, tests: list[TestResult]) -> list[TestResult]:
    """Replace each file that did not load on the base with its tests, which have names only with the fix."""
    files = {test.file for test in tests if test.function is None}
    named = [test for test in case.lab.test(case.tree).having(Outcome.PASSED) if test.file in files] if files else []
    return [*(test for test in tests if test.function), *named]


class ParsedChange:
    """This gives the heuristics and the instrumented run the syntax trees of a change, parsing each file once."""

    def __init__(self, case: Case, regression_tests: list[TestResult]) -> None:
        self.case = case
        self.regression_tests = _with_named_tests(case, regression_tests)
        self.failures = [test.failure for test in regression_tests if test.failure]
        self._sources: dict[tuple[str, str], ParsedFile] = {}

    @cached_property
    def changes(self) -> list[Change]:
        """Return the changes of the fix alone, also where tests and code share a file."""
        return self.case.lab.store.changes(self.case.tests_only, self.case.tree)

    @cached_property
    def hunks(self) -> dict[str, list[Hunk]]:
        case = self.case
        return {it.path: case.lab.store.hunks(case.tests_only, case.tree, it.path) for it in self.changes}

    @cached_property
    def fix(self) -> list[ParsedFile]:
        """Return the files of the fix that can be parsed. In a minified bundle, old code cannot be told from new."""
        base, tree = self.case.lab.base, self.case.lab.tree(self.case.tree)
        added = {path: {line for hunk in hunks for line in hunk.added} for path, hunks in self.hunks.items()}
        parsable = (path for path in added if ParsedFile.can_parse(path) and path in tree)
        return [ParsedFile(it, tree.text(it), added[it]) for it in parsable if not _is_minified(base.text(it))]

    @cached_property
    def fix_code(self) -> list[ParsedFile]:
        """Return the parsed files of the fix that hold code rather than data."""
        return [it for it in self.fix if it.language.is_code]

    @cached_property
    def added_definitions(self) -> dict[str, list[Node]]:
        """Return what the fix defines outside functions, in any of its files."""
        nodes = ((source, node) for source in self.fix for node in source.touched)
        new_nodes = (node for source, node in nodes if source.is_new(node))
        return values.definitions(node for node in new_nodes if not syntax.enclosing(node, syntax.FUNCTIONS))

    @cached_property
    def changed_functions(self) -> set[str]:
        functions = (it for source in self.fix for it in source.touched if it.kind() in syntax.FUNCTIONS)
        return set(map(syntax.name_of, functions)) - {""}

    @cached_property
    def added_names(self) -> list[str]:
        """Return the names that added lines bind where a test can see them. A method may override, so is left out."""
        nodes = (node for source in self.fix for piece in source.new_code for node in syntax.walk(piece))
        return [name for name in dict.fromkeys(map(_visible_name, nodes)) if re.fullmatch(r"\w+", name)]

    @cached_property
    def test_side(self) -> list[ParsedFile]:
        """Return the changed tests, helpers and harness files that can be parsed."""
        case = self.case
        changes = (
            it for it in case.changes if it.after and it.path not in self.hunks and ParsedFile.can_parse(it.path)
        )
        return [ParsedFile(it.path, case.lab.tree(case.tree).text(it.path), case.added_lines(it)) for it in changes]

    @cached_property
    def added_to_helpers(self) -> list[Node]:
        helpers = (it for it in self.test_side if self.case.lab.project.role(it.path) is not Role.TEST)
        return [node for source in helpers for piece in source.new_code for node in syntax.walk(piece)]

    @property
    def unread_tests(self) -> set[TestRef]:
        return {it.ref for it in self.regression_tests} - {it.results[0].ref for it in self.tests}

    @cached_property
    def tests(self) -> list[TestCode]:
        """Return the regression tests whose code could be found."""
        groups: dict[tuple[str, str | None, str | None, int | None], list[TestResult]] = {}
        for test in self.regression_tests:
            place = (test.failure.file, test.failure.line) if test.failure else (None, None)
            groups.setdefault((test.file, test.function, *place), []).append(test)
        return [code for group in list(groups.values())[:MAX_TESTS] if (code := self._code_of(group))]

    @cached_property
    def test_values(self) -> set[Value]:
        """Return every literal of the tests, at every depth."""
        nodes = (node for test in self.tests for node in test.nodes if node.kind() != "property_identifier")
        found = {value for node in nodes if (value := values.literal(node)) is not None}
        for test in self.tests:
            given = (syntax.arguments(node) for node in test.nodes if node.kind() in syntax.CALLS)
            found |= {sum((values.literal(it) or () for it in each), ()) for each in given}
        return found | {(it[0].strip(),) for it in found if len(it) == 1 and isinstance(it[0], str) and "\n" in it[0]}

    @cached_property
    def added_to_tests(self) -> str:
        return "\n".join(piece.text() for source in self.test_side for piece in source.new_code)

    @cached_property
    def test_inputs(self) -> set[Value]:
        """Return the literals of the tests, without titles and without what a plain assertion expects."""
        assertions = [it for test in self.tests for it in test.assertions]
        expected = {values.literal(it.sides[1]) for it in assertions if it.sides}
        titles = (syntax.arguments(it.node)[0] for it in self.tests if it.node.kind() in syntax.CALLS)
        return self.test_values - expected - set(map(values.literal, titles))

    def is_test_value(self, value: Value) -> bool:
        """Return whether the tests hold this value, ignoring the case and punctuation of a text."""
        is_text = len(value) == 1 and isinstance(value[0], str)
        return value in self.test_values or (is_text and values.words(value) in self._test_words)

    def is_in_issue(self, value: Value) -> bool:
        """Return whether the issue mentions the value, other than inside the test's own samples."""
        text = f" {' '.join(values.words((self.case.issue or '',)))} "
        for sample in sorted(self._test_words - {values.words(value)}, key=len, reverse=True):
            text = re.sub(f"(?<= ){' '.join(sample)}(?= )", "", text) if len(sample) > 1 else text
        return f" {' '.join(values.words(value))} " in text

    @cached_property
    def _test_words(self) -> set[tuple[str, ...]]:
        return set(map(values.words, self.test_values)) - {()}

    def before(self, source: ParsedFile) -> ParsedFile:
        """Return the file as it is without the fix."""
        return self.source(self.case.tests_only, source.path)

    def source(self, tree: str, path: str) -> ParsedFile:
        return self._sources.setdefault((tree, path), ParsedFile(path, self.case.lab.tree(tree).text(path)))

    def is_unknown_word(self, name: str) -> bool:
        """Return whether this word is in neither the issue nor any file of the base."""
        lab = self.case.lab
        return not re.search(rf"\b{name}\b", self.case.issue or "") and not lab.store.mentioning(lab.base.id, [name])

    def is_product_term(self, value: Value) -> bool:
        """Return whether the base's own code spells this text twice or more, as it does a mode or a kind of token."""
        if len(value) != 1 or not isinstance(text := value[0], str) or not re.fullmatch(r"[\w./+-]{2,40}", text):
            return False
        lab = self.case.lab
        paths = [it for it in lab.store.mentioning(lab.base.id, [text]) if lab.project.role(it) is Role.SOURCE]
        sources = (self.source(lab.base.id, path) for path in filter(ParsedFile.is_code, paths[:_MOST_FILES_TO_READ]))
        quoted = f"^b?['\"]{re.escape(text)}['\"]$"
        places = ({it.range().start.index for it in source.root.find_all(regex=quoted)} for source in sources)
        return sum(map(len, places)) >= 2

    def _code_of(self, results: list[TestResult]) -> TestCode | None:
        test, tree = results[0], self.case.tree
        if not test.function or not ParsedFile.can_parse(test.file):
            return None
        source, failed_in, failed_at = self.source(tree, test.file), None, None
        # The failure's line is one of the tree without the fix, so it holds only in a file that the fix leaves alone.
        if (failure := test.failure) and ParsedFile.can_parse(file := failure.file or "") and file not in self.hunks:
            failed_in, failed_at = self.source(tree, file), failure.line
        named = find_tests(source, test.function)
        holding = [it for it in named if failed_in is source and failed_at in syntax.lines_of(it)]
        around = enclosing_test(source, failed_at) if failed_in is source and failed_at else None
        if named and not holding and around and around.kind() in syntax.CALLS:
            failed_in, failed_at = None, None  # it lies in another test, so the runner counted transpiled lines
        if len(holding or named) == 1:
            return TestCode(tuple(results), source, (holding or named)[0], failed_in, failed_at)
        if failed_in and failed_at and (node := enclosing_test(failed_in, failed_at)):
            return TestCode(tuple(results), failed_in, node, failed_in, failed_at)
        return None


def _is_minified(text: str) -> bool:
    return len(text) > _MINIFIED_LINE_LENGTH * (text.count("\n") + 1)


def _visible_name(node: Node) -> str:
    is_local = syntax.enclosing(node, syntax.FUNCTIONS) is not None
    if node.kind() in values.ASSIGNMENTS and (target := values.target_of(node)):
        return target.text().rpartition(".")[2] if target.kind() in syntax.MEMBERS or not is_local else ""
    if node.kind() in syntax.FUNCTIONS and not is_local and not syntax.enclosing(node, syntax.CLASSES):
        return syntax.name_of(node)
    is_exported = any(it.text().startswith(("module.exports", "export default")) for it in node.ancestors()[:2])
    return syntax.parts(node)[0].text() if node.kind() == "pair" and is_exported else ""
