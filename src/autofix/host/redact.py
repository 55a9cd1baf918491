"""Mask secrets in text.

A process learns secrets from grants, credentials and the scanner. A job's record is masked as it is written, so a
later process need not know them.
"""

import json
import re
from base64 import b64encode, urlsafe_b64encode
from collections.abc import Callable, Iterator, Mapping
from itertools import product
from math import ceil
from typing import Any
from urllib.parse import quote, quote_plus

MASK = "[redacted]"
_SHORTEST_SECRET = 6
_URL_CREDENTIALS = re.compile(
    r"""
    (?: (?<=http://) | (?<=https://)   # over HTTP a name alone may be a token
      | (?<=://) (?=[^/\s:@]*:) )      # elsewhere, only a name with a password
    (?! [^/\s:@]* (?::\d+)? [?#"] )    # not a host whose query holds an @
    [^/\s"]+ (?=@)
    """,
    re.VERBOSE,
)
# A password such as `postgres` or `test_db1` also occurs in paths and names, where it is no secret.
_WORD = re.compile(r"[A-Za-z][a-z]{0,11}(?:[_-][a-z]{1,11})?\d{0,4}")
_secrets: set[str] = set()


def register(secret: str) -> None:
    """Mask this value from now on, also as JSON, URLs and Base64 spell it, and each long line of it."""
    if len(secret) >= _SHORTEST_SECRET:
        lines = (line.strip() for line in secret.splitlines() if len(line) >= 32 and "-----" not in line)
        _secrets.update({secret, json.dumps(secret)[1:-1], *_in_urls(secret), *_in_base64(secret), *lines})


def _in_urls(secret: str) -> Iterator[str]:
    """Yield its percent-encoded forms. Encoders differ in what they leave alone, in spaces and in letter case."""
    for encode, left_alone in product((quote, quote_plus), ("", "/", "*", "!*'()", "!*'()#$&+,/:;=?@")):
        yield (encoded := encode(secret, safe=left_alone, errors="replace"))
        yield re.sub("%..", lambda escape: escape[0].lower(), encoded)


def _in_base64(secret: str) -> Iterator[str]:
    """Yield the characters that it alone decides, wherever it starts in an encoded text such as `user:secret`."""
    raw = secret.encode(errors="replace")
    for encode, before in product((b64encode, urlsafe_b64encode), range(3)):
        first, end = ceil(before * 8 / 6), (before + len(raw)) * 8 // 6
        yield encode(bytes(before) + raw).decode()[first:end]


def is_word(value: str) -> bool:
    return _WORD.fullmatch(value) is not None


def redact(text: str) -> str:
    """Mask known secrets and the credentials in URLs."""
    return _URL_CREDENTIALS.sub(MASK, without_secrets(text))


def without_secrets(text: str) -> str:
    """Mask known secrets only. This is for code, where a URL's password is test data."""
    for secret in secrets_in(text):
        text = _pattern(secret).sub(MASK, text)
    return text


def without_tokens(text: str) -> str:
    """Mask the known secrets that are not ordinary words. This is for text that must keep its meaning."""
    for secret in secrets_in(text):
        text = text if is_word(secret) else text.replace(secret, MASK)
    return text


def secrets_in(text: str) -> list[str]:
    """Return the known secrets that the text holds, longest first."""
    held = (secret for secret in _secrets.copy() if secret in text and _pattern(secret).search(text))
    return sorted(held, key=lambda secret: (-len(secret), secret))


def _pattern(secret: str) -> re.Pattern[str]:
    exact = re.escape(secret)
    return re.compile(rf"(?<![\w/.-]){exact}(?![\w/-]|\.\w|://)" if is_word(secret) else exact)


def in_fields(value: Any, masks: Mapping[str, Callable[[str], str]], default: Callable[[str], str] = str) -> Any:
    """Mask the strings of a dumped model, each with the function that `masks` has for its field's name."""

    def masked(inner: Any, mask: Callable[[str], str]) -> Any:
        if isinstance(inner, dict):
            return {name: masked(member, masks.get(name, default)) for name, member in inner.items()}
        if isinstance(inner, list | tuple):
            return tuple(masked(member, mask) for member in inner)
        return mask(inner) if type(inner) is str else inner

    return masked(value, default)


# The fields that only explain. Ids and paths select tests, so they are not among them.
_EXPLAINING = "title message detail problem summary notes remark untestable feedback reason skip_reason"
EXPLANATIONS = dict.fromkeys(_EXPLAINING.split(), redact)
