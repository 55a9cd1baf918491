"""Read package scripts as a list of plain commands, without a shell."""

import posixpath
import re
import shlex
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from itertools import dropwhile, pairwise, takewhile

from autofix.ecosystems.node import nyc
from autofix.ecosystems.node.packages import NodePackage

_TOKEN = re.compile(
    r"""\d*[<>]+&?\s*[^\s;&|()]+|&&|\|\||[;&|()\n]|(?:"(?:\\.|[^"\\])*"|'[^']*'|\\.|[^\s;&|()<>"'\\])+"""
)
_QUOTED = re.compile(r""""(?:\\.|[^"\\])*"|'[^']*'|\\.""")
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_VARIABLE = re.compile(r"\$(?:\{(\w+)(?::?-([^}]{0,1000}))?\}|(\w+))")
_EXTRA_ARGUMENTS = re.compile(r"\$\{?(@|\*|\d|\w*(ARGS|OPTS|OPTIONS|FLAGS))\}?")
_PROGRAM_PATH = re.compile(r"(?:\$\(|`)(?:npm|pnpm|yarn) bin(?:[)`]/| ([\w-]+)[)`])")
_MANAGERS = ("npm", "pnpm", "yarn", "bun")
_SCRIPT_RUNNERS = ("npm-run-all", "npm-run-all2", "run-s", "run-p")
_PREFIXES = ("cross-env", "env", "npx", "pnpx", "bunx", "exec", "export", "time")
_CONCURRENTLY_OPTIONS = re.compile(r"-[ncpsm]|--(names|prefix(-colors)?|success|max-processes)")
_RUN_WORDS = (
    "-s",
    "--silent",
    "run",
    "run-script",
    "--run",
    "--if-present",
    "--sequential",
    "--aggregate-output",
    "--bun",
)
_COVERAGE_TOOLS = ("nyc", "c8", "istanbul")
# Yarn, pnpm and Bun take any other word that names no script for an installed program.
_COMMAND_OF_A_MANAGER = re.compile(
    r"add|approve-builds|audit|bin|build|cache|check|ci|config|constraints|create|dedupe|deploy|dlx|fetch|global|i|import"
    r"|info|init|install|licenses|(un)?link|list|ls|m|multi|npm|outdated|pack|patch|plugin|pm|prune|publish|rebuild"
    r"|recursive|remove|set|start|store|test|up|update|upgrade|version|why|workspaces?|x"
)


class Glob(str):
    """A shell would expand this word."""


@dataclass(frozen=True)
class NodeStep:
    argv: tuple[str, ...]
    folder: str
    env: Mapping[str, str] = field(default_factory=dict)
    scripts: tuple[str, ...] = ()
    """These scripts led to the step, outermost first."""
    replaces_wrapper: bool = False
    """The script has another program here, which starts this one in a way of its own."""

    @property
    def program(self) -> str:
        return program_name(self.argv[0])

    def __str__(self) -> str:
        return shlex.join(self.argv)


def program_name(word: str) -> str:
    return re.sub(r"\.[cm]?js$", "", posixpath.basename(word))


def with_variables(step: NodeStep) -> NodeStep:
    """Fill in the variables of a step's arguments that the script sets, or gives a default."""

    def value(found: re.Match[str]) -> str:
        return step.env.get(found[1] or found[3], found[0] if found[2] is None else found[2])

    words = (type(word)(_VARIABLE.sub(value, word)) if "$" in word else word for word in step.argv)
    # A variable that is there for a caller's own arguments is empty.
    return replace(step, argv=tuple(word for word in words if not _EXTRA_ARGUMENTS.fullmatch(word)))


def distinct(steps: Iterable[NodeStep]) -> tuple[NodeStep, ...]:
    return tuple({(step.folder, step.argv): step for step in steps}.values())


def script_steps(package: NodePackage, *names: str) -> list[NodeStep]:
    """Return the steps of the first of these scripts that the package has."""
    name = next((name for name in names if name in package.scripts), "")
    return list(_script(package, name, NodeStep((), package.folder)))


def command_steps(package: NodePackage, argv: Sequence[str]) -> list[NodeStep]:
    return list(_command(package, NodeStep(tuple(argv), package.folder)))


def _script(package: NodePackage, name: str, caller: NodeStep) -> Iterator[NodeStep]:
    """Yield the steps of a script and of its pre and post scripts. `caller.argv` is passed on to the script."""
    if name not in package.scripts or caller.scripts.count(name) > 2:
        return
    for part in (f"pre{name}", name, f"post{name}"):
        commands = list(_split(package.scripts.get(part, "")))
        if commands and part == name:
            commands[-1] += caller.argv
        shell = NodeStep((), package.folder, caller.env, (*caller.scripts, part))
        for words in commands:
            if words[0] == "cd" and len(words) == 2:
                shell = replace(shell, folder=posixpath.normpath(posixpath.join(shell.folder, words[1])))
            elif words[0] == "export":
                shell = replace(shell, env=_unwrapped(package, replace(shell, argv=words)).env)
            else:
                here = package if shell.folder == package.folder else NodePackage(package.tree, shell.folder)
                is_yarns = words[0] == "run" and package.workspace.has(".yarnrc.yml")  # a short form of Yarn 2+
                yield from _command(here, replace(shell, argv=("yarn", *words) if is_yarns else words))


