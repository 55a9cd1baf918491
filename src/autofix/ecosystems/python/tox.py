"""Read what tox would install for a test run."""

import re
from collections.abc import Iterator
from functools import cached_property

from autofix.ecosystems.kit.parsing import Table, table
from autofix.ecosystems.python.manifests import Manifests, parse_ini, strings

_CONDITION = re.compile(r"([\w{}.,!\s-]+):\s+(.+)")
_EXPANSION_LIMIT = 2000


class Tox:
    def __init__(self, manifests: Manifests) -> None:
        legacy = parse_ini(str(manifests.pyproject("tool", "tox").get("legacy_tox_ini", "")))
        self._ini = manifests.section("tox.ini") or legacy or manifests.section("setup.cfg")
        self._toml = manifests.section("tox.toml") or manifests.pyproject("tool", "tox")

    @cached_property
    def environments(self) -> list[str]:
        core = table(self._ini, "tox") or table(self._ini, "tox:tox") or self._toml
        return _expand_braces(",".join(strings(core.get("envlist") or core.get("env_list"))))

    def test_values(self, key: str, minor: int) -> list[str]:
        """Return a setting of the plain test environment for Python 3.`minor`, taking a matrix's last combination."""
        own = {f"py3{minor}", f"3.{minor}", f"py3.{minor}"}
        matching = [name for name in self.environments if own & set(name.split("-"))]
        plain = [name for name in matching if not re.search("main|master|dev|min|low|old|lint|doc|typ", name)]
        factors = own | {"py", "py3"} | set((plain or [""])[-1].split("-"))
        section = table(self._ini, "testenv") or table(self._toml, "env_run_base")
        return [line for condition, line in self._lines(section, key) if _holds(condition, factors)]

    @property
    def all_dependencies(self) -> list[str]:
        sections = [*self._ini.values(), table(self._toml, "env_run_base"), *table(self._toml, "env").values()]
        return [line for section in sections for _, line in self._lines(table(section), "deps")]

    def _lines(self, section: Table, key: str, depth: int = 0) -> Iterator[tuple[str, str]]:
        for line in strings(section.get(key)):
            conditional = _CONDITION.fullmatch(line)
            condition, line = conditional.groups() if conditional else ("", line)
            line = re.sub(r"\{(toxinidir|tox_root)\}(/|\{/\})", "", line).replace("{toxinidir}", ".")
            if (other := re.fullmatch(r"\{\[(.+)\](\w+)\}", line)) and depth < 3:
                inner = self._lines(table(self._ini, other[1]), other[2], depth + 1)
                yield from ((own or condition, text) for own, text in inner)
            elif "{" not in line:
                yield condition, line


def _holds(condition: str, factors: set[str]) -> bool:
    return not condition or any(
        all((factor.lstrip("!") in factors) != factor.startswith("!") for factor in alternative.split("-"))
        for alternative in _expand_braces(condition)
    )


def _expand_braces(text: str) -> list[str]:
    """Expand tox's braces: `py{38,39}-a, lint` becomes py38-a, py39-a and lint."""
    pending = re.findall(r"(?:[^,{}]|\{[^{}]*\})+", re.sub(r"\s", "", text))[::-1]
    names: list[str] = []
    while pending and len(names) < _EXPANSION_LIMIT:
        name = pending.pop()
        if group := re.search(r"\{([^{}]*)\}", name):
            span = re.fullmatch(r"(\d{1,3})-(\d{1,3})", group[1])
            choices = [str(n) for n in range(int(span[1]), int(span[2]) + 1)] if span else group[1].split(",")
            pending += [name[: group.start()] + choice + name[group.end() :] for choice in reversed(choices)]
        else:
            names.append(name)
    return names
