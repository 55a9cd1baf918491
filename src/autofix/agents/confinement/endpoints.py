"""Find the ports that an agent needs: the web's, and those of the model, proxy and index that it was pointed to."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from autofix.agents.base import Needs
from autofix.agents.confinement import home
from autofix.config.settings import AgentAccess
from autofix.host.addresses import ADDRESS, Ports, ports_named
from autofix.host.files import read_start

# A database's or a vault's address has no such name, and stays closed.
_NAME_OF_AN_ENDPOINT = re.compile(
    r"base.?url|api.?(base|url|host)|(?<!no_)proxy|index|registry|gateway|model|llm|agent|ollama|(ai|azure).?endpoint",
    re.IGNORECASE,
)


def ports_for(needs: Needs, variables: Mapping[str, str], opened: AgentAccess) -> Ports:
    texts = _texts_with_addresses(needs, variables, (*needs.keys, *opened.env))
    return ports_named(texts, here=(*needs.ports, *opened.ports), elsewhere=opened.ports)


def _texts_with_addresses(needs: Needs, variables: Mapping[str, str], given: Sequence[str]) -> Iterator[str]:
    for name, value in variables.items():
        if _NAME_OF_AN_ENDPOINT.search(name) or any(fnmatchcase(name, pattern) for pattern in given):
            yield value
    for word in (word for argv in needs.commands for word in argv):
        yield word
        if word.startswith("/") and os.path.isfile(word) and "\0" not in (script := read_start(Path(word))):  # noqa: PTH113 (any text)
            yield script
    for file in home.locate((*needs.settings, *needs.state)).values():
        settings = read_start(file)
        for found in ADDRESS.finditer(settings):
            key = re.split(r"[\n,{]", settings[max(found.start() - 60, 0) : found.start()])[-1]
            if _NAME_OF_AN_ENDPOINT.search(key):
                yield found[0]
