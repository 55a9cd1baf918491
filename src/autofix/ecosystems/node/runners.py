"""Build the processes that make each test runner report to autofix."""

import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from autofix.contracts.runs import TYPE_TESTS
from autofix.ecosystems.node import type_tests
from autofix.ecosystems.node.arguments import expand, split_filters, without_flags, without_vitest_command
from autofix.ecosystems.node.globs import glob_regex
from autofix.ecosystems.node.packages import MANIFEST
from autofix.ecosystems.node.roles import SCRIPT
from autofix.ecosystems.node.script_files import files_to_run, scripts_under
from autofix.ecosystems.node.scripts import NodeStep
from autofix.ecosystems.node.versions import oldest_version
from autofix.host.parsing import read_object

SelectedTests = Mapping[Path, Sequence[str] | None]
"""This lists test functions by file. None selects the whole file."""

TYPE_CHECKERS = ("tsc", "tsd")
# Each loader slows a process down, so a file gets it only if its name or its text matches.
_TAP_LOADERS = {
    "typescript": re.compile(r"""^\S+\.([cm]?tsx?|jsx) |/src/|\.[cm]?tsx?['"]"""),
    "mock": re.compile(r"mock(Import|All)\b"),
}
# A Vitest from before these versions refuses the flag, or takes "false" for true.
_VITEST_FLAGS = {"--bail=0": (0, 31), "--retry=0": (0, 33), "--coverage.enabled=false": (1, 3)}
_REQUIRE_HOOK = re.compile(r"\b(babel(-core)?|ts-node|esbuild|sucrase|swc(-node)?)[/-]register|\bts-mocha\b")
_MAY_LIMIT_CONCURRENCY = re.compile(r"test-concurrency|test-isolation|config-file")
_LOADING_FLAGS = {"--no-experimental-detect-module": (20, 19), "--no-experimental-strip-types": (22, 18)}


@dataclass(frozen=True)
class NodeRun:
    folder: Path
    reporters: Path
    cache: Path
    only: SelectedTests | None
    skip: Sequence[tuple[Path, str | None]] = ()
    """The file and the name of each test that hangs."""
    node_version: tuple[int, int] = (0, 0)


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

    @property
    def runs_files_at_once(self) -> bool:
        """Tell whether the project's own command runs several of the files that get a process each at the same time."""
        is_limited = self.step.replaces_wrapper or _MAY_LIMIT_CONCURRENCY.search(f"{self.step} {self.step.env}")
        return self.runner == "node:test" and not is_limited

    def processes(self, run: NodeRun) -> list[NodeProcess]:
        return RUNNERS[self.runner](replace(self, arguments=expand(self.arguments, run.folder)), run)


def _escaped(text: str) -> str:
    return re.sub(r"[\\^$.*+?()[\]{}|/]", r"\\\g<0>", text).replace("\0", r"\x00")  # no argument can hold a NUL


def _skip_filter(run: NodeRun) -> list[str]:
    """Return Jest's option for leaving out the tests that hang. It goes by name, in whatever file."""
    names = sorted({_escaped(name).replace(" > ", " (?:> )?") for _, name in run.skip if name})
    return [f"--testNamePattern=^(?!(?:{'|'.join(names)})$)"] if names else []


def _name_filter(only: SelectedTests | None, option: str = "--testNamePattern") -> list[str]:
    if only is None or None in only.values():
        return []
    names = {_escaped(name).replace(" > ", " (?:> )?") for functions in only.values() for name in functions or ()}
    return [f"{option}=^ *(?:{'|'.join(sorted(names))})$"]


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


def _version_of(package: Path) -> tuple[int, int]:
    return oldest_version(str(read_object(package / MANIFEST).get("version")))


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
        without_vitest_command(invocation.arguments),
        r"--(run|watch|ui|update|coverage(\.enabled)?|changed|allowOnly|passWithNoTests)|-[wu]",
        r"--(reporter|outputFile.*|bail|retry|coverage\.(?!enabled).*)" + ("|-t|--testNamePattern" if names else ""),
    )
    vitest = _installed("vitest", run.folder)
    version = _version_of(vitest) if vitest else None
    ours = [flag for flag, since in _VITEST_FLAGS.items() if version is None or version >= since]
    ours += ["--allowOnly", "--passWithNoTests"]
    # Vite loads a file from outside the project only in some versions, and never for a DOM.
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
    # AVA runs any file that is named to it, also one that is meant for tsd.
    selected = selected and [
        file for file in selected if not type_tests.holds_type_tests(Path(file), run.folder, "tsd")
    ]
    if selected == []:
        return []
    names = [name for functions in (run.only or {}).values() for name in functions or ()] if by_name else []
    ours = ["--no-fail-fast", *("--match=" + re.sub(r"^!|[\\\0]", "*", name) for name in names)]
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
    files = [str(file) for file in candidates if type_tests.holds_type_tests(file, run.folder, invocation.runner)]
    argv = ["node", str(run.reporters / "types.cjs"), *invocation.launcher, *invocation.arguments]
    return [NodeProcess(argv, {"AUTOFIX_TYPE_TESTS": json.dumps(files)})] if files else []


