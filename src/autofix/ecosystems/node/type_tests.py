"""Find the files whose assertions are about types, and so fail only in a type checker."""

import os
import re
from pathlib import Path

from autofix.contracts.roles import Role
from autofix.ecosystems.node.roles import role_of

_ASSERTION = re.compile(r"\b(expect(Type(Of)?|Error|(Not)?Assignable)|assertType)\s*[<(]|\bExpect<|@ts-expect-error")
_NAME = re.compile(r"(^|[/._-])(test-d|spec-d|types?|typings|typescript|typetests?|typechecks?|dts)[/._-]")


def holds_type_tests(file: Path, folder: Path, checker: str) -> bool:
    path = os.path.relpath(file, folder)
    if not re.search(r"\.[cm]?tsx?$", path) or role_of(path) is not Role.TEST:
        return False
    text = file.read_text(errors="replace")
    is_for_tsd = bool(re.search(r"""from ['"]tsd['"]""", text))
    if checker == "tsd":
        return is_for_tsd or bool(re.search(r"(^|[/.])test-d[/.]", path))
    return not is_for_tsd and bool(_NAME.search(path) or _ASSERTION.search(text))
