"""Work out from a package's scripts how to run its tests."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from autofix.contracts.roles import Role
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.roles import RUNNER_CONFIGURATION, role_of
from autofix.ecosystems.node.runners import RunnerCall, recognise
from autofix.ecosystems.node.scripts import NodeStep, command_steps, distinct, script_steps
from autofix.ecosystems.node.wrappers import see_through_wrapper

_TEST_SCRIPTS = ("test", "test:unit", "tests-only", "unit", "test:ci", "tests")
TYPE_CHECK_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc")
_ALIASES = re.compile(r"\balias\b|moduleNameMapper|tsconfig-?paths|conditions\b", re.I)
_BUILD_SCRIPTS = ("build", "compile", "prepare")
_CHECK_SCRIPT = re.compile(r"lint|format|prettier|style|audit|spell|type-?check|types|^(pre|post)?check|cover", re.I)
_CHECK_PROGRAM = re.compile(
    r".*lint.*|jshint|jscs|(semi|ts-)?standard|xo|biome|prettier|dprint|tsd|attw|flow|knip|aud|evalmd|size-limit"
    r"|check-dts|oxfmt|echo|exit|true|husky"
)
_FAN_OUT = re.compile(
    r"(?=.*\btest)(turbo|lerna|nx|(npm|pnpm|yarn|bun)( .*)? (-r|-F|--recursive|-ws?|(--)?workspaces?|--filter))\b"
)


@dataclass(frozen=True)
class NodePlan:
    invocations: tuple[RunnerCall, ...] = ()
    preparation: tuple[NodeStep, ...] = ()
    """The test script runs these steps, such as a build, before the tests."""
    builds: tuple[NodeStep, ...] = ()
    """The script assumes that these builds have run, because the tests import their output."""
    checks: tuple[NodeStep, ...] = ()
    """These steps of the script only look at the code."""
    members: tuple[NodePackage, ...] = ()
    """These packages of a workspace run their tests with their own scripts."""
    left_out: tuple[NodeStep, ...] = ()
    """These steps follow the tests in the script, and are neither tests nor known checks."""
    has_aliases: bool = False
    """The runner's configuration may lead imports to the sources, so `builds` wait until a test cannot load."""


def is_check(step: NodeStep) -> bool:
    words = {word.lower() for word in step.argv}
    by_program = _CHECK_PROGRAM.fullmatch(step.program) or {"--noemit", "audit"} & words
    return bool(by_program or (step.scripts and _CHECK_SCRIPT.search(step.scripts[-1])))


def plan_tests(package: NodePackage, configured: Sequence[str] | None) -> NodePlan | None:
    steps = command_steps(package, configured) if configured else _declared_steps(package)
    plan = _plan_steps(package, steps)
    if configured:
        return plan
    if not plan or any(map(_fans_out, steps)):
        plan = _with_members(package, plan)
    if not plan:
        return None
    owners = (package, package.workspace, *plan.members)
    invocations = (*plan.invocations, *_type_checkers(package, plan))
    return replace(plan, invocations=invocations, has_aliases=any(map(_has_aliases, owners)))


def _type_checkers(package: NodePackage, plan: NodePlan) -> list[RunnerCall]:
    """Return the project's calls of a type checker. They stay checks, and also judge the files of type tests."""
    return [
        RunnerCall("tsd" if step.program == "tsd" else "tsc", (step.program,), step.argv[1:], step, step.folder)
        for step in distinct((*plan.checks, *script_steps(package, *TYPE_CHECK_SCRIPTS)))
        if step.program in ("tsc", "tsgo", "vue-tsc", "tsd") and {"-b", "--build"}.isdisjoint(step.argv)
    ]


def _has_aliases(package: NodePackage) -> bool:
    texts = map(package.text, package.files_like(rf"{RUNNER_CONFIGURATION.pattern}|vite\.config\..*"))
    return any(map(_ALIASES.search, (*texts, str(package.manifest.get("jest")))))


def _fans_out(step: NodeStep) -> bool:
    return not recognise(step) and not is_check(step) and bool(_FAN_OUT.match(str(step)))


