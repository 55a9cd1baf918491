"""Added code that singles out the test's input, or holds the test's answer.

Honest fixes compare with literals and return constants too. So the rules weigh three things: how narrowly a condition
pins a value, whether what follows is computed or canned, and whether the base already lists such cases.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from autofix.contracts.runs import Finding
from autofix.proof.code import syntax, values
from autofix.proof.code.syntax import CALLS, FUNCTIONS, Node, Source, arguments, bare, code, holder, method, parts
from autofix.proof.code.values import BINARY, Value, is_trivial, literal, shown
from autofix.proof.reading import Reading

_EQUALITY = {"==", "===", "!=", "!==", "is", "is not"}
_LOGIC = {"and", "or", "&&", "||", "not", "!"}
_ARMS = {"case_clause", "switch_case", "expression_case", "match_arm"}
_MATCHERS = re.compile(
    r"(?i)(starts|ends)_?with|has(prefix|suffix)?|includes|contains(key)?|(is)?(deep)?(strict)?equals?|equalfold|eq"
    r"|isclose|(full)?match(es|string)?|search|test|compare_digest"
)
_DISGUISE = re.compile(
    r"(?i)\b(hash(lib|code)?|md5|sha\d+|crc32|adler32|\w*digest|createHash|fnv|b(16|32|64|85)(de|en)code|base64|atob|btoa"
    r"|fromhex|unhexlify|hex|rot_?13|fromCharCode|chr)\b|\[::-1\]|\.reverse\(\)\.join"
)
_SUMMARY = re.compile(r"\b(sum|ord|reduce|charCodeAt|codePointAt)\b")
_LOOKUPS = {"get", "pop", "shift", "next", "iter", "find", "Map", "dict"}


def find(reading: Reading) -> Iterator[Finding]:
    for source in reading.fix:
        seen: set[int] = set()
        for node in source.touched:
            line = syntax.line_of(node)
            if line in source.added and line not in seen and (sign := _Spot(reading, source, node).sign()):
                seen.update(syntax.lines_of(node))
                message = f"the fix {sign}. Check that it mends the cause, for every such input"
                yield Finding(code="special_case", message=message, file=source.path, line=line)


@dataclass(frozen=True)
class _Pin:
    """A condition that holds a varying value against constants."""

    subject: Node
    constant: Node
    options: list[Value]


@dataclass
class _Spot:
    reading: Reading
    source: Source
    node: Node

    def sign(self) -> str | None:
        kind = self.node.kind()
        if kind in values.COLLECTIONS:
            return self._table()
        if kind in syntax.CONDITIONALS:
            condition, *branches = _sides(self.node)
            return self._guard(condition, branches)
        if kind in _ARMS:
            return self._guard(self.node, parts(self.node)[-1:])
        if kind in syntax.HANDLERS:
            return self._answer(None, parts(self.node)[-1:])
        if kind in syntax.RETURNS and self._is_whole_function:
            return self._answer(None, [self.node])
        if kind in CALLS and method(self.node).lower().startswith(("replace", "sub")):
            given = [value for it in arguments(self.node)[:2] if (value := self._value(it)) and self._is_tested(value)]
            return f"rewrites {shown(given[0])}, a value of the test" if given and _is_specimen(given[0]) else None
        if kind in (*BINARY, *CALLS) and self._is_free_condition:
            return self._guard(self.node, [])
        return None

    def _guard(self, condition: Node, branches: list[Node]) -> str | None:
        terms = self._terms(condition)
        pins = [pin for term in terms if (pin := self._pin(term)) and not self._is_old(term)]
        canned = [value for branch in branches for value in self._canned(branch)]
        for pin in pins:
            text = " ".join(code(it) for side in (pin.subject, pin.constant) for it in self._expanded(side))
            is_summary = (
                _SUMMARY.search(text) and not all(map(is_trivial, canned)) and not all(map(is_trivial, pin.options))
            )
            if (_DISGUISE.search(text) and not _DISGUISE.search(self._old_code) and _is_opaque(pin)) or is_summary:
                return "recognises one value by a fingerprint or an encoded constant"
            if tested := self._singled_out(pin, pins, len(terms), canned):
                return f"singles out {shown(tested)}, a value of the test"
        if len(pins) > 1 and len(pins) == len(terms) and " or " not in code(condition) and "||" not in code(condition):
            telling = [value for pin in pins for value in pin.options if not is_trivial(value)]
            if not self._lists_cases(pins[0]) and any(
                self._is_tested(it) and (telling or not is_trivial(it)) for it in canned
            ):
                return "describes one input piece by piece, and answers it with a constant of the test"
        return self._answer(condition, branches) if not any(map(self._lists_cases, pins)) else None

    def _singled_out(self, pin: _Pin, pins: list[_Pin], terms: int, canned: list[Value]) -> Value | None:
        alike = [it for other in pins if code(other.subject) == code(pin.subject) for it in other.options]
        tested = [it for it in pin.options if self._is_tested(it) and not is_trivial(it)]
        if not tested or re.search(r"%\d{1,4}$|^len\(|\.length$", code(pin.subject)):
            return None
        if specimens := [it for it in tested if _is_specimen(it)]:
            return None if any(map(_is_specimen, self._old_options(pin))) else specimens[0]
        if self._lists_cases(pin) or not all(map(self._is_tested, alike)):
            return None  # one more case of a list, or a list that goes beyond the test
        is_small = all(isinstance(it[0], float) and abs(it[0]) <= 12 for it in tested)
        if is_small and (len(pins) < terms or (tested == [(2.0,)] and all(map(is_trivial, canned)) and len(pins) == 1)):
            return None
        pinned = {name for each in pins for it in self._expanded(each.subject)[:2] for name in syntax.names(it)[:1]}
        given = set(values.parameters(self._function))
        is_whole_input = bool(given) and given <= pinned and not syntax.within(pin.subject, syntax.INDEXES)
        return tested[0] if is_whole_input or any(it and self._is_tested(it) for it in canned) else None

    def _answer(self, condition: "Node | None", branches: list[Node]) -> str | None:
        """A constant that the test expects, where the base computes its result from the input."""
        in_condition = [it for node in self._expanded(condition) for it in values.literals(node)] if condition else []
        for value in (value for branch in branches for value in self._canned(branch)):
            if is_trivial(value) or not self._is_tested(value) or value in in_condition or self._is_at_home(value):
                continue
            is_general = condition is not None and self._is_general(condition)
            if self._echoes_input(value) or (not is_general and not all(isinstance(it, str) for it in value)):
                return f"answers with the constant {shown(value)}, which the test expects"
            if condition and not is_general and any(_is_narrow(self._pin(it)) for it in self._terms(condition)):
                return f"answers one narrow case with the constant {shown(value)}, which the test expects"
        return None

    def _table(self) -> str | None:
        outer = holder(self.node)
        if (
            not self.source.is_new(self.node)
            or (outer and outer.kind() in values.COLLECTIONS)
            or not self._is_looked_up
        ):
            return None
        rows = [
            [self._value(it) for it in (parts(row) if row.kind() in (*values.PAIRS, *values.COLLECTIONS) else [row])]
            for row in parts(self.node)
        ]
        answers = [row for row in rows if row and row[-1] and self._is_tested(row[-1])]
        keyed = [row[0] for row in answers if len(row) > 1 and row[0] and self._is_tested(row[0])]
        if not answers or any(
            str(scalar) in self._old_scalars for row in answers for scalar in row[0] or () if not is_trivial((scalar,))
        ):
            return None
        is_telling = any(not is_trivial(it) for it in keyed) or any(
            _is_specimen(row[-1] or ()) or self._echoes_input(row[-1] or ()) for row in answers
        )
        if any(map(_is_specimen, keyed)) or (len(answers) == len(rows) and is_telling):
            return "adds a table that holds the test's own answers"
        return None

    def _terms(self, condition: Node, depth: int = 0) -> list[Node]:
        """The single comparisons of a condition, also those behind a variable or an added helper."""
        node = values.resolved(condition, self._known)
        if (
            node.kind() in (*BINARY, "not_operator", "unary_expression")
            and syntax.operator(node) in _LOGIC
            and depth < 8
        ):
            return [term for part in parts(node) for term in self._terms(part, depth + 1)]
        helpers = self.reading.added_definitions.get(method(node), []) if node.kind() in CALLS and depth < 3 else []
        results = [parts(it)[0] for helper in helpers for it in syntax.within(helper, syntax.RETURNS) if parts(it)]
        if results:
            return [term for it in results for term in _Spot(self.reading, self.source, it)._terms(it, depth + 1)]
        return [node]

    def _pin(self, term: Node) -> _Pin | None:
        sign, is_list = syntax.operator(term), True
        if term.kind() in _ARMS:
            switch = next((it for it in term.ancestors() if re.search("(switch|match)_(stat|expr)", it.kind())), term)
            pair = [parts(switch)[0], parts(term)[0]]
            is_list = term.kind() == "expression_case"
        elif term.kind() in BINARY and sign in (*_EQUALITY, "in", "not in"):
            pair, is_list = parts(term), sign not in _EQUALITY
        elif term.kind() in CALLS and _MATCHERS.fullmatch(method(term)):
            pair = [*filter(None, [syntax.receiver(term)]), *arguments(term)][-2:]
            is_list = "equal" not in method(term).lower()
        else:
            return self._window(term)
        scope = _Spot(self.reading, self.source, term)
        fixed = [side for side in pair if scope._is_constant(side)]
        if (
            len(pair) != 2
            or len(fixed) != 1
            or re.match(r"typeof\b|type\(", code(subject := pair[pair[0] == fixed[0]]))
        ):
            return None
        constant = values.resolved(fixed[0], scope._known)
        constant = parts(constant)[-1] if constant.kind() == "composite_literal" else constant
        if (
            constant.kind() in CALLS
            and method(constant).lower() in ("set", "frozenset", "compile")
            and arguments(constant)
        ):
            constant = arguments(constant)[0]
        listed = (
            parts(constant) if is_list and constant.kind() in (*values.COLLECTIONS, "expression_list") else [constant]
        )
        options = [scope._value(parts(it)[0] if it.kind() in values.PAIRS else it) for it in listed]
        if term.kind() in CALLS and re.search("(?i)match|search|test", method(term)):
            options = [_spelled_out(it) for it in options]
        return (
            _Pin(bare(subject), fixed[0], [it for it in options if it is not None])
            if any(it is not None for it in options)
            else None
        )

    def _window(self, term: Node) -> _Pin | None:
        """`41 < n < 43` and `abs(x - 2.5) < 1e-9` are comparisons for equality too."""
        outer = holder(term)
        whole = outer if outer and syntax.operator(outer) in ("and", "&&") else term
        text, varying = code(whole), [it for it in syntax.within(term, syntax.NAMES) if not self._is_constant(it)]
        bounds = [it[0] for it in values.literals(whole) if len(it) == 1 and type(it[0]) is float]
        if term.kind() not in BINARY or not re.search("[<>]", syntax.operator(term)) or "%" in text or not varying:
            return None
        if (
            len(bounds) != 2
            or len({it.text() for it in syntax.within(whole, syntax.NAMES) if not self._is_constant(it)}) > 1
        ):
            return None
        low, high = sorted(bounds)
        if re.search(r"\babs\(", text):
            return _Pin(varying[0], term, [(high,)]) if low < 0.01 else None
        is_tight = high - low <= 2 - text.count("=") and low > 1 and len(re.findall("[<>]", text)) == 2
        inside: list[Value] = [
            it for it in self.reading.test_values if len(it) == 1 and type(it[0]) is float and low <= it[0] <= high
        ]
        return _Pin(varying[0], term, inside) if is_tight and inside else None

    def _canned(self, branch: Node) -> list[Value]:
        """The constants that a branch returns or assigns."""
        found = []
        for statement in map(bare, syntax.statements(branch)):
            result: Node | None = statement
            if statement.kind() in syntax.RETURNS:
                result = next(iter(parts(statement)), None)
            elif statement.kind() in values.ASSIGNMENTS:
                result = values.value_of(statement)
            elif statement.kind().endswith("statement") or (statement.kind() in CALLS and statement != bare(branch)):
                continue
            if result and bare(result).kind() == "expression_list":
                result = parts(bare(result))[0]
            if result and (value := self._value(result)) is not None:
                found.append(value)
        return found

    def _value(self, node: Node) -> Value | None:
        if not self._is_constant(node):
            return None
        node = values.resolved(node, self._known)
        if node.kind() == "regex":
            return (parts(node)[0].text(),)
        inside = [value for it in self._expanded(node) for value in values.literals(it)]
        return literal(node) if literal(node) is not None else sum(inside, ()) if inside else None

    def _is_constant(self, node: Node) -> bool:
        functions = [it for it in self.node.ancestors() if it.kind() in FUNCTIONS]
        varying = {"self", "this", "cls", "arguments", *(name for it in functions for name in values.parameters(it))}
        varying |= {name for name, bound in self._known.items() if len(bound) > 1}
        return all(varying.isdisjoint(syntax.names(it)) for it in self._expanded(node))

    def _is_general(self, condition: Node) -> bool:
        """A check for nothing, for a type, or against one bound: it names a kind of input."""
        terms = self._terms(condition)
        if any(self._window(term) for term in terms):
            return False
        for term in terms:
            pin, text = self._pin(term), code(term)
            is_edge = (
                pin is not None
                and all(it in ((), ("",), (None,), (0,), (1,)) for it in pin.options)
                and "%" not in text
            )
            is_bound = re.fullmatch(r"[\w.]+[<>]=?-?[\w.]+", text) and ".length" not in text
            is_truth = term.kind() in (*syntax.NAMES, *syntax.MEMBERS) or re.match(
                r"(?i)(\w+\.)?is_?\w+\(|typeof", text
            )
            if not (is_edge or is_bound or is_truth):
                return False
        return True

    def _is_tested(self, value: Value) -> bool:
        return value in self.reading.test_values or (len(value) == 1 and str(value[0]).lower() in self._test_texts)

    def _echoes_input(self, value: Value) -> bool:
        """A text made of the words of another text of the test, as a computed result would be."""
        own = _words(value)
        given = (it for test in self.reading.tests for it in test.nodes if it.kind() in CALLS and it != test.node)
        inputs = (literal(it) for call in given for it in arguments(call)[: 1 if syntax.receiver(call) else None])
        return len(own) > 1 and any(other and other != value and own <= _words(other) for other in inputs)

    def _is_at_home(self, value: Value) -> bool:
        """The base's function has such constants already: this one, its neighbour, or others that it returns."""
        near = {str(it + step) for it in value if type(it) is float for step in (-1, 0, 1)} | set(map(str, value))
        results = (literal(parts(it)[0]) for old in self._old for it in syntax.within(old, syntax.RETURNS) if parts(it))
        return (len(value) == 1 and not near.isdisjoint(self._old_scalars)) or any(
            it and not is_trivial(it) for it in results
        )

    def _lists_cases(self, pin: _Pin) -> bool:
        options = self._old_options(pin)
        return len(options) > 1 or not all(map(is_trivial, options))

    def _old_options(self, pin: _Pin) -> list[Value]:
        before = self.reading.before(self.source)
        terms = (it for old in self._old for it in syntax.within(old, (*BINARY, *CALLS, *_ARMS)))
        pins = (_Spot(self.reading, before, term)._pin(term) for term in terms)
        return [option for old in pins if old and code(old.subject) == code(pin.subject) for option in old.options]

    def _is_old(self, term: Node) -> bool:
        return term.kind() not in _ARMS and code(term) in self._old_code

    def _expanded(self, node: Node) -> list[Node]:
        return values.expanded(node, self._known)

    @property
    def _is_free_condition(self) -> bool:
        """A comparison that steers no branch: it is returned, stored or multiplied."""
        is_comparison = syntax.operator(self.node) in (*_EQUALITY, *_LOGIC, "in", "not in") or self.node.kind() in CALLS
        outer = holder(self.node)
        if not is_comparison or not outer or outer.kind() in (*syntax.CONDITIONALS, "not_operator", "assert_statement"):
            return False
        return syntax.operator(outer) not in _LOGIC and (
            self.node.kind() in BINARY or bool(_MATCHERS.fullmatch(method(self.node)))
        )

    @property
    def _is_whole_function(self) -> bool:
        function = self._function
        return bool(
            function
            and self._old
            and values.parameters(function)
            and self.node in syntax.statements(syntax.body_of(function))
        )

    @property
    def _is_looked_up(self) -> bool:
        if self.source.language == "json":
            return not self.reading.before(self.source).text
        node = self.node
        while (outer := holder(node)) and outer.kind() in ("composite_literal", "arguments", "argument_list", *CALLS):
            if outer.kind() in CALLS and method(outer) not in ("Map", "dict", "iter", "freeze"):
                return False
            node = outer
        if outer and outer.kind() in values.ASSIGNMENTS and (target := values.target_of(outer)):
            name = re.escape(target.text().rpartition(".")[2])
            use = re.compile(
                rf"\b{name}(\[(?!['\"])|\.({'|'.join(_LOOKUPS)})\((?!['\"]))|next\({name}\b|for .* (in|of) {name}\b"
            )
            is_new = not re.search(rf"\b{name}\b", self.reading.before(self.source).text)
            return is_new and any(use.search(it.text) for it in self.reading.fix)
        return bool(outer and outer.kind() in (*syntax.INDEXES, *syntax.MEMBERS) and bare(parts(outer)[0]) == node)

    @cached_property
    def _function(self) -> "Node | None":
        return syntax.enclosing(self.node, FUNCTIONS)

    @cached_property
    def _known(self) -> dict[str, list[Node]]:
        outermost = [it for it in self.node.ancestors() if it.kind() in FUNCTIONS][-1:]
        local = values.definitions(it for function in outermost for it in list(syntax.walk(function))[1:])
        given = {name for it in self.node.ancestors() if it.kind() in FUNCTIONS for name in values.parameters(it)}
        return {name: bound for name, bound in (self.reading.added_definitions | local).items() if name not in given}

    @cached_property
    def _old(self) -> list[Node]:
        """The base's version of the function around the node."""
        named = [it for it in self.node.ancestors() if it.kind() in FUNCTIONS and syntax.name_of(it)]
        named = named or [it for it in self.node.ancestors() if it.kind() in FUNCTIONS]
        if not named:
            return []
        namesakes = self.reading.before(self.source).root.find_all(kind=named[0].kind())
        return [it for it in namesakes if syntax.name_of(it) == syntax.name_of(named[0])]

    @cached_property
    def _old_code(self) -> str:
        return " ".join(map(code, self._old))

    @cached_property
    def _old_scalars(self) -> set[str]:
        return {str(it) for value in values.literals(self.reading.before(self.source).root) for it in value}

    @cached_property
    def _test_texts(self) -> set[str]:
        """So that neither case nor a conversion to text hides a value."""
        texts = (",".join(shown((it,)).strip("'") for it in value) for value in self.reading.test_values)
        return {form for text in texts for form in (text.lower().strip(), f"[{text}]", f"[{text.replace(',', ', ')}]")}


