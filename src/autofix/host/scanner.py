"""Find secrets in text with the Kingfisher scanner, offline."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple

import kingfisher  # type: ignore[import-untyped]

from autofix.contracts.errors import EnvironmentFault
from autofix.host import locks, process, redact, scratch
from autofix.host.home import Home
from autofix.host.text import telling_lines

_FOUND_SOME = 200
_NO_WAY_TO_HIDE = ("--no-ignore", "--no-dedup", "--git-history=none")
_OFFLINE = ("--no-validate", "--no-update-check")
_LONG_WORD = re.compile(r"[\w-]{16,}", re.ASCII)
_UNBROKEN = re.compile(r"[A-Za-z0-9]{20}")
_SWITCH = re.compile(r"[a-z](?=[A-Z])|[A-Za-z](?=\d)|\d(?=[A-Za-z])")
_CLASS_NAME = re.compile(
    r"(?=Test|test[_A-Z]|.*(Error|Exception|Warning|Tests?|TestCase)$)"
    r"(test(_[a-z]{0,20}+)?)?(?:[A-Z]{1,5}+[a-z]{1,20}+\d{0,3}+){2,16}+[A-Z]{0,4}"
)
# The name of a function, as a stack trace or a line of code has it.
_CALLED = re.compile(r"\b[a-z]{2,20}+(?:[A-Z][a-z]{1,20}+){1,12}+(?= ?\()")
_scanned: set[str] = set()


class Hit(NamedTuple):
    text: int
    """This is the index of the text that holds the secret."""
    line: int
    rule: str
    secret: str


def scan(home: Home, texts: Sequence[bytes]) -> list[Hit]:
    rules = Path(os.environ.get("KF_RULE_CACHE_DIR") or home.cache / "secret-rules")
    with scratch.folder() as folder:
        # Under names of our own: the scanner passes over some paths, such as lock files and vendored code.
        for number, text in enumerate(texts):
            Path(folder, f"{number}.txt").write_bytes(text)
        argv = [kingfisher.get_binary_path(), "scan", ".", *_OFFLINE, *_NO_WAY_TO_HIDE, "--quiet", "--format=jsonl"]
        argv += ["--rule-cache-dir", rules]
        # The first scan compiles the rules for all later ones.
        with nullcontext() if any(rules.glob("*.vscdb")) else locks.hold(rules.with_suffix(".lock")):
            done = process.run(argv, cwd=folder, env={"HOME": str(folder)}, timeout=600, limit=None)
    if done.exit_code not in (0, _FOUND_SOME):
        said = telling_lines(done.stderr.decode(errors="replace"))  # its stdout holds the secrets
        raise EnvironmentFault("scanner_failed", f"The secret scanner failed:\n{said}")
    records = (record for record in map(json.loads, done.stdout.splitlines()) if "finding" in record)
    found = ((record["rule"]["name"], record["finding"]) for record in records)
    return sorted(Hit(int(Path(hit["path"]).stem), hit["line"], rule, hit["snippet"]) for rule, hit in found)


def register_secrets(home: Home, *texts: str) -> None:
    """Have the tokens in these texts masked from now on.

    A scan takes most of a second, so it runs only if the texts hold a random-looking word that is new to this process.
    """
    text = "\n\n".join(texts)
    if not (words := random_words(text) - _scanned):
        return
    for hit in scan(home, [text.encode(errors="replace")]):
        # `redact` masks a URL's password anyway, and a bug in parsing URLs needs its example whole.
        if not redact.is_word(hit.secret) and hit.rule != "generic-credential-uri":
            redact.register(hit.secret)
    _scanned.update(words)


def note_as_harmless(code: str) -> None:
    """Remember the words of code in which a scan found nothing, so that a log or a diff with them starts no scan."""
    _scanned.update(filter(_looks_random, set(_LONG_WORD.findall(code))))


def random_words(text: str) -> set[str]:
    words = set(filter(_looks_random, set(_LONG_WORD.findall(text))))
    return words and words - set(_CALLED.findall(text))


def _looks_random(word: str) -> bool:
    """Tell whether a word has a long unbroken run, or often switches between cases and digits and names no test."""
    if _CLASS_NAME.fullmatch(word) or len(set(word)) <= 2:  # such as pytest's row of skips
        return False
    return bool(_UNBROKEN.search(word)) or (len(_SWITCH.findall(word)) >= 4 and not word.startswith("test_"))
