"""Register the secrets among what the user has granted, so that they are masked."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from autofix.host import redact
from autofix.host.scanner import random_words
from autofix.jobs.spec import JobSpec

_LARGEST_FILE = 256 * 1024
# One setting of a dotenv, INI, YAML, JSON or source file.
_SETTING = re.compile(
    r"""(?<![\w.-])(?P<name>[\w.-]++)["']?[ \t]*+[=:][ \t]*+"""
    r"""(?:"(?P<double>(?:\\.|[^"\\\n])*)"|'(?P<single>[^'\n]*)'|(?P<bare>[^\s{\["']\S*+))"""
)
_SECRET_NAME = re.compile(r"pass|pwd|secret|token|key|credential|salt|auth(?![a-z])", re.I)
_URL_PASSWORD = re.compile(r"://[^/\s:@]*:([^/\s]+)@")
_SHORT_WORD = re.compile(r"[a-z]{1,8}")


def register_grants(spec: JobSpec) -> None:
    grants = spec.settings.grants
    for value in (os.environ.get(name, "") for name in (*grants.env, *grants.registry_env)):
        for secret in (value, *_url_passwords(value)):
            redact.register(secret)
    own_files = [Path(spec.origin.location, name) for name in grants.files]
    for path in (*own_files, *(Path.home() / name for name in grants.registry_files)):
        for secret in secrets_of_file(_text_of(path)):
            redact.register(secret)


def secrets_of_file(text: str) -> set[str]:
    """Return what has a secret's name or looks random. A host, a port or a mode helps to read a failure, and stays."""
    settings = (found for found in _SETTING.finditer(text) if _SECRET_NAME.search(found["name"]))
    named = {found["double"] or found["single"] or found["bare"] or "" for found in settings}
    alone = text.split() if len(text.split()) == 1 and not _SETTING.search(text) else []
    random = (word for word in random_words(text) if re.search(r"\d", word))
    # A placeholder such as `password` would be masked in every sentence and every line of code.
    return {value for value in (*named, *alone, *random, *_url_passwords(text)) if not _SHORT_WORD.fullmatch(value)}


def _url_passwords(text: str) -> list[str]:
    return [spelling for password in _URL_PASSWORD.findall(text) for spelling in (password, unquote(password))]


def _text_of(path: Path) -> str:
    with suppress(OSError, UnicodeDecodeError):
        if path.is_file() and path.stat().st_size <= _LARGEST_FILE:
            return path.read_text(encoding="utf-8")
    return ""
