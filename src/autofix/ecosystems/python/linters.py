"""Which linters, type checkers and formatters a project really uses, and how it calls them."""

import ast
import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from autofix.config.settings import Commands
from autofix.ecosystems.precommit import Hook
from autofix.ecosystems.python.layout import Layout
from autofix.ecosystems.python.manifests import Manifests, Table, strings, table

# Where each tool finds its settings: a whole file, or a section of one.
_SETTINGS = {
    "ruff check": ("ruff.toml", ".ruff.toml", "pyproject.toml tool ruff"),
    "flake8": (".flake8", "setup.cfg flake8", "tox.ini flake8"),
    "pylint": ("pylintrc", ".pylintrc", "pylintrc.toml", "pyproject.toml tool pylint"),
    "mypy": ("mypy.ini", ".mypy.ini", "pyproject.toml tool mypy", "setup.cfg mypy"),
    "pyright": ("pyrightconfig.json", "pyproject.toml tool pyright"),
    "isort": (".isort.cfg", "pyproject.toml tool isort", "setup.cfg isort", "tox.ini isort"),
    "black": ("pyproject.toml tool black",),
    "ruff format": ("pyproject.toml tool ruff format", "ruff.toml format", ".ruff.toml format"),
}
SETTINGS_FILES = frozenset(place.split()[0] for places in _SETTINGS.values() for place in places)
FORMATTERS = (
    *("isort", "black", "ruff format", "pyupgrade", "autoflake"),
    *("trailing-whitespace-fixer", "end-of-file-fixer", "prettier", "gofmt"),
)
TYPE_CHECKERS = ("mypy", "pyright")
_SCRIPTS = re.compile(
    r"tox\.ini|[Mm]akefile|[Jj]ustfile|scripts/(lint|check|format)(\.sh)?|\.github/workflows/[^/]+|\.gitlab-ci\.yml"
)
_LAUNCHER = re.compile(r"(?:(?:uv|poetry|pdm|pipenv) run (?:--(?:frozen|locked|no-sync) )*)?(?:python[\d.]* -I?m )?")
_LEAD_IN = re.compile(r"\s*(?:- )?(?:run: |commands *= *|[\w,-]+: +(?=\S+ ))?[@-]?")
_NO_PLAIN_CHECK = re.compile(r"[${}*]|--(version|exit-zero|verifytypes)|^\S+ [<>=~]")
_TAKES_A_PATH = re.compile(r"-[pm]|--(package|module|project|src|(extend-)?(exclude|ignore|skip)(-\w+)?)")
_NOT_FOR_A_COMMIT = re.compile(r"pytest|unittest|manage\.py test|\b(tox|nox|make test)\b|\b(uv|poetry|pdm) (?!run )")


@dataclass(frozen=True)
class Linter:
    name: str
    argv: tuple[str, ...]
    targets: tuple[str, ...] | None = None
    """The folders and files that the project has it look at. None for a command that is run as it stands."""
    hook: Hook | None = None

    @property
    def tool(self) -> str:
        program = posixpath.basename(self.argv[0])
        if program == "ruff":
            return "ruff format" if self.argv[1:2] == ("format",) else "ruff check"
        return program

    @property
    def formats(self) -> bool:
        if self.hook and self.tool == "ruff check":
            return "--fix" in self.argv and self.hook.takes_files
        return self.tool in FORMATTERS and (self.hook.takes_files if self.hook else self.targets is not None)

    @property
    def checks(self) -> bool:
        """A formatter that only has settings is a habit; in a hook it is a rule."""
        return self.tool not in FORMATTERS or self.targets is None


