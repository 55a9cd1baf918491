"""Keep known secrets out of whatever is written or shown."""

import re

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
_secrets: set[str] = set()


def register(secret: str) -> None:
    if len(secret) >= _SHORTEST_SECRET:
        _secrets.add(secret)


def redact(text: str) -> str:
    return _URL_CREDENTIALS.sub(MASK, without_secrets(text))


def without_secrets(text: str) -> str:
    """Mask only what is known to be secret. For code that must stay exact, where a URL's password is test data."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
