"""Work out from a package's scripts how to run its tests."""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import PurePosixPath

from autofix.contracts.roles import Role
from autofix.ecosystems.kit.workflows import workflow_files
from autofix.ecosystems.node.packages import NodePackage
from autofix.ecosystems.node.recognition import recognise
from autofix.ecosystems.node.roles import RUNNER_CONFIGURATION, role_of
from autofix.ecosystems.node.runners import RunnerCall
from autofix.ecosystems.node.scripts import NodeStep, command_steps, distinct, script_steps
from autofix.ecosystems.node.wrappers import see_through_wrapper

_TEST_SCRIPTS = ("test", "test:unit", "tests-only", "unit", "test:ci", "tests")
# These count only if none of those leads to a runner, and not at a workspace's top, where they may run a small part.
_RARER_TEST_SCRIPTS = (
    "test:lib", "test-unit", "test:run", "test:spec", "test:vitest", "test:jest", "test:mocha", "test:node",
    "vitest", "jest", "mocha",
)  # fmt: skip
TYPE_CHECK_SCRIPTS = ("typecheck", "type-check", "check-types", "check:types", "test:types", "tsc")
_ALIASES = re.compile(r"\balias\b|moduleNameMapper|tsconfig-?paths|conditions\b", re.I)
_PROJECTS = re.compile(r"\bprojects\b")
_BUILD_SCRIPTS = ("build", "compile", "prepare")
_CHECK_SCRIPT = re.compile(r"lint|format|prettier|style|audit|spell|type-?check|types|^(pre|post)?check|cover", re.I)
_CHECK_PROGRAM = re.compile(
    r".*lint.*|jshint|jscs|(semi|ts-)?standard|xo|biome|prettier|dprint|tsd|attw|flow|knip|aud|evalmd|size-limit"
    r"|check-dts|oxfmt|depcheck|madge|cspell|sherif|manypkg|syncpack|type-coverage|echo|exit|true|husky"
)
_OTHER_TEST_PROGRAM = re.compile(
    r"playwright|cypress|karma|wdio|detox|testcafe|wtr|web-test-runner|deno|publint"
    r"|bundlesize|bundlewatch|start-server-and-test|nightwatch|airtap|browserstack-runner"
)
_OTHER_TEST_SCRIPT = re.compile(r"test[:-](e2e|browsers?|size|bench(marks?)?|perf|docs|examples?|deno|exports)")
_NO_UNIT_TESTS = re.compile(rf"{_OTHER_TEST_SCRIPT.pattern}|integration|types?\b|watch|debug|update")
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
    """These steps of the script neither prepare the tests, nor are tests or checks that autofix knows."""
    builds_can_wait: bool = False
    """The tests may well do without `builds`, as through an alias, so those wait until a test cannot load."""


def is_known_checker(step: NodeStep) -> bool:
    return bool(_CHECK_PROGRAM.fullmatch(step.program) or {"--noemit", "audit"} & {word.lower() for word in step.argv})


def is_check(step: NodeStep) -> bool:
    return is_known_checker(step) or bool(step.scripts and _CHECK_SCRIPT.search(step.scripts[-1]))


def _prepares(step: NodeStep) -> bool:
    """Tell whether later tests may need this step. They need no check, and no tests of another kind."""
    is_other_test = _OTHER_TEST_PROGRAM.fullmatch(step.program) or (
        step.scripts and _OTHER_TEST_SCRIPT.fullmatch(step.scripts[-1])
    )
    return not is_check(step) and not is_other_test


def plan_tests(package: NodePackage, configured: Sequence[str] | None) -> NodePlan | None:
    steps = command_steps(package, configured) if configured else _declared_steps(package)
    plan = _plan_steps(package, steps)
    if configured:
        return plan
    if plan and _is_project_of_the_top(package, plan):
        return None
    if not plan or any(map(_fans_out, steps)):
        plan = _with_members(package, plan)
    if not plan:
        return None
    owners = (package, package.workspace, *plan.members)
    invocations = (*plan.invocations, *_type_checkers(package, plan))
    from_top = _builds_of_the_top(package, plan)
    if not (plan.members or plan.preparation):  # the top's runner takes its members' tests, which may need their builds
        from_top += [step for member in package.members for step in needed_builds(member)]
    can_wait = any(map(_has_aliases, owners)) or bool(from_top and not plan.builds)
    if plan.builds and not plan.members and not any(map(build_steps, package.with_siblings()[:-1])):
        can_wait |= not any(_surely_needs_build(package, *mention) for mention in _mentions_of_built_files(package))
    return replace(plan, invocations=invocations, builds=distinct((*plan.builds, *from_top)), builds_can_wait=can_wait)