class Linters:
    def __init__(self, manifests: Manifests, layout: Layout, commands: Commands, hooks: Sequence[Hook]) -> None:
        self._manifests = manifests
        self._layout = layout
        self._commands = commands
        self._hooks = hooks

    @cached_property
    def all(self) -> list[Linter]:
        """What .autofix.yml names comes first, then the hooks, then the tools that neither has covered."""
        commands = self._commands
        argvs = filter(None, (commands.lint, commands.typecheck, commands.build))
        configured = [Linter(shlex.join(argv), _unlaunched(argv)) for argv in argvs]
        found = hooked(self._hooks)
        covered = {linter.tool for linter in found}
        found += [linter for tool in _SETTINGS if tool not in covered and (linter := self._declared(tool))]
        if any(linter.tool == "ruff format" for linter in found):  # settings of its forerunners tend to stay behind
            found = [linter for linter in found if linter.hook or linter.tool not in ("black", "isort")]
        return named_apart(configured + [linter for linter in found if not self._is_replaced(linter)])

    def _is_replaced(self, linter: Linter) -> bool:
        if linter.tool in TYPE_CHECKERS:
            return bool(self._commands.typecheck)
        return bool(self._commands.lint) and linter.tool not in FORMATTERS

    def _declared(self, tool: str) -> Linter | None:
        call = next((argv for argv in self._calls if Linter("", argv).tool == tool), None)
        settings = self._settings(tool)
        # Settings for these two are as often an editor's.
        if call is None and (settings is None or tool in ("pylint", "pyright")):
            return None
        words = [word for word in call or () if word not in (*tool.split(), "--check", "--check-only", "--diff")]
        places = [i for i, word in enumerate(words) if self._is_target(word, words[i - 1] if i else "")]
        options = [word for i, word in enumerate(words) if i not in places]
        targets = [posixpath.normpath(words[i]) for i in places]
        names_its_own = {"files", "packages", "modules"} & set(settings or ()) or {"-p", "-m", "--package"} & {*options}
        if tool == "mypy" and not targets and not names_its_own:
            targets = self._sources()
        return Linter(tool.removesuffix(" check"), (*tool.split(), *options), tuple(targets))

    def _settings(self, tool: str) -> Table | None:
        manifests = self._manifests
        for name, *keys in map(str.split, _SETTINGS[tool]):
            for found in manifests.upwards(name):
                header = rf"(?m)^\[{re.escape('.'.join(keys))}[].]"
                if not keys or re.search(header, manifests.text(found)):
                    return manifests.section(found, *(keys or [tool]))
        return None

    def _is_target(self, word: str, previous: str) -> bool:
        manifests = self._manifests
        exists = (word.endswith(".py") and word in manifests) or manifests.tree.under(manifests.path(word))
        return bool(exists) and not _TAKES_A_PATH.fullmatch(previous)

    def _sources(self) -> list[str]:
        manifests, layout = self._manifests, self._layout
        folders = [f"{root}/{name.replace('.', '/')}" for root in layout.import_roots for name in layout.packages]
        packages = [posixpath.normpath(folder) for folder in folders if f"{folder}/__init__.py" in manifests]
        modules = [f"{folder}.py" for folder in folders if f"{folder}.py" in manifests and folder != "./setup"]
        return packages or modules

    @cached_property
    def _calls(self) -> list[tuple[str, ...]]:
        """Commands in the project's scripts, as far as they are plain words."""
        calls = []
        for line in self._script_lines():
            line = re.sub(r"\{posargs(?::([^{}]*))?\}", lambda found: found[1] or "", line)
            line = re.sub(r"\{(toxinidir|tox_root)\}", ".", line).removeprefix("${PREFIX}")
            try:
                words = _unlaunched(shlex.split(line, comments=True))
            except ValueError:
                continue
            words = tuple(takewhile(lambda word: not re.search("[|&;>]", word), words))
            if len(words) > 1 and not _NO_PLAIN_CHECK.search(" ".join(words)):
                calls.append(words)
        return calls

    def _script_lines(self) -> Iterator[str]:
        manifests = self._manifests
        for node in ast.walk(manifests.syntax("noxfile.py")):
            if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "run":
                yield shlex.join(str(word.value) for word in node.args if isinstance(word, ast.Constant))
        for name in scripts(manifests):
            for line in re.sub(r"\\\r?\n", " ", manifests.text(name)).splitlines():
                if re.search("ruff|flake8|pylint|mypy|pyright|isort|black", line):
                    yield _LEAD_IN.sub("", line, count=1)
        tox = manifests.section("tox.toml") or manifests.pyproject("tool", "tox")
        for environment in map(table, table(tox, "env").values()):
            yield from (shlex.join(strings(command)) for command in environment.get("commands") or ())


def hooked(hooks: Sequence[Hook]) -> list[Linter]:
    return [
        Linter(f"pre-commit {hook.id}", _unlaunched(hook.argv), hook=hook)
        for hook in hooks
        if not _NOT_FOR_A_COMMIT.search(" ".join(hook.argv[:5]))
    ]


def scripts(manifests: Manifests) -> list[str]:
    """The files in which a project calls its tools, its own before those of CI."""
    return [name for name in reversed(manifests.files) if _SCRIPTS.fullmatch(name)]


def _unlaunched(argv: Sequence[str]) -> tuple[str, ...]:
    """Without `uv run` and its like, since the environment is ready, and without `python -m` before a known tool."""
    launcher = _LAUNCHER.match(" ".join(argv))
    count = len(launcher[0].split()) if launcher else 0
    if count and argv[count - 1].endswith("m") and not any(tool.split()[0] == argv[count] for tool in _SETTINGS):
        count -= 2
    return tuple(argv[count:])


def named_apart(linters: list[Linter]) -> list[Linter]:
    """Reports are compared by name, and a hook may be listed twice."""
    names = [linter.name for linter in linters]
    return [
        replace(linter, name=f"{linter.name} #{earlier + 1}") if (earlier := names[:i].count(linter.name)) else linter
        for i, linter in enumerate(linters)
    ]
