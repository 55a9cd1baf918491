"""Every language keeps the same contract, and `proof/` names none of them."""

import ast
from pathlib import Path

import pytest

import autofix.proof
from autofix.languages.base import COMMON_KINDS
from autofix.languages.registry import LANGUAGES, language_of
from autofix.languages.syntax import ParsedFile

SUFFIXES = {suffix for language in LANGUAGES for suffix in language.grammars}
NAMES = {name.lower() for language in LANGUAGES for name in (language.name, *language.grammars.values())}
WORDS = {*NAMES, *SUFFIXES, *(suffix[1:] for suffix in SUFFIXES)}


def has_kind(suffix, kind):
    try:
        ParsedFile(f"file{suffix}", "").root.find(kind=kind)
    except RuntimeError:
        return False
    return True


def mentions_of_a_language(code):
    """Return the names and suffixes of languages that the code tests for, looks up or imports."""
    nodes = list(ast.walk(ast.parse(code)))
    options = {it.value for it in nodes if isinstance(it, ast.keyword) and it.arg == "mode"}  # pydantic's "json"
    found = [it.value for it in nodes if isinstance(it, ast.Constant) and it not in options]
    for node in nodes:
        if isinstance(node, ast.ImportFrom) and node.module.startswith("autofix.languages"):
            found += [node.module.rpartition(".")[2], *(alias.name for alias in node.names)]
    return {it for it in found if isinstance(it, str) and it.lower() in WORDS}


@pytest.mark.parametrize("language", LANGUAGES, ids=lambda language: language.name)
def test_a_language_owns_its_suffixes_and_declares_only_kinds_of_its_grammar(language):
    assert all(language_of(f"src/file{suffix}") is language for suffix in language.grammars)
    kinds = " ".join(language.kinds.values()).split()
    assert [kind for kind in kinds if not any(has_kind(suffix, kind) for suffix in language.grammars)] == []


def test_each_common_kind_is_in_several_grammars():
    for kind in " ".join(COMMON_KINDS.values()).split():
        assert sum(any(has_kind(suffix, kind) for suffix in it.grammars) for it in LANGUAGES) >= 3, kind


def test_a_misspelt_kind_is_noticed():
    assert not has_kind(".py", "function_defintion")


def test_proof_has_no_branch_on_a_language():
    files = Path(autofix.proof.__file__).parent.rglob("*.py")
    assert {file.name: found for file in files if (found := mentions_of_a_language(file.read_text()))} == {}


@pytest.mark.parametrize(
    "code", ["it.language.name == 'Go'", "path.endswith(('.c', '.ts'))", "from autofix.languages import python"]
)
def test_a_branch_on_a_language_is_noticed(code):
    assert mentions_of_a_language(code)
