"""Make other people's text fit to show."""

import re
from collections.abc import Iterable

from autofix.contracts.errors import InputError

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[()][0-~]|[@-Z\\-_])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_ERROR_WORDS = re.compile(r"error|fail|fatal|cannot|could not|not found|no such|denied|refused|missing|unable", re.I)


def decoded(content: bytes, name: str) -> str:
    """Decode a file that a person saved: UTF-8, or UTF-16 with the mark that Windows puts first."""
    encoding = "utf-16" if is_utf16(content) else "utf-8-sig"
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise InputError("not_text", f"{name}, line {line}: this is not UTF-8 text. Save the file as UTF-8.") from None
    if "\0" in text:
        raise InputError("not_text", f"{name} holds NUL bytes, so it is not UTF-8 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def plain(output: str) -> str:
    """Strip the colours and cursor movements from a program's output."""
    return visible(_ESCAPES.sub("", output).replace("\r\n", "\n").replace("\r", "\n"))


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or that reorder text, so nothing hides behind them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def shorten(text: str, limit: int) -> str:
    """Keep the head and the tail, and say how much was cut."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters cut]\n{text[len(text) - half :]}"


def telling_lines(output: str, count: int = 12) -> str:
    """Return the lines that most likely explain a failure: the last few, and the first errors before them."""
    lines = [line.rstrip()[:300] for line in plain(output).splitlines() if line.strip()]
    tail = max(len(lines) - count * 2 // 3, 0)
    complaints = [line for line in lines[:tail] if _ERROR_WORDS.search(line)]
    return "\n".join(complaints[: count // 3] + lines[tail:])


def fenced(text: str, language: str = "") -> str:
    """Wrap the text in a Markdown code block that nothing inside can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def elapsed(seconds: float) -> str:
    if seconds < 59.95:
        return f"{seconds:.1f}s"
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes}m{rest:02}s" if minutes < 60 else f"{minutes // 60}h{minutes % 60:02}m"


def some(names: Iterable[str], most: int = 3) -> str:
    """Join the first few names for a message, and say how many more there are."""
    listed = list(dict.fromkeys(names))
    return ", ".join(listed[:most]) + (f" and {len(listed) - most:,} more" if len(listed) > most else "")


def is_utf16(content: bytes) -> bool:
    """Return whether the content starts with a UTF-16 byte order mark."""
    return content.startswith((b"\xff\xfe", b"\xfe\xff"))