def plan_of_the_top(package: NodePackage) -> NodePlan | None:
    """Return how the top of a member's workspace runs tests with a runner of its own, if it does."""
    top = plan_tests(package.workspace, None) if package.workspace != package else None
    return top if top and any(it.scope == "." for it in top.invocations) else None


def _is_project_of_the_top(member: NodePackage, plan: NodePlan) -> bool:
    """Tell whether a member's runner takes over the top's list of `projects`, whose paths are right only at the top."""
    top, names = member.workspace, rf"{RUNNER_CONFIGURATION.pattern}|vite\.config\..*"
    if top == member:
        return False
    own = "".join(map(member.text, member.files_like(names)))
    imported = {member.path(name) for name in re.findall(r"""['"](\.\./[./]{0,99}[\w-]+\.config)\b""", own)}
    with_projects = (name for name in top.files_like(names) if _PROJECTS.search(top.text(name)))
    if _PROJECTS.search(own) or imported.isdisjoint(top.path(name.rpartition(".")[0]) for name in with_projects):
        return False
    runners = {it.runner for it in plan.invocations}
    return any(it.runner in runners and it.scope == "." for it in (plan_of_the_top(member) or NodePlan()).invocations)


def _builds_of_the_top(package: NodePackage, plan: NodePlan) -> list[NodeStep]:
    """Return the steps with which a workspace's top builds those needed members that have no build of their own."""
    top = package.workspace
    tested = plan.members or package.members or [package]
    needed = {sibling for it in tested for sibling in it.with_siblings()[:-1]}
    unbuilt = [it for it in needed if it.build_outputs and not build_steps(it)]
    if not unbuilt or plan.preparation:
        return []

    def names(step: NodeStep, members: Iterable[NodePackage]) -> bool:
        """Tell whether the step has a member's folder in it, or belongs to a script such as `postbuild:core`."""
        suffixes = {script.partition(":")[2] for script in step.scripts}
        words = [f"/{word}/" for word in (step.folder, *step.argv)]
        return any(
            posixpath.basename(it.folder) in suffixes or any(f"/{it.folder}/" in word for word in words)
            for it in members
        )

    steps = (step for step in script_steps(top, *_BUILD_SCRIPTS[:2]) if not is_check(step) and not recognise(step))
    return [step for step in steps if names(step, unbuilt) or not names(step, top.members)]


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
    preparation = tuple(step for step in steps[:first] if _prepares(step))
    invocations: list[RunnerCall] = []
    pending: list[NodeStep] = []
    for step, invocation in found[first:]:
        if invocation and invocation.runner != "node":
            invocations.append(replace(invocation, after=tuple(pending)))
            pending = []
        elif invocation:
            invocations.append(invocation)
        elif _prepares(step) and not _fans_out(step):
            pending.append(step)
    is_run = {step.argv for step in (*preparation, *(step for it in invocations for step in (*it.after, it.step)))}
    return NodePlan(
        invocations=tuple(invocations),
        preparation=preparation,
        builds=needed_builds(package, builds_itself=bool(preparation)),
        checks=tuple(step for step, call in found if is_check(step) and (not call or step in steps[:first])),
        left_out=tuple(step for step, call in found if not call and not is_check(step) and step.argv not in is_run),
    )


def needed_builds(package: NodePackage, *, builds_itself: bool = False) -> tuple[NodeStep, ...]:
    return tuple(
        step
        for needed in package.with_siblings()
        if needed != package or (not builds_itself and any(_mentions_of_built_files(package)))
        for step in build_steps(needed)
    )


def build_steps(package: NodePackage) -> list[NodeStep]:
    steps = script_steps(package, *_BUILD_SCRIPTS) if package.build_outputs else []
    return [step for step in steps if not is_check(step) and not recognise(step)]


