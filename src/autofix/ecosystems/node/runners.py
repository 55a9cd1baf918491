"""Recognise each test runner in a command, and build the processes that make it report to autofix."""

import glob
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autofix.contracts.runs import TYPE_TESTS
from autofix.ecosystems.node import type_tests
from autofix.ecosystems.node.globs import glob_regex
from autofix.ecosystems.node.packages import MANIFEST
from autofix.ecosystems.node.roles import SCRIPT
from autofix.ecosystems.node.scripts import Glob, NodeStep, program_name
from autofix.host.files import under
from autofix.host.parsing import read_object

SelectedTests = Mapping[Path, Sequence[str] | None]
"""This lists test functions by file. None selects the whole file."""

TYPE_CHECKERS = ("tsc", "tsd")
_SWITCHES = re.compile(
    r"--(no-.*|runInBand|verbose|silent|colors?|forceExit|detectOpenHandles|passWithNoTests|logHeapUsage|expand"
    r"|typecheck(\.\w+)?|globals|dom|serial|only|todo)|-[isv]"
)
_LIST_OPTIONS = re.compile(r"--(\w*[pP]rojects|roots|\w+Patterns|testMatch|testRegex|setupFiles\w*|modulePaths)")


@dataclass(frozen=True)
class NodeRun:
    folder: Path
    reporters: Path
    cache: Path
    only: SelectedTests | None
    skip: Sequence[tuple[Path, str | None]] = ()
    """The file and the name of each test that hangs."""


@dataclass(frozen=True)
class NodeProcess:
    argv: Sequence[str]
    env: Mapping[str, str] = field(default_factory=dict)
    file: str | None = None
    """This is set if the process runs a single test file."""
    copies: Mapping[str, str] = field(default_factory=dict)
    """Each of these files exists only while the process runs, as a copy of the other."""


@dataclass(frozen=True)
class RunnerCall:
    """This is a step of the test script that starts a test runner."""

    runner: str
    launcher: tuple[str, ...]
    arguments: tuple[str, ...]
    step: NodeStep
    scope: str = "."
    """It runs the tests in this folder."""
    after: tuple[NodeStep, ...] = ()
    """The script runs these steps, such as a build, between an earlier runner and this one."""

    def processes(self, run: NodeRun) -> list[NodeProcess]:
        return RUNNERS[self.runner](replace(self, arguments=expand(self.arguments, run.folder)), run)


def expand(words: Iterable[str], folder: Path) -> tuple[str, ...]:
    """Expand globs as a shell would, keeping a pattern that matches nothing."""
    matches = ((word, sorted(glob.glob(word, root_dir=folder)) if isinstance(word, Glob) else []) for word in words)  # noqa: PTH207
    return tuple(name for word, names in matches for name in names or [word])


def without_flags(words: Sequence[str], switches: str, options: str = "(?!)") -> list[str]:
    """Drop the flags that these patterns match. An option takes the next word with it."""
    kept, pending = [], list(words)
    while pending:
        word = pending.pop(0)
        name, equals, _ = word.partition("=")
        value = r"[^-].*" if re.fullmatch(options, name) else r"\d+|true|false"
        if not re.fullmatch(f"{switches}|{options}", name):
            kept.append(word)
        elif not equals and pending and re.fullmatch(value, pending[0]):
            pending.pop(0)
    return kept


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text)


def _skip_filter(run: NodeRun) -> list[str]:
    """Return Jest's option for leaving out the tests that hang. It goes by name, in whatever file."""
    names = sorted({_escaped(name).replace(" > ", " (?:> )?") for _, name in run.skip if name})
    return [f"--testNamePattern=^(?!(?:{'|'.join(names)})$)"] if names else []


def _name_filter(only: SelectedTests | None, option: str = "--testNamePattern") -> list[str]:
    if only is None or None in only.values():
        return []
    names = {_escaped(name).replace(" > ", " (?:> )?") for functions in only.values() for name in functions or ()}
    return [f"{option}=^ *(?:{'|'.join(sorted(names))})$"]


def split_filters(words: Sequence[str]) -> tuple[list[str], list[str]]:
    """Split the arguments of Jest, Vitest, AVA or Bun into the options and the words that choose test files."""
    options: list[str] = []
    filters: list[str] = []
    flag = ""
    for word in words:
        is_option = word.startswith("-")
        (options if is_option or flag else filters).append(word)
        if is_option:
            flag = "" if "=" in word or _SWITCHES.fullmatch(word) else word
        elif not _LIST_OPTIONS.fullmatch(flag):
            flag = ""
    return options, filters