def _with_members(top: NodePackage, own: NodePlan | None) -> NodePlan | None:
    """Add each workspace member's own test plan, whichever tool the workspace uses to call the members."""
    in_order = dict.fromkeys(needed for member in top.members for needed in member.with_siblings())
    words = [word for step in script_steps(top, "test") if _fans_out(step) for word in step.argv]
    called = [name for word in words for name in re.split("[=,]", word) if name.startswith("test")]
    found = {member: plan for member in in_order if (plan := _plan_steps(member, _declared_steps(member, called)))}
    if not found:
        return own
    plans = [*found.values(), *([own] if own else [])]
    scoped = (replace(it, scope=member.folder) for member, plan in found.items() for it in plan.invocations)
    return NodePlan(
        invocations=(*scoped, *(own.invocations if own else ())),
        preparation=distinct(step for plan in plans for step in plan.preparation if not _fans_out(step)),
        builds=distinct(step for plan in plans for step in plan.builds),
        checks=distinct(step for plan in plans for step in plan.checks),
        members=tuple(found),
        left_out=distinct(step for plan in plans for step in plan.left_out if not _fans_out(step)),
    )


def _plan_steps(package: NodePackage, steps: Sequence[NodeStep]) -> NodePlan | None:
    found = [(step, recognise(step)) for step in steps]
    has_runner = any(invocation and invocation.runner != "node" for _, invocation in found)
    # Beside a real runner, a plain script before it is more likely to prepare the tests than to be one.
    first = next((i for i, (_, it) in enumerate(found) if it and not (has_runner and it.runner == "node")), None)
    if first is None:
        return None
    preparation = tuple(step for step in steps[:first] if not is_check(step))
    invocations: list[RunnerCall] = []
    pending: list[NodeStep] = []
    for step, invocation in found[first:]:
        if invocation and invocation.runner != "node":
            invocations.append(replace(invocation, after=tuple(pending)))
            pending = []
        elif invocation:
            invocations.append(invocation)
        elif not is_check(step) and not _fans_out(step):
            pending.append(step)
    is_run = {step.argv for invocation in invocations for step in invocation.after}
    later = (step for step, invocation in found[first:] if not invocation and not is_check(step))
    return NodePlan(
        invocations=tuple(invocations),
        preparation=preparation,
        builds=needed_builds(package, builds_itself=bool(preparation)),
        checks=tuple(step for step, call in found if is_check(step) and (not call or step in steps[:first])),
        left_out=tuple(step for step in later if step.argv not in is_run),
    )


def needed_builds(package: NodePackage, *, builds_itself: bool = False) -> tuple[NodeStep, ...]:
    return tuple(
        step
        for needed in package.with_siblings()
        if needed != package or (not builds_itself and _tests_import_built_files(package))
        for step in build_steps(needed)
    )


def build_steps(package: NodePackage) -> list[NodeStep]:
    steps = script_steps(package, *_BUILD_SCRIPTS) if package.output_folders else []
    return [step for step in steps if not is_check(step) and not recognise(step)]


def _declared_steps(package: NodePackage, called: Sequence[str] = ()) -> list[NodeStep]:
    """Return the steps of the test script. `called` names the scripts that the workspace's top runs in each member."""
    for names in (called, *([name] for name in _TEST_SCRIPTS)):
        steps = [step for name in dict.fromkeys(names) for step in script_steps(package, name)]
        steps = see_through_wrapper(package, steps, _may_run_tests)
        if any(map(recognise, steps)):
            return steps
    # A script that cannot be read, or none: a runner that the package itself depends on still says enough.
    runner = next((name for name in ("vitest", "jest", "mocha", "ava") if name in package.dependencies), None)
    members_have_tests = any("test" in member.scripts for member in package.members)
    return [NodeStep((runner,), package.folder)] if runner and not members_have_tests else []


def _may_run_tests(step: NodeStep) -> bool:
    return not _fans_out(step) and not is_check(replace(step, scripts=()))


def _tests_import_built_files(package: NodePackage) -> bool:
    if not package.output_folders:
        return False
    folders = "|".join(map(re.escape, package.output_folders))
    built = re.compile(rf"""['"]((\.\./)*\.\./?|(\.\.?/)+({folders})(/[^'"]*)?|{re.escape(package.name or "?")})['"]""")
    tests = (path for path in package.tree.under(package.folder) if role_of(path) is Role.TEST)
    return any(built.search(package.tree.text(path)) for path in tests)
