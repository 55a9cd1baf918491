"""Keep known secrets out of whatever is written or shown."""

import re

MASK = "[redacted]"
_SHORTEST_SECRET = 6
_URL_CREDENTIALS = re.compile(r"(?<=://)[^/\s:@]*:[^/\s@]+(?=@)")
_secrets: set[str] = set()


def register(secret: str) -> None:
    if len(secret) >= _SHORTEST_SECRET:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return _URL_CREDENTIALS.sub(MASK, text)