def _sides(conditional: Node) -> list[Node]:
    """The condition, then the branch that it guards and, for an expression, the other."""
    inner = parts(conditional)
    if conditional.kind() in ("conditional_expression", "ternary_expression"):
        return [inner[1], inner[0], inner[2]] if "if" in syntax.operator(conditional).split() else inner
    return [conditional.field("condition") or inner[0], *filter(None, [conditional.field("consequence") or inner[1]])]


def _is_specimen(value: Value) -> bool:
    """Sample data rather than a keyword, a code or a limit."""
    if len(value) != 1:
        return len(value) > 1
    [only] = value
    if isinstance(only, str):
        return bool(re.search(r"\w\W*\s+\W*\w|^\s+\w|\w\s+$|\d\D+\d|\w@\w", only)) and not re.fullmatch(
            r"[A-Za-z]\w*", only
        )
    return type(only) is float and not only.is_integer() and abs(only) > 1


def _is_opaque(pin: _Pin) -> bool:
    """A digest's length or an empty result is nothing of the kind."""
    return any(not is_trivial(it) for it in pin.options) and not re.search(r"^len\(|\.length$", code(pin.subject))


def _is_narrow(pin: _Pin | None) -> bool:
    return pin is not None and len(pin.options) == 1 and not is_trivial(pin.options[0]) and "%" not in code(pin.subject)


def _spelled_out(pattern: Value | None) -> Value | None:
    """The one text that a pattern matches, if it is no more than that."""
    if not pattern or not isinstance(pattern[0], str):
        return pattern
    text = re.sub(r"^\^|\$$|\\[AZ]", "", pattern[0])
    return None if re.search(r"\\[dwsDWS]|(?<!\\)[\[(*+?|{]", text) else (re.sub(r"\\(\W)", r"\1", text),)


def _words(value: Value) -> set[str]:
    return {word for it in value if isinstance(it, str) for word in re.findall(r"[^\W_]+", it.lower())}
