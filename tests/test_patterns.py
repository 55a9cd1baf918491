"""No regular expression takes more than linear time on a long text.

Each pattern is read from the source, and run on texts that repeat its own parts and then fail to match.
"""

import ast
import builtins
import re
import signal
from contextlib import suppress
from importlib import import_module
from pathlib import Path
from re import _parser

import pytest

import autofix

SOURCE = Path(autofix.__file__).parent
LENGTH, CPU_SECONDS = 10_000, 0.02  # a linear pattern needs under a millisecond
FLAGS_PLACE = {"compile": 1, "search": 2, "match": 2, "fullmatch": 2, "findall": 2, "finditer": 2, "split": 3, "sub": 4}
LETTERS = " \na0A/.-:(\"'_\\<[*=@x"


def python_patterns():
    """Yields each pattern's place, the pattern, and the method that it is used with."""
    for path in sorted(SOURCE.rglob("*.py")):
        text = path.read_text()
        if "import re\n" not in text:
            continue
        name = ".".join(path.relative_to(SOURCE.parent).with_suffix("").parts).removesuffix(".__init__")
        tree, names = ast.parse(text), Names(vars(import_module(name)))
        assigned = {node.value: ast.unparse(node.targets[0]) for node in tree.body if isinstance(node, ast.Assign)}
        for call in ast.walk(tree):
            if not (isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)):
                continue
            if ast.unparse(call.func.value) != "re" or (method := call.func.attr) not in FLAGS_PLACE:
                continue
            flags = [*call.args[FLAGS_PLACE[method] :], *(word.value for word in call.keywords if word.arg == "flags")]
            try:
                pattern = re.compile(*(eval(ast.unparse(part), {"re": re}, names) for part in (call.args[0], *flags)))
            except (
                AttributeError,
                LookupError,
                NameError,
                TypeError,
                ValueError,
            ):  # it is built from values that exist only at run time
                continue
            uses = set(re.findall(rf"\b{assigned[call]}\b(?! = )\.?(\w*)", text)) if call in assigned else {method}
            how = max(uses, key=len, default="match") if uses <= {"match", "fullmatch"} else "findall"
            yield f"{path.relative_to(SOURCE)}:{call.lineno}", pattern, how
        for line, pattern in patterns_in_tables(tree, text.splitlines()):
            yield f"{path.relative_to(SOURCE)}:{line}", pattern, "findall"


def patterns_in_tables(tree, lines):
    """Yields the raw strings of a module's tuples and dicts."""
    for table in ast.walk(tree):
        for node in [*getattr(table, "elts", ()), *(table.values if isinstance(table, ast.Dict) else ())]:
            if isinstance(node, ast.Constant) and lines[node.lineno - 1][node.col_offset :].startswith(("r'", 'r"')):
                with suppress(re.error):
                    yield node.lineno, re.compile(node.value)


class Names(dict):
    def __missing__(self, name):
        return getattr(builtins, name, "name")


def javascript_patterns():
    """JavaScript's engine backtracks as Python's does, so Python's stands in for it."""
    for path in sorted(SOURCE.rglob("*js")):
        for number, line in enumerate(path.read_text().splitlines(), 1):
            for found in re.finditer(r"(?<=[ (!])/((?![/* ])(?:\\.|\[(?:\\.|[^]\\])*]|[^/\\[])+)/([gim]*)[.,;)]", line):
                flags = re.M * ("m" in found[2]) | re.I * ("i" in found[2])
                yield f"{path.relative_to(SOURCE)}:{number}", re.compile(found[1], flags), "findall"


def samples(items):
    """A few short texts that this sequence of a pattern's parts matches."""
    choices = [samples_of_one(kind, value) or [""] for kind, value in items]
    count = max(map(len, choices), default=1)
    return list(dict.fromkeys("".join(each[index % len(each)] for each in choices) for index in range(count)))


def samples_of_one(kind, value):
    match str(kind):
        case "LITERAL":
            return [chr(value)]
        case "IN" | "ANY" | "NOT_LITERAL":
            one = re._compiler.compile(_parser.SubPattern(_parser.State(), [(kind, value)]))
            own = [chr(member) for how, member in value if str(how) == "LITERAL"] if str(kind) == "IN" else []
            return [letter for letter in dict.fromkeys([*LETTERS, *own]) if one.match(letter)][:5]
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            return [text * value[0] for text in samples(value[2])]
    return [text for part in parts_of(kind, value) for text in samples(part) if "ASSERT" not in str(kind)][:8]


def parts_of(kind, value):
    match str(kind):
        case "BRANCH":
            return value[1]
        case "ATOMIC_GROUP":
            return [value]
        case "SUBPATTERN" | "ASSERT" | "ASSERT_NOT" | "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            return [value[-1]]
    return []


def hard_texts(items, start=""):
    """Yields a start, and a piece to repeat after it."""
    for index, (kind, value) in enumerate(items):
        for before in samples(items[:index])[:3]:
            if "REPEAT" in str(kind) and value[1] > 1000:
                for piece in samples(value[2]):
                    yield from ((start + before, piece), ("", start + before + piece), (start, before + piece))
                for after in samples(items[index : index + 2]) + samples(items[index : index + 3]):
                    yield start + before, after
            for part in parts_of(kind, value):
                yield from hard_texts(list(part), start + before)


def slow_text(pattern, method):
    for start, piece in dict.fromkeys(hard_texts(list(_parser.parse(pattern.pattern, pattern.flags)))):
        text = start + piece * (LENGTH // max(len(piece), 1)) + "\0"
        text = text.encode() if isinstance(pattern.pattern, bytes) else text
        # Twice, since a garbage collection may fall into one try.
        if all(times_out(getattr(pattern, method), text) for _ in range(2)):
            return f"{start!r} + {piece!r} * n"
    return None


def times_out(search, text):
    def give_up(*_):
        raise TimeoutError

    earlier = signal.signal(signal.SIGVTALRM, give_up)
    try:
        signal.setitimer(signal.ITIMER_VIRTUAL, CPU_SECONDS)
        search(text)
    except TimeoutError:
        return True
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, earlier)
    return False


@pytest.mark.parametrize("pattern", [r"\d+\.", r"(?m)^\s*at ", r"^(a+)+$", r"^x.*:.*;"])
def test_a_slow_pattern_is_noticed(pattern):
    assert slow_text(re.compile(pattern), "findall")


@pytest.mark.parametrize("patterns", [python_patterns, javascript_patterns])
def test_every_pattern_takes_linear_time(patterns):
    found = list(patterns())
    assert len(found) > 20
    slow = [f"{place}: {text}" for place, *how in found if (text := slow_text(*how))]
    assert not slow, "\n".join(slow)
