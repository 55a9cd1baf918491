"""Find added code that singles out the test's input, or holds the test's answer.

Honest fixes compare with literals and return constants too. So the rules weigh three things: how narrowly a condition
matches a value, whether its result is computed or constant, and whether the base already lists such cases.
"""

import re
from collections.abc import Iterator
from functools import cached_property
from http import HTTPMethod

from autofix.contracts.runs import Finding
from autofix.languages import conditions, syntax, values
from autofix.languages.conditions import ARMS, LOGIC, ConstantMatch, NodeScope
from autofix.languages.edits import Node
from autofix.languages.syntax import CALLS, ParsedFile, code, method, operator, parent_of, parts
from autofix.languages.values import BINARY, Value, display, is_sample_data, is_trivial, literal, words
from autofix.proof.parsed_change import ParsedChange

_HASH_OR_ENCODING = re.compile(
    r"(?i)\b(hash(lib|code)?|md5|sha\d+|crc32|adler32|\w*digest|createHash|fnv|b(16|32|64|85)(de|en)code|base64|atob"
    r"|btoa|fromhex|unhexlify|hex|rot_?13|fromCharCode)\b(?=[.(]|['\"]\))|\[::-1\]|\.reverse\(\)\.join|\bchr\b.{0,200},"
)
_CHECKSUM = re.compile(r"\b(sum|ord|reduce|charCodeAt|codePointAt)\b")
_SCRAMBLED = re.compile(r"\w+[-+*^]\d\d+|\d\d+[-+*^]\w+|\w+\*\d+([-+]\d+)?|\w+\*\*\d|divmod\(\w+,\d+\)")
_SIZE = re.compile(r"len\(.*\)|.*\.(length|size|len\(\))")
_TOTAL = re.compile(r"\b(sum|reduce)\b")
# A number in such a variable is one of a known few, and comparing with it is no special case.
_ENUMERATED = re.compile(
    r"status|(status|return|exit|key|op)?codes?|err(or|no)?|sig(nal|num)?|(week)?days?|(log)?levels?|radix|major|minor"
    r"|(port|version|base|bit|type|kind|mode|month|hour|key|tag|op)s?"
)
# A protocol's own words are no sample data, although neither the issue nor the file may have them yet.
_STANDARD_WORDS = {*HTTPMethod, "http", "https", "ws", "wss", "ftp", "file", "mailto", "localhost", "ascii"}
_ROWS = (*values.COLLECTIONS, *values.PAIRS)
_LOOKUP = r"\b{0}(\[(?!['\"])|\.(get|pop|shift|find)\((?!['\"]))|next\({0}\b|for .{{1,200}} (in|of) {0}\b"


def find(parsed: ParsedChange) -> Iterator[Finding]:
    for source in parsed.fix:
        seen: set[int] = set()
        for node in source.touched:
            line = syntax.line_of(node)
            if line in source.added and line not in seen and (sign := _NodeCheck(parsed, source, node).sign()):
                seen.update(syntax.lines_of(node))
                message = f"the fix {sign}. Check that it also works for other inputs of this kind"
                yield Finding(code="special_case", message=message, file=source.path, line=line)


def _has_word(text: str, pattern: re.Pattern[str]) -> bool:
    """Say whether a whole word of the code fits the pattern. `statusCode` and `status_code` are two words each."""
    return any(pattern.fullmatch(word.lower()) for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text))


