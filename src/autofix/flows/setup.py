"""When the base's tests do not run, ask an agent for commands that run them, and try those."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from autofix.config.load import PROJECT_FILE, SIZE_LIMIT, load_user_config
from autofix.config.programs import USUAL_PROGRAMS
from autofix.config.proposal import ProposedCommands
from autofix.contracts.errors import AutofixError, Exit
from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Outcome
from autofix.contracts.tasks import AnswerStatus
from autofix.ecosystems import ECOSYSTEMS
from autofix.flows import gate_stage
from autofix.host import files
from autofix.jobs.spec import SETUP, JobSpec, SetupHelp
from autofix.jobs.stages import Ask, Block, Done, Redo, Stage, StageOutcome
from autofix.jobs.state import State
from autofix.proof.base_suite import base_run
from autofix.runtime import prompts
from autofix.runtime.context import StageContext

STAGE = "setup_agent_required"
_NEEDS_OTHER_COMMANDS = ("no_test_runner", "setup_failed", "baseline_broken")
_CI_FILES = (".github/workflows/", ".gitlab-ci.yml", ".circleci/", ".travis.yml", "azure-pipelines", "Jenkinsfile")


def plan(spec: JobSpec, state: State) -> list[Stage[StageContext]]:
    """Return the stages of `init --setup`, which only looks for commands."""
    return [Stage(STAGE, _find_commands, SETUP)]


def with_setup_task(spec: JobSpec, state: State, stages: Sequence[Stage[StageContext]]) -> list[Stage[StageContext]]:
    """Return a flow's stages, with the task in front of them once one of them has found that it is needed."""
    if not spec.setup or state.round > 1:
        return list(stages)
    if state.note(SETUP, SetupHelp):
        return [*plan(spec, state), *stages]
    return [replace(stage, run=partial(_run_or_ask_for_help, stage)) for stage in stages]


def _run_or_ask_for_help(planned: Stage[StageContext], stage: StageContext) -> StageOutcome:
    try:
        outcome = planned.run(stage)
    except AutofixError as error:
        outcome = Block(error.reason_code, error.message, error.exit_code)
    codes = [outcome.reason_code] if isinstance(outcome, Block) else []
    codes += [gate.reason_code or "" for gate in outcome.gates] if isinstance(outcome, Done) else []
    if set(codes).isdisjoint(_NEEDS_OTHER_COMMANDS) or isinstance(_try_baseline(stage), Done):
        return outcome
    stage.context.job.note(SETUP, SetupHelp())
    return Redo(stage.key_of(STAGE, SETUP), "")


def _find_commands(stage: StageContext) -> StageOutcome:
    # The user may have mended it since, with `retry --with` or `retry --config`.
    failure = _try_baseline(stage, None)
    if not isinstance(failure, Block) or failure.reason_code not in _NEEDS_OTHER_COMMANDS:
        return _finished(stage, failure)
    if not (answer := stage.step.answer):
        return _ask(stage, failure.message)
    file = stage.context.workspace(stage.view, SETUP).path / PROJECT_FILE
    if answer.status is not AnswerStatus.DONE or file.is_symlink() or not file.is_file():
        said = f"The agent proposed no commands. {answer.summary[:2000]}".strip()
        return replace(failure, message=f"{failure.message}\n{said}", gates=())
    try:
        content = files.read_limited(file, SIZE_LIMIT, "a configuration")
        outcome = _try_baseline(
            stage, ProposedCommands.parse(content, load_user_config(stage.context.home.config_file))
        )
    except AutofixError as error:
        outcome = Block(error.reason_code, error.message, error.exit_code)
    if not isinstance(outcome, Block):
        return _finished(stage, outcome)
    stage.context.job.note(SETUP, SetupHelp())
    if stage.step.failed_attempts + 1 < (attempts := gate_stage.attempts(stage, SETUP, SETUP)):
        return Redo(stage.key, outcome.message, attempts=attempts)
    message = f"{failure.message}\nThe commands that the agent proposed did not work either:\n{outcome.message}"
    return replace(failure, message=message, gates=())


def _try_baseline(stage: StageContext, proposal: ProposedCommands | None = None) -> StageOutcome:
    """Run the base's suite with the proposal, which stays the job's until another is tried."""
    if stage.key.slot == SETUP:
        stage.context.job.note(SETUP, SetupHelp(proposal=proposal))
    stage = replace(stage, view=stage.context.read_view())
    try:
        outcome = gate_stage.baseline(stage)
    except AutofixError as error:
        return Block(error.reason_code, error.message, error.exit_code)
    is_whole_suite = isinstance(outcome, Done) and stage.lab.scope is None
    if proposal and is_whole_suite and not base_run(stage.lab).having(Outcome.PASSED):
        return Block("baseline_broken", "No test passed with these commands.", Exit.ENVIRONMENT)
    return outcome


def _finished(stage: StageContext, outcome: StageOutcome) -> StageOutcome:
    if isinstance(outcome, Done) and all(gate.status is GateStatus.PASSED for gate in outcome.gates):
        stage.context.outdate_workspaces()
    return outcome


def _ask(stage: StageContext, failure: str) -> Ask:
    """Make the task. It holds nothing of the report or the change, so that no command can be fitted to them."""
    base = stage.context.workspace(stage.view, SETUP).base
    instructions = prompts.render(
        SETUP,
        failure=failure,
        feedback=stage.step.feedback,
        ci_files=[path for path in base.entries if path.startswith(_CI_FILES)][:30],
        frameworks=list(ECOSYSTEMS),
        programs=sorted({*USUAL_PROGRAMS, *load_user_config(stage.context.home.config_file).allowed_programs}),
    )
    return Ask(SETUP, instructions, stage.step.feedback or None)
