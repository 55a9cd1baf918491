"""Make other people's text fit to show."""

import re

_ESCAPES = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|[@-Z\\-_])")
_CONTROLS = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_TELLING = re.compile(r"error|fail|fatal|cannot|could not|not found|no such|denied|refused|missing|unable", re.I)


def plain(output: str) -> str:
    """A program's output without its colours and cursor movements."""
    return visible(_ESCAPES.sub("", output).replace("\r\n", "\n").replace("\r", "\n"))


def visible(text: str) -> str:
    """Spell out the characters that a terminal would obey or that reorder text, so nothing hides behind them."""
    return _CONTROLS.sub(lambda found: ascii(found[0])[1:-1], text)


def shorten(text: str, limit: int) -> str:
    """Keep the head and the tail, and say how much was cut."""
    if len(text) <= limit:
        return text
    half = limit // 2
    return f"{text[:half]}\n[{len(text) - 2 * half} characters cut]\n{text[-half:]}"


def telling_lines(output: str, count: int = 12) -> str:
    """The lines that most likely explain a failure: the last few, and the first complaints before them."""
    lines = [line.rstrip()[:300] for line in plain(output).splitlines() if line.strip()]
    tail = max(len(lines) - count * 2 // 3, 0)
    complaints = [line for line in lines[:tail] if _TELLING.search(line)]
    return "\n".join(complaints[: count // 3] + lines[tail:])


def fenced(text: str, language: str = "") -> str:
    """A Markdown code block that nothing inside can close."""
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{fence}{language}\n{text.rstrip()}\n{fence}"


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
