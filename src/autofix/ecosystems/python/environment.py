"""Build the environment in which a project's tests run."""

import re
import sys
from collections.abc import Collection, Sequence
from functools import partial
from pathlib import Path

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Settings
from autofix.ecosystems.base import TestRequest
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.python import builds, bytecode, known_packages
from autofix.ecosystems.python.checks import note_failure, warm_up
from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.installer import Installer, installed_versions, site_packages, without_credentials
from autofix.ecosystems.python.interpreter import OLDEST_MINOR, find_interpreter, required_python
from autofix.ecosystems.python.linters import TYPE_CHECKERS, Linter
from autofix.ecosystems.python.manifests import FolderFiles, Manifests, parse_ini, strings
from autofix.ecosystems.python.matrix import Cell
from autofix.ecosystems.python.plan import InstallPlan
from autofix.ecosystems.python.requirements import name_of
from autofix.ecosystems.python.results import read_events
from autofix.ecosystems.python.runner import PytestRunner, install_probe
from autofix.host import files, stop
from autofix.host.process import ProcessResult
from autofix.host.tools import find_tool

_REMEDY = (
    "Correct the requirement, choose another version with `--with`, or name the set-up command as "
    "`commands.python.setup` in .autofix.yml. A private index needs its credentials granted: see `autofix config`."
)
_PROGRAM = re.compile(r"""(?:\[|-m["'], |which\()["'](\w{1,20})["']""")
_TOO_OLD_PY = re.compile(r"1\.[0-7]\.")
_BUILD_FAILED = "The build backend returned an error"
_COLLECTION_ATTEMPTS = 4
_COLLECTION_SECONDS = 300
_IMPORT_SECONDS = 60


