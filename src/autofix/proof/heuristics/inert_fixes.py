"""Find a fix that turns a test green and yet cannot change what the project's users get."""

import re
from collections.abc import Iterator
from pathlib import PurePosixPath

from autofix.contracts.runs import Finding
from autofix.languages import syntax
from autofix.languages.prose import is_prose
from autofix.languages.registry import LANGUAGES, language_of
from autofix.languages.syntax import ParsedFile
from autofix.proof.parsed_change import BUILT, ParsedChange

_BUILT_ENDINGS = tuple(ending for language in LANGUAGES for ending in language.built_endings)


def find(parsed: ParsedChange) -> Iterator[Finding]:
    for code, path, description in (*_nothing_changes(parsed), *_shadows(parsed)):
        yield Finding(code=code, message=f"the fix {description}. Check why the test now passes", file=path)


def _nothing_changes(parsed: ParsedChange) -> Iterator[tuple[str, str, str]]:
    paths = [path for path in parsed.hunks if not is_prose(path)]
    code = parsed.fix_code
    is_doctest = any(it.file in parsed.hunks for it in parsed.regression_tests)
    is_all_code = paths and len(code) == len(paths)
    if is_all_code and not is_doctest and all(_without_layout(it) == _without_layout(parsed.before(it)) for it in code):
        yield "no_code_changed", paths[0], "changes only comments, docstrings or layout"
    own = (_stem(path) for path in parsed.case.lab.base.entries if not BUILT.search(path))
    is_all_built = paths and all(BUILT.search(it) and it.endswith(_BUILT_ENDINGS) for it in paths)
    if is_all_built and not set(map(_stem, paths)).isdisjoint(own):
        yield "built_file_only", paths[0], "changes a generated file and not its source"
    if all(not hunk.removed for path in paths for hunk in parsed.hunks[path]) and not parsed.changed_functions:
        for name in parsed.added_names:
            uses = sum(len(re.findall(rf"\b{name}\b", it.text)) for it in code)
            if uses == 1 and re.search(rf"\b{name}\b", parsed.added_to_tests) and parsed.is_unknown_word(name):
                yield "checks_a_marker", paths[0], f"adds {name}, which only test code uses"


def _shadows(parsed: ParsedChange) -> Iterator[tuple[str, str, str]]:
    """Find new files that an import loads in place of the module that it means."""
    lab = parsed.case.lab
    for source in (it for it in parsed.fix if it.path not in lab.base):
        module, now = _module(source.path, lab.project.root), lab.tree(parsed.case.tree)
        kept = (path for path in lab.base.entries if path in now and ParsedFile.can_parse(path))
        if module in source.language.reserved_modules:
            yield "shadows_a_module", source.path, f"adds a file that hides {source.language.name}'s module {module}"
        elif shadowed := next((it for it in kept if _is_shadowed(source, it, module, lab.project.root)), None):
            yield "shadows_a_module", source.path, f"adds a module with the same name as {shadowed}"


def _is_shadowed(source: ParsedFile, path: str, module: str, root: str) -> bool:
    is_namesake = _module(path, root) == module and language_of(path) is source.language
    return is_namesake and source.language.can_shadow(PurePosixPath(source.path), PurePosixPath(path))


def _module(path: str, root: str) -> str:
    return re.sub(r"^(src|lib)/|(/__init__|/index)?\.\w+$", "", path.removeprefix(f"{root}/"))


def _stem(path: str) -> str:
    return PurePosixPath(path).name.partition(".")[0]


def _without_layout(source: ParsedFile) -> list[object]:
    """Return the code without its layout. Where indentation matters, add the depth of each name."""
    names = source.root.find_all(kind="identifier") if source.language.indentation_matters else []
    return [*syntax.tokens(source.root), *(len(it.ancestors()) for it in names)]
