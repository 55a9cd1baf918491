"""Run the commands that .autofix.yml names for a project."""

from autofix.checkout import SandboxedCheckout
from autofix.config.settings import Commands
from autofix.contracts.errors import InputError
from autofix.contracts.runs import CheckReport
from autofix.ecosystems.kit import file_reads
from autofix.ecosystems.kit.diagnostics import check_report
from autofix.host.tools import require_tool

NOT_CONFIGURED = "no `lint` command in .autofix.yml says how the project calls it"


def run_checks(checkout: SandboxedCheckout, commands: Commands) -> list[CheckReport]:
    named = {"lint": commands.lint, "typecheck": commands.typecheck, "build": commands.build}
    return [check_report(checkout, name, checkout.run(argv)) for name, argv in named.items() if argv]


def use_programs(checkout: SandboxedCheckout, commands: Commands) -> None:
    argvs = (commands.setup, commands.test, commands.targeted_test, commands.lint, commands.typecheck, commands.build)
    for argv in argvs:
        if argv and "/" not in argv[0]:
            tool = require_tool(argv[0], "Install it, or correct the command that names it in .autofix.yml.")
            checkout.environment.use(tool)


def run_setup(checkout: SandboxedCheckout, commands: Commands) -> None:
    if commands.setup:
        with file_reads.building(checkout):
            done = checkout.run(commands.setup, credentials=not checkout.build_is_changed)
        checkout.require(done, "Check the `setup` command in .autofix.yml.")


def test_options(commands: Commands, program: str) -> list[str]:
    """Return what the configured test command adds to `go test` or `cargo test`."""
    if commands.test and commands.test[:2] != (program, "test"):
        raise InputError(
            "invalid_config",
            f"The test command in .autofix.yml must begin with `{program} test`. "
            "For any other runner, set `project.framework: junit` and put the command under `commands.junit`.",
        )
    return list(commands.test or ())[2:]
