"""Find the functions that a bug report is most likely about, without asking a model."""

import ast
import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath

from autofix.agents.builtin.guided.snippets import Definition, first_line, lines_of, parsed

_TEST_FILE = re.compile(r"(^|/)(test_[^/]*|[^/]*_test|tests)\.py$")
_NOT_THE_PRODUCT = re.compile(r"(^|/)((tests?|testing|docs?|examples?|benchmarks?)/|(conftest|setup|noxfile)\.py$)")


@dataclass(frozen=True)
class Function:
    path: str
    owner: str | None
    """This is the name of the class, if the function is a method."""
    node: Definition
    module: ast.Module
    file_text: str

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def title(self) -> str:
        return f"{self.owner}.{self.name}" if self.owner else self.name

    @property
    def source(self) -> str:
        return textwrap.dedent("\n".join(lines_of(self.file_text)[first_line(self.node) - 1 : self.node.end_lineno]))


def is_test_file(path: str) -> bool:
    return bool(_TEST_FILE.search(path))


def is_product_file(path: str) -> bool:
    return path.endswith(".py") and not is_test_file(path) and not _NOT_THE_PRODUCT.search(path)


def suspects(issue: str, sources: Mapping[str, str]) -> list[Function]:
    """Return the best match, then the helpers in its file that it calls, then the next best matches."""
    functions = [function for path, text in sources.items() for function in _functions_in(path, text)]
    scores = _scores(issue, functions)
    ranked = [functions[i] for i in sorted(range(len(functions)), key=lambda i: -scores[i]) if scores[i] > 0]
    if not ranked:
        return []
    best = ranked[0]
    called = set(re.findall(r"\b(\w+)\(", best.source)) - {best.name}
    helpers = [function for function in functions if function.path == best.path and function.name in called]
    return list(dict.fromkeys([best, *helpers, *ranked]))


def module_name(path: str, paths: Sequence[str]) -> str:
    """Return the name that imports this file: from its outermost package, or else the project's folder or `src`."""
    file = PurePosixPath(path)
    packages = [folder for folder in file.parents if folder.parts and f"{folder}/__init__.py" in paths]
    parts = file.relative_to(packages[-1].parent if packages else ".").with_suffix("").parts
    return ".".join(parts).removeprefix("src.").removesuffix(".__init__")


def _functions_in(path: str, text: str) -> Iterator[Function]:
    module = parsed(text) or ast.Module([], [])
    for node in module.body:
        owner, members = (node.name, node.body) if isinstance(node, ast.ClassDef) else (None, [node])
        yield from (Function(path, owner, each, module, text) for each in members if isinstance(each, Definition))


def _scores(issue: str, functions: Sequence[Function]) -> list[float]:
    """Score each function by its name in a traceback, as code or as a word, and then by shared rare words."""
    frames = {name: depth for depth, name in enumerate(re.findall(r'File "[^"\n]*", line \d+, in (\w+)', issue), 1)}
    as_code = set(re.findall(r"\b\w+(?=[(`])|(?<=\w\.)\w+", issue))
    identifiers = set(re.findall(r"\w+", issue))
    wanted = _words(issue)
    shared = [_words(f"{f.path} {f.title} {ast.unparse(f.node)}") & wanted for f in functions]
    frequency = Counter(word for words in shared for word in words)

    def score(function: Function, words: set[str]) -> float:
        name, own = function.name, _words(function.title)
        rarity = sum(math.log(1 + len(functions) / frequency[word]) * (3 if word in own else 1) for word in words)
        named = 20 * (name in as_code) + 5 * (name in identifiers) + 5 * (function.owner in identifiers)
        traced = 30 + 10 * frames[name] if name in frames else 0
        length = (function.node.end_lineno or 0) - function.node.lineno
        return traced + named + rarity / math.log(8 + length)

    return list(map(score, functions, shared))


def _words(text: str) -> set[str]:
    words = re.findall(r"[A-Z]?[a-z]{3,}|[A-Z][a-z]{2}|[A-Z]{3,}", text)
    return {re.sub(r"(ing|ed|es|e|s)$", "", word.lower()) for word in words}