def _mocha(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    arguments = without_flags(
        invocation.arguments, "--(watch|bail|parallel|forbid-only|forbid-pending|exit)|-[wb]", "--retries"
    )
    # A configuration file can ask for workers too, but a Mocha that has none refuses the flag.
    mocha = _installed("mocha", run.folder)
    has_workers = mocha and (mocha / "lib/nodejs/reporters").is_dir()
    exits_anyway = mocha and _version_of(mocha) < (4, 0)  # and may refuse the flag
    ours = [*([] if exits_anyway else ["--exit"]), *(["--no-parallel"] if has_workers else [])]
    argv = [*invocation.launcher, "--require", str(run.reporters / "mocha.cjs"), *arguments, *ours]
    return [NodeProcess(argv, _variables_for_require_hooks(invocation, run))]


def _variables_for_require_hooks(invocation: RunnerCall, run: NodeRun) -> dict[str, str]:
    """Keep a newer Node.js from loading test files as ES modules, past the hook that is meant to compile them."""
    manifest = read_object(run.folder / MANIFEST)
    files = filter(Path.is_file, (*run.folder.glob(".mocharc*"), run.folder / "test/mocha.opts"))
    texts = (str(invocation.step), str(manifest.get("mocha")), *(it.read_text(errors="replace") for it in files))
    flags = [flag for flag, since in _LOADING_FLAGS.items() if run.node_version >= since]
    if not flags or manifest.get("type") == "module" or not any(map(_REQUIRE_HOOK.search, texts)):
        return {}
    return {"NODE_OPTIONS": " ".join([*invocation.step.env.get("NODE_OPTIONS", "").split(), *flags])}


def _file_by_file(invocation: RunnerCall, run: NodeRun) -> list[NodeProcess]:
    """Plan a process for each test file, so that one file's crash hides no other's results."""
    processes = []
    loaders = _tap_loaders(run.folder) if invocation.runner == "tap" else {}
    has_loader = "typescript" in loaders or bool(re.search(r"ts|types", " ".join(invocation.launcher)))
    with_typescript = has_loader or (invocation.runner == "node:test" and run.node_version >= (22, 18))
    for file in files_to_run(invocation.runner, invocation.arguments, run.folder, with_typescript=with_typescript):
        if run.only is not None and file not in run.only:
            continue
        text = file.read_text(errors="replace")
        style = _style(text, invocation.runner)
        ours = ["--enable-source-maps", "--require", str(run.reporters / "file.cjs")]
        ours += [it for name, it in loaders.items() if _TAP_LOADERS[name].search(f"{file.name} {text}")]
        if style == "node:test":
            for reporter in ("spec", run.reporters / "node-test.cjs"):
                ours += [f"--test-reporter={reporter}", "--test-reporter-destination=stdout"]
            ours += _node_name_filter(run.only[file] if run.only else None)
        env = {"AUTOFIX_TEST_FILE": str(file), "AUTOFIX_TEST_STYLE": style}
        env |= {"TS_NODE_TRANSPILE_ONLY": "1"} if loaders else {}  # as tap has it
        processes.append(NodeProcess([*invocation.launcher, *ours, str(file)], env, str(file)))
    return processes


def _tap_loaders(folder: Path) -> dict[str, str]:
    """Return, by plugin, the options with which node-tap 18 and later start a test file."""
    tap = _installed("tap", folder)
    found = {name: tap and _installed(f"@tapjs/{name}", tap.resolve()) for name in _TAP_LOADERS}
    return {name: f"--import={(it / 'dist/esm/import.mjs').as_uri()}" for name, it in found.items() if it}


def _node_name_filter(functions: Sequence[str] | None) -> list[str]:
    """Return the option that selects these tests. node:test matches a test's own name, without its parents'."""
    paths = [function.split(" > ") for function in functions or ()]
    tails = {_escaped(" > ".join(names[start:])) for names in paths for start in range(len(names))}
    return [f"--test-name-pattern=^(?:{'|'.join(sorted(tails))})$"] if tails else []


def _style(text: str, runner: str) -> str:
    """Tell from a file's imports which test library it uses, since `tap` and `node` run files of any kind."""
    found = re.search(r"""(?:from|require\s*\()\s*['"](node:test|tape|tap)['"]""", text)
    return found[1] if found else runner if runner in ("node:test", "tape") else "script"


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
