"""Recognise the test runner that a step of a script starts."""

import re
from collections.abc import Sequence
from dataclasses import replace

from autofix.ecosystems.node.arguments import without_flags
from autofix.ecosystems.node.runners import RunnerCall
from autofix.ecosystems.node.scripts import NodeStep, program_name, with_variables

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
    program, words = step.program, with_variables(step).argv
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
    words = without_flags(
        with_variables(step).argv[1:], "--watch|--experimental-test-coverage|--test-update-snapshots", _TEST_OPTIONS
    )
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