class VenvBuilder:
    """This installs the dependencies of the checked-out tree, which are the base's unless the change edits them."""

    def __init__(
        self,
        checkout: SandboxedCheckout,
        root: str,
        runner: PytestRunner,
        settings: Settings,
        linters: Sequence[Linter],
        cell: Cell,
        of_the_base: Collection[str],
    ) -> None:
        """`of_the_base` holds the base's requirements. One that the change adds is never left out."""
        self._of_the_base = of_the_base
        self._failed_install: ProcessResult | None = None
        self._cell = cell
        self._linters = linters
        self._checkout = checkout
        self._runner = runner
        self._requested = settings.extra_requirements
        self._files = FolderFiles(checkout.tree)
        self._declared = Declarations(Manifests(self._files, root))
        self._venv = checkout.env_dir / "venv"
        self._installer = Installer(checkout, self._venv, self._declared.uv_settings)

    def build(self, *, must_install_project: bool) -> None:
        version = self._create()
        minor = int(version.split(".")[1])
        plan = InstallPlan(self._declared, minor, self._requested, self._cell)
        test_code = self._test_code()
        imported = set(re.findall(r"""(?m)(?:^[ \t]*(?:from|import) +|importorskip\(\s*["'])(\w+)""", test_code))
        imported -= {*sys.stdlib_module_names, *self._runner.layout.packages}
        # Tests may also start a tool as a program.
        imported |= set(filter(known_packages.TOOLING.fullmatch, _PROGRAM.findall(test_code)))
        if self._runner.commands.setup:
            self._run_configured(self._runner.commands.setup, plan)
        else:
            self._install_declared(plan, imported)
            if self._declared.manifests.is_package:
                install = partial(self._install_project, plan, is_optional=not must_install_project)
                stop.in_parallel(install, partial(bytecode.compile_pytest, self._checkout))
            self._add(plan, plan.requirements_for(imported))
        self._add_runner(plan, test_code)
        linters = [linter for linter in self._linters if self._add_linter(plan, linter)]
        self._point_at_tree()
        variables = self._runner.config.calls.variables(minor, self._cell.tox_environment, self._checkout.root)
        self._checkout.environment.variables |= variables
        probe = install_probe(self._checkout)
        warm_ups = (partial(warm_up, self._checkout, linter) for linter in linters)
        stop.in_parallel(partial(self._collect_tests, plan), *warm_ups)
        bytecode.finish_cache(self._checkout, probe)
        self._offer_configured_programs()
        environment = self._checkout.environment
        environment.is_movable = not environment.built_from  # a build may have written its folder in any form
        environment.optional_imports = self._optional_imports()
        environment.versions |= {"python": version, "pytest": installed_versions(self._venv).get("pytest", "unknown")}
        environment.test_command = self._runner.command_for_people()

    def _optional_imports(self) -> list[str]:
        absent = {name_of(line) or "" for line in self._missing(self._declared.everything)} - {""}
        absent.update(self._checkout.environment.not_installed)
        names = {*absent, *(re.sub(r"^(python-|django-|py)", "", name) for name in absent)}
        known = known_packages.DISTRIBUTIONS | known_packages.PLUGIN_WORDS
        usual = (module.lower() for module, package in known.items() if self._missing([package]))
        return sorted({*(name.replace("-", "_") for name in names), *usual})

    def _create(self) -> str:
        environment, required = self._checkout.environment, required_python(self._declared)
        python = find_interpreter(self._declared, self._cell.minor, self._checkout.variant.as_of)
        if python:
            environment.readable += [str(python.prefix), str(python.path)]
        environment.path.append(str(self._venv / "bin"))
        environment.variables["VIRTUAL_ENV"] = str(self._venv)
        if self._runner.config.django_settings:
            environment.variables["DJANGO_SETTINGS_MODULE"] = self._runner.config.django_settings
        ours = f"==3.{self._cell.minor}.*" if self._cell.minor else f">=3.{OLDEST_MINOR}"
        wanted = f"{required},{ours}" if required else ours
        done = self._installer.create(python.path if python else wanted)  # uv downloads what is missing
        remedy = f"The project needs Python {wanted}. Install one, with `uv python install` or pyenv."
        self._checkout.require(done, remedy)
        facts = parse_ini(f"[venv]\n{(self._venv / 'pyvenv.cfg').read_text()}")["venv"]
        library = Path(facts["home"]).parent / "lib" / site_packages(self._venv).parent.name
        bytecode.use_cache(self._checkout, python.prefix / "lib" / library.name if python else library)
        return str(facts["version_info"])

    def _run_configured(self, argv: Sequence[str], plan: InstallPlan) -> None:
        self._checkout.require(self._installer.install(["pip"]), _REMEDY)
        self._offer_configured_programs()
        only_installs = argv[0] in ("pip", "uv", "poetry", "pdm", "pipenv") and "run" not in argv
        with builds.installing(self._checkout, self._venv) if only_installs else file_reads.building(self._checkout):
            done = self._installer.run(argv, UV_PROJECT_ENVIRONMENT=str(self._venv))
        self._checkout.require(done, "Correct `commands.python.setup` in .autofix.yml.")
        if plan.requests:
            self._checkout.require(self._install(plan, plan.requests), _REMEDY)

    def _install_declared(self, plan: InstallPlan, imported: set[str]) -> None:
        failures = []
        for lines in plan.attempts(imported):
            done = self._install(plan, [*lines, "pytest"])
            if done.ok:
                break
            failures.append(done)
        else:
            self._install_what_can_be_had(plan, plan.attempts(imported)[0], failures[0])

    def _install_what_can_be_had(self, plan: InstallPlan, lines: list[str], failure: ProcessResult) -> None:
        """Leave out the test dependencies that cannot be installed here, such as a driver that few tests need."""
        environment = self._checkout.environment
        optional = [
            line for line in lines if line in self._of_the_base and name_of(line) and line not in plan.indispensable
        ]
        accepted = [*(line for line in lines if line not in optional), "pytest"]
        is_defined_by_packages = self._cell.tox_environment or self._cell.ci_value
        if not optional or is_defined_by_packages or not self._install(plan, accepted).ok:
            self._checkout.require(failure, _REMEDY)
        pending = [optional]
        while pending:
            group = pending.pop()
            if (done := self._install(plan, [*accepted, *group])).ok:
                accepted += group
            elif unbuilt := [line for line in group if f"Failed to build `{name_of(line)}==" in done.output]:
                environment.not_installed.append(str(name_of(unbuilt[0])))  # each further try would compile it again
                pending += filter(None, [[line for line in group if line not in unbuilt]])
            elif half := len(group) // 2:
                pending += [group[half:], group[:half]]
            else:
                environment.not_installed.append(str(name_of(group[0])))
        self._failed_install, environment.is_incomplete = failure, bool(environment.not_installed)

    def _install_project(self, plan: InstallPlan, *, is_optional: bool) -> None:
        """Install the project last and by itself, since its build may need the other packages.

        Plain Python runs from the tree, so its tests can do without a build that needs, say, a generated README.
        """
        build = self._declared.manifests.pyproject("build-system")
        options = []
        if build.get("build-backend") == "mesonpy":  # it rebuilds on import, so its tools have to stay
            self._checkout.require(self._install(plan, [*strings(build.get("requires")), "ninja"]), _REMEDY)
            options = ["--no-build-isolation", f"--config-setting=build-dir={self._checkout.build_dir}/meson"]
        if self._declared.name:  # uv would reuse an earlier build in this place, whose files in the tree are gone
            options.append(f"--reinstall-package={self._declared.name}")
        grants = self._checkout.grants
        if grants.registry_env or grants.registry_files:
            self._build_apart(plan, strings(build.get("requires")) or ["setuptools"], options)
        elif not (done := self._install(plan, [plan.project], *options)).ok:
            if not (is_optional and _BUILD_FAILED in done.output):
                self._checkout.require(done, _REMEDY)
            self._checkout.environment.not_installed.append("the project's own metadata and programs")
            self._failed_install, self._checkout.environment.is_incomplete = done, True

    def _build_apart(self, plan: InstallPlan, requires: list[str], options: list[str]) -> None:
        """Build the project without credentials, since that runs its code. The downloads around it have them."""
        checkout, tools = self._checkout, self._checkout.temp / "build-tools"
        lines = [*self._declared.indexes, *requires, *known_packages.editable_helpers(requires)]
        checkout.require(self._installer.install(lines, f"--target={tools}"), _REMEDY)
        variables = {"PYTHONPATH": str(tools), "PATH": f"{tools}/bin:{checkout.confinement().variables['PATH']}"}
        options = [*dict.fromkeys([*options, "--no-build-isolation", "--no-deps", "--offline"])]
        before = installed_versions(self._venv)
        builder = Installer(without_credentials(checkout), self._venv)
        checkout.require(builder.install(["-e ."], *options, variables=variables), _REMEDY)
        after = installed_versions(self._venv)
        name = self._declared.name or next(name for name in after if after[name] != before.get(name))
        itself = f"{name}{plan.project.removeprefix('-e .')}=={after[name]}"
        lines = [*self._declared.indexes, itself]
        done = self._installer.install(lines, constraints=plan.constraints, overrides=plan.overrides)
        checkout.require(done, _REMEDY)

    def _add_linter(self, plan: InstallPlan, linter: Linter) -> bool:
        """Install a linter, and tell whether that worked. If not, the tests still run, and its check says why."""
        checkout = self._checkout
        lines = plan.for_linter(linter.argv[0] if linter.argv[0].startswith(".") else linter.tool.split()[0])
        if checkout.base_date and (missing := self._missing(lines)):
            # A newer release has rules that the project never agreed to.
            dated = (f"--exclude-newer-package={name_of(it)}={checkout.base_date}" for it in missing if name_of(it))
            self._install(plan, missing, *dated, keep=True)
        self._add(plan, lines)
        if linter.tool in TYPE_CHECKERS:
            self._add(plan, plan.for_type_checks())
        if self._missing(lines[:1]) and not (done := self._install(plan, lines[:1], keep=True)).ok:
            note_failure(checkout, linter, done)
            return False
        return True

    def _add_runner(self, plan: InstallPlan, test_code: str) -> None:
        config = self._runner.config
        modules = known_packages.modules_in(config)
        plugins = known_packages.plugins_for(config, self._runner.command(), test_code)
        wanted = ["pytest", *plugins, *known_packages.providing(modules)]
        pinned = plan.requirements_for([*filter(None, map(name_of, wanted)), *modules])
        if missing := self._missing([*pinned, *wanted]):
            self._checkout.require(self._install(plan, missing, keep=True), _REMEDY)
        # A project that does not use pytest may pin `py` for tox. Such an old one stops pytest as it starts.
        if _TOO_OLD_PY.match(installed_versions(self._venv).get("py", "")) and not plan.requirements_for(["pytest"]):
            self._installer.install(["py>=1.11"])

    def _add(self, plan: InstallPlan, lines: Sequence[str]) -> bool:
        """Install whichever of these optional packages fit beside the others, and return whether any did."""
        missing = self._missing(lines)
        if not missing or self._install(plan, missing, keep=True).ok:
            return bool(missing)
        return len(missing) > 1 and sum(self._install(plan, [line], keep=True).ok for line in missing) > 0

    def _missing(self, lines: Sequence[str]) -> list[str]:
        present = {*installed_versions(self._venv), *self._checkout.environment.not_installed}
        return [line for line in dict.fromkeys(lines) if name_of(line) not in present]

    def _install(self, plan: InstallPlan, lines: Sequence[str], *options: str, keep: bool = False) -> ProcessResult:
        """Install requirements. With `keep`, no installed package changes its version, nor is the project replaced."""
        declared = self._declared
        present = installed_versions(self._venv) if keep else {}
        kept = [f"{name}=={version}" for name, version in present.items() if name != declared.name]
        overrides = plan.overrides
        # A test dependency may need the project itself, in a version that only this tree has.
        is_installed_apart = declared.manifests.is_package and plan.project not in lines
        if declared.name and (declared.name in present or is_installed_apart):
            overrides.append(f"{declared.name}; python_version < '0'")  # uv's way to say: leave it out
        constraints = kept + [line for line in plan.constraints if name_of(line) not in present]
        lines = [*declared.indexes, *lines]
        return self._installer.install(lines, *options, constraints=constraints, overrides=overrides)

    def _point_at_tree(self) -> None:
        packages, declared = site_packages(self._venv), self._declared
        if not declared.manifests.is_package and declared.name in installed_versions(self._venv):
            self._installer.run([self._installer.uv, "pip", "uninstall", "--no-config", str(declared.name)])
        folders = [*self._runner.layout.import_roots, *self._runner.config.django_import_roots]
        roots = [self._checkout.root / folder for folder in folders]
        (packages / "autofix-tree.pth").write_text("".join(f"{root}\n" for root in roots))
        for path in FolderFiles(self._checkout.tree).entries.keys() - self._files.entries.keys():
            module = path.removesuffix(Path(path).name) + Path(path).name.partition(".")[0]
            has_own_source = any(f"{module}.{suffix}" in self._files for suffix in ("c", "cpp", "pyx"))
            if path.endswith(".so") and f"{module}.py" in self._files and not has_own_source:
                # Compiled by mypyc or Cython, it would hide a fix in the module.
                files.remove(self._checkout.tree / path)
        (packages / "sitecustomize.py").touch()  # or one in the tree would run before pytest does

    def _collect_tests(self, plan: InstallPlan) -> None:
        """Collect the tests once. That shows what is still missing, and compiles just the packages that they import."""
        before = FolderFiles(self._checkout.tree).entries
        offline = self._checkout.offline()
        for _ in range(_COLLECTION_ATTEMPTS):
            with self._runner.plugin_setup(
                self._checkout, TestRequest(None, _COLLECTION_SECONDS, _IMPORT_SECONDS)
            ) as plugin:
                variables = plugin.variables | bytecode.WRITING
                argv = [*self._runner.collect_command(), "--collect-only", "-qq"]
                done = offline.run(argv, cwd=self._checkout.root, timeout=_COLLECTION_SECONDS, env=variables)
            events = list(read_events(plugin.events))
            errors = [event.error for event in events if event.error]
            names = [error.absent_module for error in errors if error.absent_module]
            absent = {name.partition(".")[0] for name in names + re.findall(r"No module named '([\w.]+)'", done.output)}
            absent -= set(self._runner.layout.packages)
            if not self._add(plan, [*plan.requirements_for(absent), *known_packages.providing(sorted(absent))]):
                break
        if self._failed_install and not any(event.count for event in events):  # then that is the error to show
            self._checkout.require(self._failed_install, _REMEDY)
        for path in FolderFiles(self._checkout.tree).entries:
            if path not in before or "__pycache__" in path.split("/"):
                files.remove(self._checkout.tree / path)

    def _offer_configured_programs(self) -> None:
        commands, environment = self._runner.commands, self._checkout.environment
        argvs = (commands.setup, self._runner.command(), commands.lint, commands.typecheck, commands.build)
        for program in {argv[0] for argv in argvs if argv and "/" not in argv[0]}:
            link = self._venv / "bin" / program
            tool = None if link.exists() else find_tool(str(self._installer.uv) if program == "uv" else program)
            if tool:
                link.symlink_to(tool.path)
                environment.readable += map(str, tool.folders)

    def _test_code(self) -> str:
        role = self._runner.layout.role
        paths = [path for path in self._files.under(self._declared.manifests.root) if path.endswith(".py")]
        return "\n".join(self._files.text(p) for p in paths if role(p).is_test_side and not p.endswith("noxfile.py"))
