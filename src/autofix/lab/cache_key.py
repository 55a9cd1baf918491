"""Name what is cached by a hash of everything that it depends on."""

import hashlib
import json

# Part of every cache key. Raise it when a change to autofix would build or report something else.
CACHE_FORMAT = 3


def cache_key(*parts: object) -> str:
    return hashlib.sha256(json.dumps([CACHE_FORMAT, *parts], default=repr).encode()).hexdigest()[:24]
