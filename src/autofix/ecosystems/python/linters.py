"""Find which linters, type checkers and formatters a project really uses, and how it calls them."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile

from autofix.config.settings import Commands
from autofix.ecosystems.kit.results import unique_names
from autofix.ecosystems.precommit import Hook
from autofix.ecosystems.python.ci import with_make_variables
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.layout import PythonLayout
from autofix.ecosystems.python.manifests import Manifests, strings
from autofix.ecosystems.python.requirements import name_of
from autofix.ecosystems.python.scripts import nox_commands
from autofix.ecosystems.python.tox import with_default_arguments
from autofix.host.parsing import Table, table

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
    "isort", "black", "ruff format", "pyupgrade", "autoflake",
    "trailing-whitespace-fixer", "end-of-file-fixer", "prettier", "gofmt",
)  # fmt: skip
TYPE_CHECKERS = ("mypy", "pyright")
_SCRIPTS = re.compile(
    r"tox\.ini|[Mm]akefile|[Jj]ustfile|scripts/(lint|check|format)(\.sh)?|\.github/workflows/[^/]+|\.gitlab-ci\.yml"
)
_OTHER_CHECKERS = (
    "ty", "pyrefly", "basedpyright", "pytype", "pyre", "pyflakes", "pycodestyle", "pydocstyle", "bandit",
    "vulture", "codespell", "lint-imports",
)  # fmt: skip
_NAMES_A_TOOL = re.compile(rf"\b({'|'.join([*(tool.split()[0] for tool in _SETTINGS), *_OTHER_CHECKERS])})\b")
_LAUNCHER = re.compile(
    r"(?:(?:(?:uv|poetry|pdm|pipenv) run|uvx) (?:(?:--(?:(?:only-)?group|extra|python)[ =]\S+|"
    r"--(?:frozen|locked|offline|active|quiet|dev|no-sync|no-project|all-extras|all-groups)|-q|--) )*)?"
    r"(?:python[\d.]* -I?m )?"
)
_LABEL = re.compile(r"\s*(- )?(name|description):")
_LEAD_IN = re.compile(r"^\s*(?:- )?(?:run: |commands *= *|[\w,-]+: +(?=\S+ ))?[@-]?")
_COMPUTED = re.compile(r"[${}*`]")
_NO_CHECK = re.compile(r"--(version|exit-zero)|^\S+ [<>=~]|^ruff (clean|rule|config)")
_CHECK_ONLY = ("--check", "--check-only", "--diff")
_TAKES_A_PATH = re.compile(r"-[pm]|--(package|module|project|src|(extend-)?(exclude|ignore|skip)(-\w+)?)")


@dataclass(frozen=True)
class Linter:
    name: str
    argv: tuple[str, ...]
    targets: tuple[str, ...] | None = None
    """The project runs it on these folders and files. With None, the command is run as it stands."""
    hook: Hook | None = None
    enforced: bool = False
    """This is true if the project calls this formatter with `--check`."""
    left_out: str | None = None
    """This says why autofix does not run the linter."""

    @property
    def tool(self) -> str:
        program = posixpath.basename(self.argv[0]) if self.argv else ""
        if program == "ruff":
            return "ruff format" if self.argv[1:2] == ("format",) else "ruff check"
        return program

    @property
    def formats(self) -> bool:
        if self.left_out:
            return False
        if self.hook and self.tool == "ruff check":
            return "--fix" in self.argv and self.hook.takes_files
        return self.tool in FORMATTERS and (self.hook.takes_files if self.hook else self.targets is not None)

    @property
    def checks(self) -> bool:
        """Tell whether it counts as a check. A formatter does only in a hook, as a command, or with `--check`."""
        return self.tool not in FORMATTERS or self.targets is None or self.enforced


class Linters:
    def __init__(self, manifests: Manifests, layout: PythonLayout, commands: Commands, hooks: Sequence[Hook]) -> None:
        self._manifests = manifests
        self._layout = layout
        self._commands = commands
        self._hooks = hooks

    @cached_property
    def all(self) -> list[Linter]:
        """Return what .autofix.yml names, and then the tools that no pre-commit hook runs."""
        commands = self._commands
        argvs = filter(None, (commands.lint, commands.typecheck, commands.build))
        configured = [Linter(shlex.join(argv), _without_launcher(argv)) for argv in argvs]
        covered = {linter.tool for linter in linters_of_hooks(self._hooks) if not linter.left_out}
        found = [linter for tool in _SETTINGS if tool not in covered and (linter := self._declared(tool))]
        if "ruff format" in {*covered, *(linter.tool for linter in found)}:  # its forerunners' settings stay behind
            found = [linter for linter in found if linter.enforced or linter.tool not in ("black", "isort")]
        if "ruff check" in {*covered, *(linter.tool for linter in found)} and not self._call("flake8"):
            is_listed = "flake8" in map(name_of, Declarations(self._manifests).everything)
            found = [linter for linter in found if is_listed or linter.tool != "flake8"]
        found += [it for tool in (*_SETTINGS, *_OTHER_CHECKERS) if tool not in covered for it in self._left_out(tool)]
        return _with_unique_names(configured + [linter for linter in found if not self._is_replaced(linter)])

    def _is_replaced(self, linter: Linter) -> bool:
        if linter.tool in TYPE_CHECKERS:
            return bool(self._commands.typecheck)
        return bool(self._commands.lint) and linter.tool not in FORMATTERS

    def _left_out(self, tool: str) -> Iterator[Linter]:
        """Yield the calls of a tool that do not run. Only one file counts, as the others tend to repeat it."""
        calls = self._calls_of(tool)
        used = self._call(tool) if tool in _SETTINGS else None
        file = next((file for file, argv in calls if used in (None, argv)), None)
        for argv in dict.fromkeys(argv for where, argv in calls if where == file):
            only_rewrites = "--fix" in argv or (tool in FORMATTERS and not _checks_only(argv))
            if argv == used or only_rewrites:
                continue
            if tool not in _SETTINGS:
                reason = (
                    f"{file} calls it, but autofix does not know the tool. Name it under `commands` in .autofix.yml"
                )
            elif _is_plain(argv):
                reason = f"autofix runs one call of each tool in {file}"
            else:
                reason = f"autofix cannot work out the arguments in {file}"
            yield Linter(" ".join(argv), argv, left_out=reason)

    def _calls_of(self, tool: str) -> list[tuple[str, tuple[str, ...]]]:
        return [(file, argv) for file, argv in self._calls if Linter("", argv).tool == tool]

    def _call(self, tool: str) -> tuple[str, ...] | None:
        """Return the first call that can be repeated here. One that checks goes before one that rewrites."""
        plain = [argv for _, argv in self._calls_of(tool) if _is_plain(argv)]
        plain.sort(key=lambda argv: ("--fix" in argv, tool in FORMATTERS and not _checks_only(argv)))
        return plain[0] if plain else None

    def _declared(self, tool: str) -> Linter | None:
        call = self._call(tool)
        settings = self._settings(tool)
        # Settings for these two are often meant only for an editor.
        if call is None and (settings is None or tool in ("pylint", "pyright")):
            return None
        words = [word for word in call or () if word not in (*tool.split(), *_CHECK_ONLY)]
        places = [i for i, word in enumerate(words) if self._is_target(word, words[i - 1] if i else "")]
        options = [word for i, word in enumerate(words) if i not in places]
        targets = [posixpath.normpath(words[i]) for i in places]
        names_its_own = {"files", "packages", "modules"} & set(settings or ()) or {"-p", "-m", "--package"} & {*options}
        if tool == "mypy" and not targets and not names_its_own:
            targets = self._sources()
        enforced = tool in FORMATTERS and _checks_only(call or ())
        return Linter(tool.removesuffix(" check"), (*tool.split(), *options), tuple(targets), enforced=enforced)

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
        exists = (word.endswith(".py") and word in manifests) or manifests.has_folder(word)
        return exists and not _TAKES_A_PATH.fullmatch(previous)

    def _sources(self) -> list[str]:
        manifests, layout = self._manifests, self._layout
        folders = [f"{root}/{name.replace('.', '/')}" for root in layout.import_roots for name in layout.packages]
        packages = [posixpath.normpath(folder) for folder in folders if f"{folder}/__init__.py" in manifests]
        modules = [f"{folder}.py" for folder in folders if f"{folder}.py" in manifests and folder != "./setup"]
        return packages or modules

    @cached_property
    def _calls(self) -> list[tuple[str, tuple[str, ...]]]:
        """Return the commands in the project's scripts, each with the name of its file."""
        calls = []
        for file, line in self._script_lines():
            line = re.sub(r"\{(toxinidir|tox_root)\}", ".", with_default_arguments(line)).removeprefix("${PREFIX}")
            for command in line.split(" && "):
                try:
                    words = _without_launcher(shlex.split(command, comments=True))
                except ValueError:
                    continue
                words = tuple(takewhile(lambda word: not re.search("[|&;>]", word), words))
                if words[:1] == ("cd",):  # what follows is for another folder
                    break
                # A tool's bare name is a call in a recipe or a session, but elsewhere as often a dependency.
                is_call = len(words) > 1 or (words and (file == "noxfile.py" or "file" in file))
                if is_call and not _NO_CHECK.search(" ".join(words)):
                    calls.append((file, words))
        return calls

    def _script_lines(self) -> Iterator[tuple[str, str]]:
        manifests = self._manifests
        yield from (("noxfile.py", shlex.join(words)) for words in nox_commands(manifests.syntax("noxfile.py")))
        for name in scripts(manifests):
            text = re.sub(r"\\\r?\n", " ", manifests.text(name))
            for line in _recipes(text) if name.lower() == "makefile" else text.splitlines():
                if _NAMES_A_TOOL.search(line) and not _LABEL.match(line):
                    yield name, _LEAD_IN.sub("", line, count=1)
        tox = manifests.section("tox.toml") or manifests.pyproject("tool", "tox")
        for environment in map(table, table(tox, "env").values()):
            yield from (("tox's settings", shlex.join(strings(it))) for it in environment.get("commands") or ())