def _declared_steps(package: NodePackage, called: Sequence[str] = ()) -> list[NodeStep]:
    """Return the steps of the test script. `called` names the scripts that the workspace's top runs in each member."""
    for names in chain([called], ([name] for name in _test_scripts(package))):
        steps = [step for name in dict.fromkeys(names) for step in script_steps(package, name)]
        steps = see_through_wrapper(package, steps, _may_run_tests)
        if any(map(recognise, steps)):
            return steps
    # A script that cannot be read, or none: a runner that the package itself depends on still says enough.
    runner = next((name for name in ("vitest", "jest", "mocha", "ava") if _names_runner(package, name)), None)
    members_have_tests = any("test" in member.scripts for member in package.members)
    # A member may list the runner only for its types, and be tested from the top with the top's settings.
    by_top = script_steps(package.workspace, *_TEST_SCRIPTS) if "test" not in package.scripts else []
    is_run_by_top = package != package.workspace and any(
        (it := recognise(step)) and it.runner == runner for step in by_top
    )
    return [NodeStep((runner,), package.folder)] if runner and not members_have_tests and not is_run_by_top else []


def _test_scripts(package: NodePackage) -> Iterator[str]:
    """Yield the usual names, and then any other like `test:core`: first those that CI calls, then those for all."""
    yield from _TEST_SCRIPTS
    if package.members:
        return
    yield from _RARER_TEST_SCRIPTS
    in_ci = set(re.findall(r"[\w:-]+", " ".join(map(package.tree.text, workflow_files(package.tree.under(".github"))))))
    names = (name for name in package.scripts if re.match(r"tests?[:_-]", name) and not _NO_UNIT_TESTS.search(name))
    yield from sorted(names, key=lambda name: (name not in in_ci, not name.endswith("all")))


def _names_runner(package: NodePackage, runner: str) -> bool:
    """Tell whether it depends on the runner, or only has settings for the top's, as where Nx infers the command."""
    has_only_settings = "test" not in package.scripts and package.files_like(rf"{runner}\.config\.\w+")
    return runner in package.dependencies or bool(has_only_settings and package.can_use(runner))


def _may_run_tests(step: NodeStep) -> bool:
    return not _fans_out(step) and not is_check(replace(step, scripts=()))


def _mentions_of_built_files(package: NodePackage) -> list[tuple[str, re.Match[str]]]:
    """List each test file with each string in it that may lead to the package's built files."""
    if not package.build_outputs:
        return []
    folders = "|".join(map(re.escape, package.build_outputs))
    built = re.compile(rf"""['"]((\.\./)*\.\./?|(\.\.?/)+({folders})(/[^'"]*)?|{re.escape(package.name or "?")})['"]""")
    tests = (path for path in package.tree.under(package.folder) if role_of(path) is Role.TEST)

    def leads_to_sources(test: str, name: str) -> bool:
        """Tell whether a name such as `..` stands for a folder inside the package, and not for its entry point."""
        folder = posixpath.normpath(posixpath.join(posixpath.dirname(test), name))
        return not name.strip("./") and any(f"{folder}/index.{suffix}" in sources for suffix in ("js", "ts", "tsx"))

    sources = {path for path in package.tree.under(package.folder) if posixpath.dirname(path) != package.folder}
    strings = ((path, found) for path, text in package.tree.texts(tests).items() for found in built.finditer(text))
    return [(path, found) for path, found in strings if not leads_to_sources(path, found[1])]


def _surely_needs_build(package: NodePackage, test: str, string: re.Match[str]) -> bool:
    """Tell whether the tests use built files in a way that may not fail to load: by a path, or as a program."""
    around = (NodePackage(package.tree, str(folder)) for folder in PurePosixPath(test).parents)
    owner = next((it for it in around if it == package or it.name or it.dependencies), package)
    before = string.string[max(0, string.start() - 20) : string.start()]
    is_import = before.rstrip("( \n").endswith(("from", "import", "require"))
    is_path = string[1].startswith(".") and bool(string[1].strip("./"))
    return owner == package and ("bin" in package.manifest if is_import else is_path)
