"""Tell from a command's words what it installs, and whether it runs the tests."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from string import digits, punctuation

from autofix.ecosystems.python.requirements import name_of

# These pseudo-requirements stand for lists that `Declarations` fills in.
GROUP, ALL, DEFAULT = "--group ", ":all", ":default"

NOT_TESTS = re.compile(
    r"(^|-)(mypy|(based)?pyright|pyrefly|ty|typ(es?|ing|echeck)|\w{0,20}lint\w{0,20}|docs?|doctests?|flake8|ruff|black|isort|style"
    r"|format|bench\w*|codspeed)(-|$)"
)
"""This matches the name of a tox environment or nox session that is not for the tests, even if it calls pytest."""

_RUNS_TESTS = re.compile(
    r"(^|[ /])(pytest|py\.test|unittest|nose2|nosetests|trial|stestr|virtue|run_?tests\.py)( |$)"
    r"|(manage\.py|django-admin|django|setup\.py|hatch) test\b"
)
_PIP_TAKES_A_VALUE = re.compile(
    r"-[ifpPtC]|--((extra-)?index(-url|-strategy)?|find-links|python(-version)?|target|prefix|(no|only)-binary"
    r"|config-settings?|upgrade-(strategy|package)|(pre)?re(lease|solution)|progress-bar|(default-)?timeout|retries"
    r"|trusted-host|cache-dir|use-(feature|deprecated)|exclude-newer|overrides?|torch-backend|root-user-action)"
)
_PIP_LINES = {"-r": "-r ", "--requirement": "-r ", "--requirements": "-r ", "-c": "-c ", "--constraint": "-c "}
_PIP_LINES |= {"-e": "-e ", "--editable": "-e ", "--group": GROUP}
_COMPUTED = re.compile(r"[$`{}*]")


def runs_tests(words: Sequence[str]) -> bool:
    return bool(_RUNS_TESTS.search(" ".join(words))) and not {"install", "uninstall", "add", "echo"} & set(words)


def installed_by(words: Sequence[str]) -> list[str]:
    """Return what a call of pip, uv, Poetry or PDM installs, as lines of a requirements file."""
    names = [word.strip(punctuation).rpartition("/")[2].rstrip(f"{digits}.").lower() for word in words]
    for place, call in enumerate(pairwise(names)):
        arguments = words[place + 2 :]
        match call:
            case "pip", "install" | "sync":
                return pip_requirements(arguments)
            case ("uv", "sync" | "run") | ("poetry" | "pdm", "install" | "sync"):
                return list(_selected(arguments))
    return []


def pip_requirements(arguments: Sequence[str]) -> list[str]:
    """Convert the arguments of `pip install`. Those that only running a script would show are left out."""
    lines, words = [], iter(_with_values_apart(arguments))
    for word in words:
        if word in _PIP_LINES:
            lines += [_PIP_LINES[word] + value] if (value := next(words, "")) else []
        elif word in ("--extra", "--all-extras"):
            lines.append(f".[{next(words, '') if word == '--extra' else ALL}]")
        elif _PIP_TAKES_A_VALUE.fullmatch(word):
            next(words, None)
        elif word.startswith(".") or (name_of(word) and not word.endswith((".whl", ".gz", ".txt", ".toml"))):
            lines.append(word)
    return [line for line in lines if not _COMPUTED.search(line.replace(".*", "")) and "://" not in line]


def _selected(arguments: Sequence[str]) -> Iterator[str]:
    """Yield the extras and groups that a project manager is told to install."""
    words = list(_with_values_apart(arguments))
    if not {"--no-dev", "--no-default-groups", "--only", "--only-group", "--prod", "--no-sync"} & set(words):
        yield GROUP + DEFAULT
    for option, value in zip(words, [*words[1:], ""], strict=False):
        names = [] if _COMPUTED.search(value) else re.findall(r"[\w.:-]+", value)
        if option in ("--all-extras", "--all-groups"):
            yield f".[{ALL}]" if option == "--all-extras" else GROUP + ALL
        elif option in ("--extra", "--extras", "-E"):
            yield from (f".[{name}]" for name in names)
        elif option in ("--group", "--only-group", "--with", "--only", "-G", "-dG"):
            yield from (GROUP + name for name in names)


def _with_values_apart(arguments: Sequence[str]) -> Iterator[str]:
    """Split `--group=a` and `-rfile` in two."""
    for word in arguments:
        joined = re.fullmatch(r"(--[\w-]+)=(.*)|(-[rceEG])=?(.+)", word)
        yield from filter(None, joined.groups()) if joined else [word]