def _narrowed(
    words: list[str], run: NodeRun, as_regex: Callable[[str], str] = re.escape
) -> tuple[list[str], list[str] | None]:
    """Return the arguments, and the selected files that the script's own filters let through. None is for all."""
    if run.only is None:
        return words, None
    options, filters = split_filters(words)
    try:
        wanted = re.compile("|".join(as_regex(word.removeprefix("./")) for word in filters), re.I)
    except re.error:  # it is written in syntax that only JavaScript has
        wanted = re.compile("")
    return options, [str(file) for file in run.only if wanted.search(str(file))]


def _installed(name: str, folder: Path) -> Path | None:
    """Return the folder from which Node would load this package."""
    return next(filter(Path.is_dir, (above / "node_modules" / name for above in (folder, *folder.parents))), None)


def _jest(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    names = _name_filter(run.only) or _skip_filter(run)
    arguments = without_flags(
        invocation.arguments,
        r"--(watch(All)?|bail|coverage|collectCoverage|updateSnapshot|ci|onlyChanged|onlyFailures|json|watchman)|-[buof]",
        "--reporters|--changedSince|--cacheDirectory|--outputFile" + ("|-t|--testNamePattern" if names else ""),
    )
    ours = ["--ci", "--bail=0", "--coverage=false", "--watchAll=false", "--watchman=false", "--forceExit"]
    ours += ["--reporters=default", f"--reporters={run.reporters}/jest.cjs", f"--cacheDirectory={run.cache}/jest"]
    arguments, selected = _narrowed(arguments, run, str)
    if selected == []:
        return []
    files = ["--runTestsByPath", *selected] if selected else []
    return [NodeProcess([*invocation.launcher, *arguments, *ours, "--passWithNoTests", *names, *files])]


def _vitest(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    # Type tests do not match a filter for their exact names, so their files run whole.
    has_type_tests = any(re.search(rf"-d{SCRIPT}$", file.name) for file in run.only or ())
    names = [] if has_type_tests else _name_filter(run.only)
    arguments = without_flags(
        invocation.arguments,
        r"run|watch|dev|--(run|watch|ui|update|coverage(\.enabled)?|changed|allowOnly|passWithNoTests)|-[wu]",
        r"--(reporter|outputFile.*|bail|retry|coverage\.(?!enabled).*)" + ("|-t|--testNamePattern" if names else ""),
    )
    ours = ["--bail=0", "--retry=0", "--coverage.enabled=false", "--allowOnly", "--passWithNoTests"]
    # Vite loads a file from outside the project only in some versions, and never for a DOM.
    vitest = _installed("vitest", run.folder)
    home = vitest.parent if vitest else run.folder
    copies = {str(home / f"autofix-{name}"): str(run.reporters / name) for name in ("vitest.mjs", "vitest-setup.mjs")}
    reporter, setup = copies
    ours += ["--reporter=default", f"--reporter={reporter}"]
    arguments, selected = _narrowed(arguments, run)
    if selected == []:
        return []
    env = {"AUTOFIX_REPORTER": str(run.reporters / "vitest.mjs"), "AUTOFIX_VITEST_SETUP": setup}
    argv = [*invocation.launcher, "run", *(selected or ()), *arguments, *ours, *names]
    return [NodeProcess(argv, env, copies=copies)]


def _ava(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    by_name = run.only is not None and None not in run.only.values()
    arguments = without_flags(
        invocation.arguments, "--(watch|fail-fast|update-snapshots|tap)|-[wut]", "-m|--match" if by_name else "(?!)"
    )
    arguments, selected = _narrowed(arguments, run, glob_regex)
    if selected == []:
        return []
    names = [name for functions in (run.only or {}).values() for name in functions or ()] if by_name else []
    ours = ["--no-fail-fast", *("--match=" + re.sub(r"^!|\\", "*", name) for name in names)]
    # AVA takes each file as a glob, in which `?` also matches a character that would have a meaning.
    files = [re.sub(r"[][(){}!]", "?", os.path.relpath(file, run.folder)) for file in selected or ()]
    return [NodeProcess([*invocation.launcher, str(run.reporters / "ava.cjs"), *files, *ours, *arguments])]


def _uvu(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    return [NodeProcess([*invocation.launcher, str(run.reporters / "uvu.cjs"), *invocation.arguments])]


def _bun(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    options, filters = split_filters(
        without_flags(
            invocation.arguments,
            "--(watch|bail|coverage|update-snapshots|only-failures|dots|parallel)|-u",
            "--(reporter.*|coverage-.*|retry)",
        )
    )
    processes = []
    for file in scripts_under(run.folder) if run.only is None else run.only:
        path = os.path.relpath(file, run.folder)
        is_wanted = not filters or any(word.removeprefix("./") in path for word in filters)
        if is_wanted and re.search(rf"[._](test|spec){SCRIPT}$", path):
            names = _name_filter(run.only and {file: run.only[file]}, "--test-name-pattern")
            argv = ["node", str(run.reporters / "bun.cjs"), *options, *names, f"./{path}"]
            processes.append(NodeProcess(argv, {"AUTOFIX_TEST_FILE": str(file)}, str(file)))
    return processes


def _type_checker(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    candidates = scripts_under(run.folder)
    if run.only is not None:
        candidates = [file for file, names in run.only.items() if names is None or TYPE_TESTS in names]
    files = [str(file) for file in candidates if type_tests.is_type_test(file, run.folder, invocation.runner)]
    argv = ["node", str(run.reporters / "types.cjs"), *invocation.launcher, *invocation.arguments]
    return [NodeProcess(argv, {"AUTOFIX_TYPE_TESTS": json.dumps(files)})] if files else []


def _mocha(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    arguments = without_flags(
        invocation.arguments, "--(watch|bail|parallel|forbid-only|forbid-pending|exit)|-[wb]", "--retries"
    )
    # A configuration file can ask for workers too, but a Mocha that has none refuses the flag.
    mocha = _installed("mocha", run.folder)
    has_workers = mocha and (mocha / "lib/nodejs/reporters").is_dir()
    version = mocha and read_object(mocha / MANIFEST).get("version")
    exits_anyway = re.match(r"[0-3]\.", str(version))  # and may refuse the flag
    ours = [*([] if exits_anyway else ["--exit"]), *(["--no-parallel"] if has_workers else [])]
    return [NodeProcess([*invocation.launcher, "--require", str(run.reporters / "mocha.cjs"), *arguments, *ours])]


def _file_by_file(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    """Plan a process for each test file, so that one file's crash hides no other's results."""
    processes = []
    for file in _test_files(invocation, run.folder):
        if run.only is not None and file not in run.only:
            continue
        style = _style(file, invocation.runner)
        ours = ["--enable-source-maps", "--require", str(run.reporters / "file.cjs")]
        if style == "node:test":
            for reporter in ("spec", run.reporters / "node-test.cjs"):
                ours += [f"--test-reporter={reporter}", "--test-reporter-destination=stdout"]
            ours += _node_name_filter(run.only[file] if run.only else None)
        env = {"AUTOFIX_TEST_FILE": str(file), "AUTOFIX_TEST_STYLE": style}
        processes.append(NodeProcess([*invocation.launcher, *ours, str(file)], env, str(file)))
    return processes


def _node_name_filter(functions: Sequence[str] | None) -> list[str]:
    """Return the option that selects these tests. node:test matches a test's own name, without its parents'."""
    paths = [function.split(" > ") for function in functions or ()]
    tails = {_escaped(" > ".join(names[start:])) for names in paths for start in range(len(names))}
    return [f"--test-name-pattern=^(?:{'|'.join(sorted(tails))})$"] if tails else []


def _style(file: Path, runner: str) -> str:
    """Tell from a file's imports which test library it uses, since `tap` and `node` run files of any kind."""
    found = re.search(r"""(?:from|require\s*\()\s*['"](node:test|tape|tap)['"]""", file.read_text(errors="replace"))
    return found[1] if found else runner if runner in ("node:test", "tape") else "script"


_NODE_TEST_FILE = re.compile(rf"((?>.*?(?<![^/])test/).*|(.*/)?(test|test-[^/]*|[^/]*[._-]test)){SCRIPT}")


def _test_files(invocation: RunnerCall, folder: Path) -> list[Path]:
    found: list[Path] = []
    for pattern in (pattern for word in invocation.arguments or (".",) for pattern in _alternatives(word)):
        for name in _matching(pattern, folder) or _matching(f"{pattern}.js", folder):
            path = Path(os.path.normpath(folder / name))
            if path.is_dir() and invocation.runner == "node":
                found.append(path / "index.js")
            elif path.is_dir():
                found += [it for it in scripts_under(path) if _NODE_TEST_FILE.fullmatch(os.path.relpath(it, folder))]
            elif "node_modules" not in Path(name).parts:
                found.append(path)
    runs_typescript = bool(invocation.arguments) or re.search(r"ts|types", " ".join(invocation.launcher))
    return [path for path in dict.fromkeys(found) if path.is_file() and (runs_typescript or path.suffix.endswith("js"))]


def _matching(pattern: str, folder: Path) -> list[str]:
    if "**" not in pattern:
        return sorted(glob.glob(pattern, root_dir=folder))  # noqa: PTH207
    # Python's own `**` would walk through all of node_modules.
    paths = (os.path.relpath(file, folder) for file in scripts_under(folder))
    return [path for path in paths if re.fullmatch(glob_regex(pattern), path)]


def _alternatives(pattern: str) -> list[str]:
    found = re.search(r"\{([^{},]*,[^{}]*)\}|[@+]\(([^()]*)\)", pattern)
    if not found:
        return [pattern]
    choices = re.split("[,|]", found[1] or found[2])
    return [full for choice in choices for full in _alternatives(pattern.replace(found[0], choice, 1))]


def scripts_under(folder: Path) -> list[Path]:
    found = under(folder, lambda it: it.name == "node_modules" or it.name.startswith("."))
    return sorted(file for file in found if re.search(rf"(?<!\.d){SCRIPT}$", file.name))


RUNNERS: dict[str, Callable[[RunnerCall, NodeRun], list[NodeProcess]]] = {
    "jest": _jest,
    "vitest": _vitest,
    "mocha": _mocha,
    "ava": _ava,
    "uvu": _uvu,
    "bun": _bun,
    "tsc": _type_checker,
    "tsd": _type_checker,
    "node:test": _file_by_file,
    "tape": _file_by_file,
    "tap": _file_by_file,
    "node": _file_by_file,
}

_PROGRAMS = {"jest": "jest", "vitest": "vitest", "mocha": "mocha", "_mocha": "mocha", "ts-mocha": "mocha"}
_JEST_WRAPPERS = ("react-scripts", "craco", "react-app-rewired", "rescripts", "tsdx", "dts", "kcd-scripts")
_INTERPRETERS = {
    "node": ("node",),
    "tsx": ("node", "--import", "tsx"),
    "ts-node": ("node", "--require", "ts-node/register"),
    "babel-node": ("node", "--require", "@babel/register"),
}
_NODE_OPTIONS = r"-r|--require|--import|--(experimental-)?loader|-C|--conditions|--env-file"
_TEST_OPTIONS = r"--test-(reporter|reporter-destination|concurrency|timeout|shard|coverage-.*)"


def recognise(step: NodeStep) -> RunnerCall | None:
    program, words = step.program, step.argv
    if program in _PROGRAMS:
        return RunnerCall(_PROGRAMS[program], words[:1], words[1:], step)
    if program in _JEST_WRAPPERS and words[1:2] == ("test",):
        return RunnerCall("jest", words[:2], words[2:], step)
    if program in ("ava", "uvu"):
        return RunnerCall(program, ("node",), words[1:], step)
    if program == "bun" and words[1:2] == ("test",):
        return RunnerCall("bun", words[:2], words[2:], step)
    if program in ("tape", "tap"):
        flags, files = _split_flags(without_flags(words[1:], "run", "-[Rjti]|--(reporter|jobs|timeout|ignore.*)"))
        loaders = [word for word in flags if re.match(_NODE_OPTIONS, word) or word[0] != "-"]
        return RunnerCall(program, ("node", *loaders), tuple(files), step)
    return _interpreted(step) if program in _INTERPRETERS else None


def _interpreted(step: NodeStep) -> RunnerCall | None:
    words = without_flags(step.argv[1:], "--watch|--experimental-test-coverage|--test-update-snapshots", _TEST_OPTIONS)
    flags, files = _split_flags(words)
    interpreter = _INTERPRETERS[step.program]
    if "--test" in flags:
        others = (flag for flag in flags if flag != "--test")
        return RunnerCall("node:test", (*interpreter, *others), tuple(files), step)
    if not files:
        return None
    start = words.index(files[0])
    launcher = (*interpreter, *(words[:start] if step.program in ("node", "tsx") else ()))
    if "node_modules/" in files[0] and (inner := recognise(replace(step, argv=tuple(words[start:])))):
        return replace(inner, launcher=(*launcher, *inner.launcher[inner.launcher[0] == "node" :]), step=step)
    is_test = re.search(r"(^|[/._-])(tests?|spec)($|[/._-])", files[0]) and program_name(files[0]) != "build"
    return RunnerCall("node", launcher, (files[0],), step) if is_test else None


def _split_flags(words: Sequence[str]) -> tuple[list[str], list[str]]:
    flags: list[str] = []
    others: list[str] = []
    for before, word in zip(("", *words), words, strict=False):
        takes_value = re.fullmatch(f"{_NODE_OPTIONS}|--test-(name|skip)-pattern", before)
        (flags if word.startswith("-") or takes_value else others).append(word)
    return flags, others