def _recipes(makefile: str) -> list[str]:
    """Return the command lines of a Makefile, with its plain variables filled in."""
    return [line for line in with_make_variables(makefile).splitlines() if line.startswith("\t")]


def _is_plain(argv: Sequence[str]) -> bool:
    return not _COMPUTED.search(" ".join(argv)) and "--verifytypes" not in argv


def _checks_only(argv: Sequence[str]) -> bool:
    return "--check" in argv or "--check-only" in argv


def linters_of_hooks(hooks: Sequence[Hook]) -> list[Linter]:
    linters = [Linter(f"pre-commit {it.id}", _without_launcher(it.argv), hook=it, left_out=it.left_out) for it in hooks]
    return _with_unique_names(linters)


def scripts(manifests: Manifests) -> list[str]:
    """List the files in which a project calls its tools, its own scripts before those of CI."""
    return [name for name in reversed(manifests.files) if _SCRIPTS.fullmatch(name)]


def _without_launcher(argv: Sequence[str]) -> tuple[str, ...]:
    """Strip `uv run` and the like, since the environment is ready, and `python -m` before a known tool."""
    launcher = _LAUNCHER.match(" ".join(re.sub(r"\s|^$", "_", word) for word in argv))
    count = len(launcher[0].split()) if launcher else 0
    if count and argv[count - 1].endswith("m") and not any(tool.split()[0] == argv[count] for tool in _SETTINGS):
        count -= 2
    return tuple(argv[count:])


def _with_unique_names(linters: list[Linter]) -> list[Linter]:
    names = unique_names([linter.name for linter in linters])
    return [replace(linter, name=name) for linter, name in zip(linters, names, strict=True)]
