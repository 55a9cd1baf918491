"""Guess whether something that looks like a secret was made up for a test or a template."""

import re

from autofix.host.scanner import Hit
from autofix.proof.case import Case

_ENV_TEMPLATE = re.compile(r"(?i)(^|/)\.env[\w.-]*[._-](example|sample|template|tmpl|dist|defaults)$")
# These rules match a form that anyone can produce, not a token that a service issued.
_SELF_MADE = re.compile(r"(?i)generic|jwt|json.web.token|private.key")
_PLACEHOLDER = re.compile(r"(?i)example|dummy|fake|changeme|x{6}|0{6}|123456|abcdef")
_MARKED = re.compile(r"(?i)gitleaks:allow|(kingfisher|trufflehog):ignore|allowlist secret|dummy|fake|made.up")


def may_hold_examples(case: Case, path: str) -> bool:
    """Return whether the file belongs to the tests or is a template for an env file."""
    return case.lab.project.role(path).is_test_side or bool(_ENV_TEMPLATE.search(path))


def looks_made_up(hit: Hit, content: bytes) -> bool:
    line = b"".join(content.split(b"\n")[hit.line - 1 : hit.line]).decode(errors="replace")
    return bool(_SELF_MADE.search(hit.rule) or _PLACEHOLDER.search(hit.secret) or _MARKED.search(line))
