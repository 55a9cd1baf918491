"""The command `init`."""

from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Option

from autofix.admin.init import InitOptions, InitTrial, ask_for_commands, try_project
from autofix.cli.context import CliContext
from autofix.cli.options import AgentOptions, Requirements, SandboxName, Setup, split_command
from autofix.cli.progress import showing_progress
from autofix.contracts.errors import Exit, InputError
from autofix.report.terminal import DIM, fact_table, gate_line, painted

_setting_option = partial(Option, rich_help_panel="Settings that autofix did not detect")


def init(
    cli: CliContext,
    agent: AgentOptions,
    source_path: Annotated[Path, Option(metavar="FOLDER", help="The project.")] = Path(),
    sandbox: SandboxName = None,
    root: Annotated[
        str | None, _setting_option(metavar="FOLDER", help="The project's folder in the repository.")
    ] = None,
    framework: Annotated[
        str | None, _setting_option(metavar="NAME", help="python, node, react-native, flutter, go, rust or junit.")
    ] = None,
    setup_command: Annotated[
        str | None, _setting_option(metavar="ARGV", help="The command that installs dependencies.")
    ] = None,
    test_command: Annotated[
        str | None, _setting_option(metavar="ARGV", help="The command that runs the tests.")
    ] = None,
    report: Annotated[
        str | None, _setting_option(metavar="GLOB", help="The JUnit XML files that the tests write.")
    ] = None,
    requirements: Requirements = None,
    setup: Setup = False,
) -> int:
    """Show what was detected, run the tests once, and write .autofix.yml if the project needs one."""
    typed = {"setup": setup_command, "test": test_command}
    commands = {name: split_command(text, f"--{name}-command") for name, text in typed.items() if text is not None}
    options = InitOptions(root, framework, {**commands, **({"report": report} if report else {})}, requirements or ())
    if agent.are_given and not setup:
        raise InputError("usage", "`init` needs an agent only to find commands. Add --setup.")
    if setup and (root or framework or options.commands or requirements):
        raise InputError("usage", "--setup has an agent find the settings. Leave out either it or your own.")
    choice = agent.over(cli.load_config().agent) if setup else None
    with showing_progress(live=not (choice and choice.needs_the_terminal), gates=False) as progress:
        if choice:
            options = ask_for_commands(cli.home, source_path, choice, sandbox, progress)
        trial = try_project(cli.home, source_path, options, sandbox, progress)
    cli.emit(trial) if cli.as_json else _show(trial)
    return Exit.OK if trial.ok else Exit.ENVIRONMENT


def _show(trial: InitTrial) -> None:
    facts = {**trial.project, "versions": ", ".join(f"{name} {version}" for name, version in trial.versions.items())}
    print(fact_table({name.capitalize(): fact for name, fact in facts.items()}))
    print("", *map(gate_line, trial.gates), "", sep="\n")
    if not trial.ok:
        print("Nothing was written. Try --with, --setup-command, --test-command or --setup, or see `autofix config`.")
    elif trial.written and trial.config_file:
        print(painted(f"Wrote {trial.config_file}. Commit it: a job reads it from the commit that it starts from.\n"))
        print(painted(Path(trial.config_file).read_text(encoding="utf-8").rstrip(), DIM))
    else:
        print(painted(f"{trial.config_file} needs no change." if trial.config_file else "No .autofix.yml is needed."))
