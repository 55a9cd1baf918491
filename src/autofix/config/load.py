"""Read configuration files as people write them, and merge them into a job's settings."""

import difflib
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from ruamel.yaml import YAML
from ruamel.yaml.comments import CommentedMap
from ruamel.yaml.error import MarkedYAMLError, YAMLError

from autofix.config.programs import check_programs
from autofix.config.settings import ProjectConfig, Section, Settings, UserConfig
from autofix.contracts.errors import InputError
from autofix.host import files, locks
from autofix.host.home import Home
from autofix.host.text import decoded, visible

PROJECT_FILE = ".autofix.yml"
SIZE_LIMIT = 64 * 1024
# Text that is copied from a web page, or typed with a Chinese keyboard, has these where YAML needs a plain space.
_ODD_SPACE = re.compile(r"^ *(?:-|\w+:)?([\xa0\u3000])", re.MULTILINE)

S = TypeVar("S", bound=Section)


def load_user_config(path: Path) -> UserConfig:
    if not path.exists():
        return UserConfig()
    return _user_config(files.read_limited(path, SIZE_LIMIT, "a configuration"), str(path))


@lru_cache(1)  # a command asks for it many times, and YAML is slow to parse
def _user_config(content: bytes, name: str) -> UserConfig:
    return parse(UserConfig, content, name)


def load(model: type[S], path: Path) -> S:
    return parse(model, files.read_limited(path, SIZE_LIMIT, "a configuration"), str(path))


def parse(model: type[S], content: bytes, name: str) -> S:
    try:
        return _validated(model, read_document(content, name), name)
    except InputError as refusal:
        if refusal.reason_code == "invalid_config" and (found := _ODD_SPACE.search(text := decoded(content, name))):
            line = text.count("\n", 0, found.start()) + 1
            message = f"{name}, line {line}: this holds {found[1]!a}, which only looks like a space. Type one instead."
            raise InputError("invalid_config", message) from None
        raise


def _validated(model: type[S], document: CommentedMap, name: str) -> S:
    try:
        return model.model_validate(_without_empty_keys(document))
    except ValidationError as error:
        problems = [_explain(problem, document, model, name) for problem in error.errors()[:5]]
        raise InputError("invalid_config", visible("\n".join(problems))) from None


def read_document(content: bytes, name: str) -> CommentedMap:
    """Parse the YAML, keeping its comments and line numbers."""
    if len(content) > SIZE_LIMIT:
        raise InputError("file_too_large", f"{name} is over the 64 KiB limit for a configuration. Shorten it.")
    try:
        document = YAML().load(decoded(content, name))
    except MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = str(error.problem).partition(" with value ")[0]
        raise InputError("invalid_config", visible(f"{name}, line {line}: {problem}. Correct the YAML.")) from None
    except (YAMLError, RecursionError, ValueError) as error:
        raise InputError("invalid_config", visible(f"{name} is not valid YAML: {error}")) from None
    if document is not None and not isinstance(document, CommentedMap):
        raise InputError("invalid_config", f"{name}, line 1: expected keys and values, such as `version: 1`.")
    return document or CommentedMap()


@contextmanager
def editing_user_config(home: Home) -> Iterator[CommentedMap]:
    """Yield the user's config for editing, then save it. Comments survive, and so does a link to their dotfiles."""
    path = home.config_file.resolve()
    with locks.hold(home.locks / "config.lock"):
        content = files.read_limited(path, SIZE_LIMIT, "a configuration") if path.exists() else b""
        document, text = open_for_editing(content, str(path))
        yield document
        YAML().dump(document, text)
        files.write_atomically(path, text.getvalue())


def open_for_editing(content: bytes, name: str) -> tuple[CommentedMap, io.StringIO]:
    """Return the document and a stream to dump it to. Comments with no key to hang on are in the stream already."""
    document, text = read_document(content, name), io.StringIO()
    if not document:
        text.writelines(f"{line}\n" for line in decoded(content, name).splitlines() if line.lstrip()[:1] == "#")
    return document, text


def merge(user: UserConfig, project: ProjectConfig, source: str) -> Settings:
    check_programs(project, user)
    return Settings(
        project=project.project,
        commands={framework.replace("-", "_"): commands for framework, commands in project.commands.items()},
        devices=project.devices,
        policies=(user.policy, project.policy.within(user.policy)),
        instructions=(*user.instructions, *project.instructions),
        limits=user.limits,
        grants=user.grants_for(source),
        extra_requirements=project.test_packages,
    )


def _without_empty_keys(value: Any, depth: int = 0) -> Any:
    """Drop the keys without a value, such as one whose entries are all commented out."""
    if not isinstance(value, dict) or depth > 4:  # aliases can nest without end
        return value
    return {key: _without_empty_keys(inner, depth + 1) for key, inner in value.items() if inner is not None}


def _explain(problem: ErrorDetails, document: CommentedMap, model: type[Section], name: str) -> str:
    line, node = 1, document
    for part in problem["loc"]:
        if isinstance(node, CommentedMap) and part in node:
            line, node = (node.lc.data or {}).get(part, [line - 1])[0] + 1, node[part]
    key = ".".join(map(str, problem["loc"]))
    if problem["type"] == "extra_forbidden":
        schema = model.model_json_schema()
        known = {word for section in (schema, *schema["$defs"].values()) for word in section.get("properties", ())}
        word = str(problem["loc"][-1])
        close = difflib.get_close_matches(word, known - {word}, n=1)
        return f"{name}, line {line}: unknown key {key}. " + (f"Did you mean {close[0]}?" if close else "Remove it.")
    if problem["type"] == "tuple_type":
        return f"{name}, line {line}: {key} must be a list, such as [one, two]."
    return f"{name}, line {line}: {key}: {problem['msg'].removeprefix('Value error, ')}."