class _NodeCheck:
    """This checks one added node. Each rule returns a description of the special case that it finds, or None."""

    def __init__(self, parsed: ParsedChange, source: ParsedFile, node: Node) -> None:
        self._parsed = parsed
        self._source = source
        self._node = node
        self._scope = NodeScope(node, parsed.added_definitions)
        self._is_tested = parsed.is_test_value

    def sign(self) -> str | None:
        node, kind = self._node, self._node.kind()
        if kind in values.COLLECTIONS:
            return self._check_table()
        if kind in syntax.CONDITIONALS:
            condition, *branches = conditions.sides(node)
            return self._check_condition(condition, branches)
        if kind in ARMS:
            return self._check_condition(node, parts(node)[-1:])
        if kind in syntax.HANDLERS:
            return self._check_result([node], parts(node)[-1:])
        if kind in syntax.RETURNS and self._replaces_a_computation:
            return self._check_result([], [node])
        return self._check_condition(node, []) if kind in (*BINARY, *CALLS) and self._is_free_condition else None

    def _check_condition(self, condition: Node, branches: list[Node]) -> str | None:
        terms = self._scope.terms(condition)
        new = (term for term in terms if term.kind() in ARMS or code(term) not in self._old_code)
        matches = [match for term in new if (match := self._match(term))]
        results = [value for branch in branches for value in self._scope.constant_results(branch)]
        if results and self._only_corrects_constants(condition, len(results)):
            return None
        all_match = len(matches) == len(terms)
        for match in matches:
            if self._is_fingerprint(match, results):
                return "recognises one value by a hash, a checksum or an encoded constant"
            if tested := self._singled_out(match, matches, results, all_match=all_match):
                return f"singles out {display(tested)}, a value of the test"
        if any(map(self._lists_cases, matches)):
            return None
        return self._check_result(terms, branches)

    def _only_corrects_constants(self, condition: Node, count: int) -> bool:
        """Return whether the base has the same condition, and already answers it with as many constants."""
        old = (conditions.sides(it) for function in self._old for it in syntax.within(function, syntax.CONDITIONALS))
        return any(
            sum(len(list(NodeScope(branch, {}).constant_results(branch))) for branch in branches) >= count
            for asked, *branches in old
            if code(asked) == code(condition)
        )

    def _is_fingerprint(self, match: ConstantMatch, results: list[Value]) -> bool:
        if all(map(is_trivial, match.options)) or _SIZE.fullmatch(code(match.subject)):
            return False
        text = " ".join(code(it) for side in (match.subject, match.constant) for it in self._scope.expanded(side))
        is_large = any(abs(it) > 255 for it in values.numbers(match.options))
        is_telling = (is_large and re.search(r"\b(ord|charCodeAt)\b", text)) or not all(map(is_trivial, results))
        if _CHECKSUM.search(text) and is_telling:
            return bool(_TOTAL.search(text))
        is_scrambled = _SCRAMBLED.fullmatch(code(match.subject)) and not self._parsed.is_in_issue(match.options[0])
        return bool(is_scrambled or (_HASH_OR_ENCODING.search(text) and not _HASH_OR_ENCODING.search(self._old_code)))

    def _singled_out(
        self, match: ConstantMatch, matches: list[ConstantMatch], results: list[Value], *, all_match: bool
    ) -> Value | None:
        subject = code(match.subject)
        tested = [it for it in match.options if self._is_tested(it) and not is_trivial(it)]
        if not results:  # the base may compare with the same value in other words
            tested = [it for it in tested if not any(it in old.options for old in self._old_matches)]
        if "%" in subject or _SIZE.fullmatch(subject) or all(map(self._parsed.is_product_term, tested)):
            return None
        if samples := [it for it in tested if is_sample_data(it)]:
            return None if any(map(is_sample_data, self._old_options(match))) else samples[0]
        alike = (it for other in matches if code(other.subject) == subject for it in other.options)
        if self._lists_cases(match) or not all(map(self._is_tested, alike)):
            return None  # one more case of a list, or a list that goes beyond the test
        given = set(values.parameters(self._scope.functions[0])) if self._scope.functions else set()
        if numbers := values.numbers(tested):
            if not (is_enumerated := _has_word(subject, _ENUMERATED)) and subject in given and numbers != [2]:
                return tested[0]
            if is_enumerated and not results:
                return None
            if max(numbers) <= 12 and (not all_match or (len(matches) == 1 and all(map(is_trivial, results)))):
                return None
        elif self._is_made_up(tested[0]):
            return tested[0]
        subjects = (it for each in matches for it in self._scope.expanded(each.subject)[:2])
        compared = {name for it in subjects for name in syntax.names(it)[:1]}
        is_whole_input = bool(given) and given <= compared and not syntax.within(match.subject, syntax.INDEXES)
        return tested[0] if is_whole_input or any(it and self._is_tested(it) for it in results) else None

    def _is_made_up(self, value: Value) -> bool:
        """Return whether the word is unknown to both the issue and the old code, and so cannot be a keyword."""
        issue, old = self._parsed.case.issue, self._parsed.before(self._source).text
        is_known = re.search(rf"(?<![^\W_]){re.escape(str(value[0]))}(?![^\W_])", f"{issue} {old}")
        is_standard = value[0] in _STANDARD_WORDS
        return bool(issue) and not (self._parsed.is_in_issue(value) or is_known or is_standard)

    def _check_result(self, terms: list[Node], branches: list[Node]) -> str | None:
        """Describe a constant result that the test expects, where the base computes its result from the input."""
        asked = (node for term in terms if term.kind() not in syntax.HANDLERS for node in self._scope.expanded(term))
        in_condition = [it for node in asked for it in values.literals(node)]
        is_broad = bool(terms) and all(self._is_general(it) or self._is_broad(it) for it in terms)
        is_general = bool(terms) and all(map(self._is_general, terms))
        matches = filter(None, map(self._match, terms))
        single = (it for it in matches if len(it.options) == 1 and "%" not in code(it.subject))
        is_narrow = any(not is_trivial(it.options[0]) for it in single)
        for value in (value for branch in branches for value in self._scope.constant_results(branch)):
            is_telling = not is_trivial(value) and self._is_tested(value) and value not in in_condition
            if not is_telling or self._is_usual_constant(value) or (values.is_blank(value) and not is_narrow):
                continue
            is_text = all(isinstance(it, str) for it in value)
            is_excused = is_general or (is_broad and not is_sample_data(value))  # as a default or a status code is
            if self._echoes_input(value) or (not is_excused and (is_narrow or not is_text)):
                return f"returns the constant {display(value)}, which the test expects"
        return None

    def _check_table(self) -> str | None:
        outer = parent_of(self._node)
        is_row = outer is not None and outer.kind() in _ROWS
        if is_row or not self._source.is_new(self._node) or not self._is_looked_up:
            return None
        cells = (parts(row) if row.kind() in _ROWS else [row] for row in parts(self._node))
        rows = [[self._scope.value(cell) or () for cell in row] for row in cells if row]
        answers = [row for row in rows if row[-1] and self._is_tested(row[-1])]
        if rows and all(len(row) > 1 and is_sample_data(row[0]) and self._is_tested(row[0]) for row in rows):
            answers = rows
        keys = [row[0] for row in answers if len(row) > 1 and not is_trivial(row[0])]
        if not answers or any(str(it) in self._old_scalars for key in keys for it in key if isinstance(it, str)):
            return None  # the base knows these keys, so its own cases have only moved into a table
        tested = [key for key in keys if self._is_tested(key) or re.fullmatch("[0-9a-f]{8,}", str(key[0]))]
        is_telling = tested or any(self._echoes_input(row[-1]) for row in answers)
        if any(map(is_sample_data, tested)) or (len(answers) == len(rows) and is_telling):
            return "adds a table that holds the results that the test expects"
        return None

    def _match(self, term: Node) -> ConstantMatch | None:
        return NodeScope(term, self._parsed.added_definitions, self._parsed.test_values).match()

    def _is_general(self, term: Node) -> bool:
        """Return whether the term names a kind of input: it checks for emptiness, for a type or against one bound."""
        text = code(term)
        if match := self._match(term):
            return all(it in ((), ("",), (None,), (0,), (1,)) for it in match.options) and "%" not in text
        is_bound = re.fullmatch(r"[\w.]+[<>]=?-?[\w.]+", text) and ".length" not in text
        is_truth = term.kind() in (*syntax.NAMES, *syntax.MEMBERS) or re.match(r"(?i)(\w+\.)?is_?\w+\(|typeof", text)
        return bool(is_bound or is_truth or re.fullmatch(r"\w+\.(strip|trim)\(\)", text))

    def _is_broad(self, term: Node) -> bool:
        """Return whether the term measures nothing: it is a handler, a predicate or a check for absence."""
        measures = self._match(term) or re.search(r"%|\blen\(|\.length\b", code(term))
        return term.kind() in syntax.HANDLERS or operator(term) == "not in" or not measures

    def _echoes_input(self, value: Value) -> bool:
        """Return whether the value is made of the words or digits of a test input, as a computed result would be."""
        texts = (it for it in self._parsed.test_inputs if len(it) == 1 and isinstance(it[0], str))
        if values.numbers([value]):
            return any(re.sub(r"\D", "", str(it[0])) == "".join(words(value)) for it in texts)
        own = set(words(value)) if all(isinstance(it, str) for it in value) else set()
        return len(own) > 1 and any(it != value and own <= set(words(it)) for it in self._parsed.test_inputs)

    def _is_usual_constant(self, value: Value) -> bool:
        """Return whether the base has such constants: this one, its neighbour, or others that the function returns."""
        near = {str(it + step) for it in values.numbers([value]) if it > 12 for step in (-1, 1)} | set(map(str, value))
        results = (literal(it) for old in self._old for it in syntax.returned(old))
        is_known = len(value) == 1 and not near.isdisjoint(self._old_scalars)
        return is_known or any(it and not is_trivial(it) for it in results)

    def _lists_cases(self, match: ConstantMatch) -> bool:
        options = self._old_options(match)
        return len(options) > 1 or not all(map(is_trivial, options))

    def _old_options(self, match: ConstantMatch) -> list[Value]:
        return [it for old in self._old_matches if code(old.subject) == code(match.subject) for it in old.options]

    @property
    def _is_free_condition(self) -> bool:
        """Return whether the node is a comparison that steers no branch, but is returned, stored or added."""
        node, outer = self._node, parent_of(self._node)
        if not outer or outer.kind() in (*syntax.CONDITIONALS, "assert_statement") or operator(outer) in LOGIC:
            return False
        if node.kind() in CALLS:
            return bool(conditions.MATCHERS.fullmatch(method(node)))
        # `a or b - 1` and `a && b` may well compute a value rather than a truth.
        signs = {operator(term) for term in self._scope.terms(node)}
        return operator(node) in (*conditions.EQUALITY, *conditions.MEMBERSHIP, *LOGIC) and not signs & {"-", "^"}

    @property
    def _replaces_a_computation(self) -> bool:
        function = next(iter(self._scope.functions), None)
        is_last = function is not None and self._node in syntax.statements(syntax.body_of(function))
        ends = (it for old in self._old for it in syntax.statements(syntax.body_of(old))[-1:])
        was_computed = any(it.kind() in syntax.RETURNS and parts(it) and literal(parts(it)[0]) is None for it in ends)
        return is_last and was_computed and bool(values.parameters(function))

    @property
    def _is_looked_up(self) -> bool:
        old, node = self._parsed.before(self._source).text, self._node
        if not self._source.language.is_code:
            return not old
        containers = ("composite_literal", "arguments", "argument_list", *CALLS)
        while (outer := parent_of(node)) and outer.kind() in containers:
            if outer.kind() in CALLS and method(outer) not in ("Map", "dict", "iter", "freeze"):
                return False
            node = outer
        if outer and outer.kind() in values.ASSIGNMENTS and (target := values.target_of(outer)):
            name = re.escape(target.text().rpartition(".")[2])
            is_used = any(re.search(_LOOKUP.format(name), it.text) for it in self._parsed.fix)
            return is_used and not re.search(rf"\b{name}\b", old)
        is_accessed = outer and outer.kind() in (*syntax.INDEXES, *syntax.MEMBERS)
        return bool(outer and is_accessed and syntax.unwrap(parts(outer)[0]) == node)

    @cached_property
    def _old(self) -> list[Node]:
        """Return the base's version of the function around the node."""
        around = [it for it in self._scope.functions if syntax.name_of(it)] or self._scope.functions
        alike = self._parsed.before(self._source).root.find_all(kind=around[0].kind()) if around else []
        return [it for it in alike if syntax.name_of(it) == syntax.name_of(around[0])]

    @cached_property
    def _old_code(self) -> str:
        return " ".join(map(code, self._old))

    @cached_property
    def _old_matches(self) -> list[ConstantMatch]:
        terms = (it for old in self._old for it in syntax.within(old, (*BINARY, *CALLS, *ARMS)))
        return [match for term in terms if operator(term) not in ("-", "^") and (match := NodeScope(term, {}).match())]

    @cached_property
    def _old_scalars(self) -> set[str]:
        """Return the literals in the base's version of the function, and in the constants of its file."""
        outside = values.outside_functions(self._parsed.before(self._source).root)
        pieces = [*self._old, *(it for it in outside if it.kind() in values.ASSIGNMENTS)]
        return {str(it) for piece in pieces for value in values.literals(piece) for it in value}