def _split(script: str) -> Iterator[tuple[str, ...]]:
    """Split a script into commands, leaving out redirections and whatever follows `|` or `||`."""
    words: list[str] = []
    ignoring = False
    for token in (*_TOKEN.findall(_PROGRAM_PATH.sub(r"node_modules/.bin/\1", script)), ";"):
        if token in ("&&", ";", "&", "\n", "|", "||"):
            if words and not ignoring:
                yield tuple(words)
            words, ignoring = [], token in ("|", "||")
        elif not re.match(r"\d*[<>]|[()]", token):
            word = "".join(shlex.split(token))
            words.append(Glob(word) if re.search(r"[*?]", _QUOTED.sub("", token)) else word)


def _command(package: NodePackage, step: NodeStep) -> Iterator[NodeStep]:
    step = _unwrapped(package, step)
    if not step.argv:
        return
    arguments = step.argv[1:]
    if step.argv[:2] == ("bun", "test"):  # this is Bun's own runner, even beside a script of that name
        yield step
    elif step.program in _MANAGERS or step.argv[:2] == ("node", "--run"):
        yield from _through_manager(package, step)
    elif step.program in _SCRIPT_RUNNERS:
        for pattern in (word.split()[0] for word in arguments if word.strip() and not word.startswith("-")):
            for name in package.scripts:
                if fnmatchcase(name, pattern) and ("**" in pattern or name.count(":") == pattern.count(":")):
                    yield from _script(package, name, replace(step, argv=()))
    elif step.program in ("concurrently", "conc"):
        for before, word in pairwise(step.argv):
            if not word.startswith("-") and not _CONCURRENTLY_OPTIONS.fullmatch(before):
                for words in _split(re.sub(r"^(?:npm|pnpm|yarn|bun):(\S+)", _as_run_s, word)):
                    yield from _command(package, replace(step, argv=words))
    else:
        yield step


def _as_run_s(shorthand: re.Match[str]) -> str:
    return f"run-s {shorthand[1].replace('*', '**')}"


def _scripts_matching(package: NodePackage, pattern: str) -> list[str]:
    try:
        return [name for name in package.scripts if re.search(pattern, name)]
    except re.error:
        return []


def _through_manager(package: NodePackage, step: NodeStep) -> Iterator[NodeStep]:
    words = list(dropwhile(lambda word: word in _RUN_WORDS, step.argv[1:]))
    name, *rest = words or [""]
    name = "test" if name == "t" else name
    if name in ("-C", "--dir", "--cwd", "--prefix") and rest:
        there = NodePackage(package.tree, package.path(rest[0]))
        yield from _command(there, replace(step, argv=(step.argv[0], *rest[1:]), folder=there.folder))
        return
    if name in ("-T", "--top-level") and step.program == "yarn" and rest:
        if rest[0] in (top := package.workspace).scripts:
            yield from _script(top, rest[0], replace(step, argv=tuple(rest[1:])))
        else:  # a program of the top's, which runs here
            yield from _command(package, replace(step, argv=tuple(rest)))
        return
    if step.program == "npm" and name != "exec":
        own, passed = (rest[: rest.index("--")], rest[rest.index("--") + 1 :]) if "--" in rest else (rest, [])
        if any(re.match(r"-w|--workspace|--prefix", word) for word in own):
            yield step
            return
        rest = [*(word for word in own if not word.startswith("-")), *passed]
    if name in package.scripts:
        yield from _script(package, name, replace(step, argv=tuple(word for word in rest if word != "--")))
    elif (pattern := re.fullmatch("/(.+)/", name)) and (names := _scripts_matching(package, pattern[1])):
        for each in names:
            yield from _script(package, each, replace(step, argv=tuple(rest)))
    elif name == "exec" or (step.program not in ("npm", "node") and _is_program(name)):
        yield from _command(package, replace(step, argv=tuple(words)))
    else:
        yield step


def _is_program(word: str) -> bool:
    return bool(re.fullmatch(r"\w[\w-]*", word)) and not _COMMAND_OF_A_MANAGER.fullmatch(word)


def _unwrapped(package: NodePackage, step: NodeStep) -> NodeStep:
    """Strip variable assignments, launchers and coverage tools from the front of a step."""
    words, env = list(step.argv), dict(step.env)
    while words:
        program = program_name(words[0])
        if _ASSIGNMENT.match(words[0]):
            name, _, value = words.pop(0).partition("=")
            if name != "PATH":
                env[name] = _VARIABLE.sub(lambda found: env.get(found[1] or found[3], found[2] or ""), value)
        elif program in _PREFIXES:
            words = list(dropwhile(lambda word: word.startswith("-"), words[1:]))
        elif program in _COVERAGE_TOOLS:
            # Their options' values cannot be told from a command, so look for one that may run tests.
            if program == "nyc" and (preloads := nyc.preloads(package, list(takewhile(_is_no_program, words[1:])))):
                env["NODE_OPTIONS"] = " ".join([*env.get("NODE_OPTIONS", "").split(), *preloads])
            words = [word for word in dropwhile(_is_no_program, words[1:]) if word != "--" or "npm" in words]
        else:
            break
    return replace(step, argv=tuple(words), env=env)


def _is_no_program(word: str) -> bool:
    launchers = "npm|pnpm|yarn|bun|npx|node|tsx|ts-node|babel-node|cross-env"
    known = f"{launchers}|jest|vitest|(ts-|_)?mocha|tape?|ava|uvu|borp|bnt"
    return word.startswith("-") or not re.fullmatch(known, program_name(word))
