"""Set up, test and check a Node package."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.contracts.roles import Role
from autofix.contracts.runs import CheckReport, TestRef, TestReport
from autofix.ecosystems.base import Project, TestRequest
from autofix.ecosystems.kit.own_command import OwnCommand
from autofix.ecosystems.node import check_runs, checks, install, install_inputs, install_scripts, matrix
from autofix.ecosystems.node.base_config import named_configuration
from autofix.ecosystems.node.builds import BuildCache
from autofix.ecosystems.node.collection import Collection
from autofix.ecosystems.node.managers import NPM, PNPM, choose_manager
from autofix.ecosystems.node.own_script import find_own_command, run_own_command
from autofix.ecosystems.node.packages import MANIFEST, NodePackage
from autofix.ecosystems.node.plan import NodePlan, build_steps, needed_builds, plan_of_the_top, plan_tests
from autofix.ecosystems.node.runners import TYPE_CHECKERS
from autofix.ecosystems.node.script_files import scripts_under
from autofix.ecosystems.node.script_variables import store_variables
from autofix.ecosystems.node.scripts import Glob, NodeStep
from autofix.ecosystems.node.testing import NodeTest, run_step
from autofix.ecosystems.node.toolchain import browsers_for
from autofix.host.tools import fingerprint, reported_version
from autofix.host.tree import Tree

_ISOLATING_RUNNERS = {"jest", "vitest", "ava", "bun", "node:test", "tape", "tap", "node"}  # see `runners.py`
_VITE_SETTINGS = re.compile(r"(^|/)vite(st)?[.-][^/]*$")
_NO_ISOLATION = re.compile(r"\bisolate\b|single(Fork|Thread)|threads(: |=)false|no-threads")


class NodeProject(Project):
    """A framework on top of Node subclasses this, with a `name` that also picks its commands in the settings."""

    name = "node"
    leftovers: tuple[str, ...] = (
        "node_modules", ".nyc_output/", ".tap/", "/coverage/", ".eslintcache", "*.tsbuildinfo",
        "npm-debug.log*", "yarn-error.log", "**/.yarn/install-state.gz",
    )  # fmt: skip

    def __init__(self, package: NodePackage, plan: NodePlan, settings: Settings) -> None:
        self.root = package.folder
        self.package = package
        self.plan = plan
        self.settings = settings
        self.commands = settings.commands_for(self.name)
        self.manager = choose_manager(package.workspace)
        self._configuration = named_configuration(plan)
        self._collection = Collection(package, plan)
        self._builds = BuildCache(package.tree, self.role)
        self.own: OwnCommand | None = None
        """The package's own test command, if it leads to no known runner."""

    @classmethod
    def detect(cls, tree: Tree, folder: str, settings: Settings) -> "NodeProject | None":
        package = NodePackage(tree, folder)
        if not package.has(MANIFEST):
            return None
        commands = settings.commands_for(cls.name)
        if plan := plan_tests(package, commands.test):
            return cls(package, plan, settings)
        return cls._by_own_command(package, settings)

    @classmethod
    def _by_own_command(cls, package: NodePackage, settings: Settings) -> "NodeProject | None":
        if not (declared := find_own_command(package, settings.commands_for(cls.name))):
            return None
        project = cls(package, NodePlan(builds=needed_builds(package)), settings)
        project.own = OwnCommand(declared, package.tree, package.folder, project.role, project.commands)
        return project

    def with_own_command(self) -> Project | None:
        return None if self.own else self._by_own_command(self.package, self.settings)

    @property
    def _runners(self) -> list[str]:
        return list(dict.fromkeys(it.runner for it in self.plan.invocations if it.runner not in TYPE_CHECKERS))

    def describe(self) -> dict[str, str]:
        facts = {
            "runner": ", ".join(self._runners),
            "command": " && ".join(dict.fromkeys(str(invocation.step) for invocation in self.plan.invocations)),
            "packages": ", ".join(member.folder for member in self.plan.members),
            "before tests": " && ".join(map(str, (*self.plan.builds, *self.plan.preparation))),
            "dependencies": str(self.manager),
            "workspace": self.package.workspace.folder if self.package.workspace != self.package else "",
        }
        return {name: fact for name, fact in facts.items() if fact} | (self.own.describe() if self.own else {})

    def role(self, path: str) -> Role:
        if path in self._configuration or (self.own and self.own.is_defined_in(path)):
            return Role.HARNESS
        return self._collection.role(path)

    def environment_inputs(self, tree: Tree) -> list[str]:
        return install_inputs.environment_inputs(NodePackage(tree, self.root))

    def toolchain(self) -> object:
        programs = ("node", "npm", self.manager.dialect.program, *browsers_for(self.package))
        return fingerprint(*programs), reported_version("node", "--version")

    def dependencies(self, tree: Tree) -> object:
        return install_inputs.declared_dependencies(NodePackage(tree, self.root))

    def matrix_cells(self, made: datetime) -> list[str]:
        return matrix.other_cells(self.package.tree, made)

    def has_unlocked_versions(self) -> bool:
        return not self.manager.lock_file and self.manager.dialect in (NPM, PNPM)

    def set_up(self, checkout: SandboxedCheckout) -> None:
        install.install(checkout, self.package, self.plan, self.manager, self.settings, self.commands.setup)
        self.remove_built_files(checkout)
        store_variables(checkout, self.manager, self.package)
        if self.own:
            checkout.environment.test_command = list(self.own.declared.argv)
            return
        for runner in self._runners:
            if version := install.installed_version(checkout, self.package, runner):
                checkout.environment.versions[runner] = version
        checkout.environment.test_command = list(self.commands.test or self._command_for_agents())

    def _command_for_agents(self) -> Sequence[str]:
        """Return the test script, or only its runner if the script would stop at a lint finding before any test."""
        plan, first, program = self.plan, self.plan.invocations[0].step, self.manager.dialect.program
        needs_a_shell = first.folder != self.package.folder or any(isinstance(word, Glob) for word in first.argv)
        is_enough = not (plan.preparation or plan.builds or needs_a_shell)
        if not plan.members and (not first.scripts or (plan.checks and is_enough)):
            variables = [f"{name}={value}" for name, value in first.env.items()]
            return ("env", *variables, *first.argv) if variables else first.argv
        words = self.manager.dialect.test_members if plan.members else ("run", first.scripts[-1])
        # Without the dashes, npm takes the runner's options for its own.
        return (program, *words, "--") if program == "npm" else (program, *words)

    def remove_built_files(self, checkout: SandboxedCheckout) -> None:
        """Remove what install scripts built. It is the base's code, and must never stand in for another tree's."""
        for package in filter(build_steps, (*self.package.with_siblings(), *self.package.members)):
            for name in package.build_outputs:
                path = package.path(name)
                placeholders = {it: checkout.read(it) for it in package.tree.under(path)}
                checkout.write(path, content=None)
                for placeholder, content in placeholders.items():
                    checkout.write(placeholder, content)

    def isolates_test_files(self) -> bool:
        if self.own or not _ISOLATING_RUNNERS.issuperset(self._runners):
            return False
        settings = (self.package.tree.text(path) for path in self.package.tree.entries if _VITE_SETTINGS.search(path))
        steps = (str(invocation.step) for invocation in self.plan.invocations)
        return "vitest" not in self._runners or not any(map(_NO_ISOLATION.search, (*steps, *settings)))

    def run_tests(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport:
        if self.own:
            self._build(checkout, self.plan.builds, request.timeout)
            return run_own_command(checkout, self.package, self.own, request)
        targeted = request.only is not None and self.commands.targeted_test
        plan = (targeted and plan_tests(self.package, targeted)) or self.plan
        run = NodeTest(checkout, self.package, plan, self.role, request, self._builds)
        report = run.run()
        if run.runner_did_not_start and not (self.commands.test or targeted):
            return self._run_from_the_top(checkout, request) or report
        return report

    def _run_from_the_top(self, checkout: SandboxedCheckout, request: TestRequest) -> TestReport | None:
        """Run a member's tests by the script of the workspace's top, if that reaches any of them."""
        if not (plan := plan_of_the_top(self.package)):
            return None
        if request.only is None:
            paths = (str(file.relative_to(checkout.tree)) for file in scripts_under(checkout.root))
            request = replace(request, only=tuple(TestRef(file=it) for it in paths if self.role(it) is Role.TEST))
        plan = replace(plan, invocations=tuple(it for it in plan.invocations if it.scope == "."))
        report = NodeTest(checkout, self.package.workspace, plan, self.role, request, self._builds).run()
        return report if report.results else None

    def run_checks(self, checkout: SandboxedCheckout, changed: Sequence[str]) -> list[CheckReport]:
        own = [path for path in _present(checkout, changed) if path.is_relative_to(checkout.root)]
        steps = checks.declared_checks(self.package, self.plan, self.commands, own)
        tops = (self.root, self.package.workspace.folder)
        if steps:  # a sibling's types are in its built files
            self._build(checkout, [step for step in self.plan.builds if step.folder not in tops], checkout.timeout)
        reports = check_runs.run_checks(checkout, self.package, self.manager, steps, changed)
        reports += install_scripts.failed_scripts(checkout)
        return reports + checks.left_out(self.package, self.plan, self.commands, steps, changed)

    def _build(self, checkout: SandboxedCheckout, steps: Sequence[NodeStep], timeout: float) -> None:
        request = TestRequest(None, timeout, timeout)
        NodeTest(checkout, self.package, self.plan, self.role, request, self._builds).build_packages(steps)

    def format(self, checkout: SandboxedCheckout, paths: Sequence[str]) -> None:
        if present := _present(checkout, paths):
            for step in checks.formatters(self.package, present):
                run_step(checkout, step)


def _present(checkout: SandboxedCheckout, paths: Sequence[str]) -> list[Path]:
    return [checkout.tree / path for path in paths if (checkout.tree / path).is_file()]
