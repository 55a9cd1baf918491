"""Check that each scenario of autopilot's design, run in a check copy, exits and prints as it should."""

from autofix.checkout import SandboxedCheckout
from autofix.config.scenario import Scenario
from autofix.contracts.gates import GateStatus
from autofix.contracts.model import Model
from autofix.contracts.runs import Execution, Finding
from autofix.host.redact import redact
from autofix.host.text import counted, plain, shorten, some
from autofix.proof.case import Case, Judgement, evidence

MOST_OUTPUT = 1500


class ScenarioRun(Model):
    fault: str | None
    output: str
    execution: Execution


def judge(case: Case) -> Judgement:
    if not case.scenarios:
        return Judgement(GateStatus.SKIPPED, "no_scenarios", "There is no scenario to run")
    runs = [(scenario.name, _run_scenario(case, scenario)) for scenario in case.scenarios]
    messages = (f"{name}: {run.fault}. It printed:\n{run.output or '(nothing)'}" for name, run in runs if run.fault)
    faults = [Finding(code="scenario_failed", message=message) for message in messages]
    notes = (Finding(code="printed", message=f"{name}: {run.output}") for name, run in runs if not run.fault)
    shown = evidence(findings=faults, notes=notes, runs=(run.execution for _, run in runs))
    if faults:
        message = f"{counted(len(faults), 'scenario')} failed. {faults[0]}"
        return Judgement(GateStatus.FAILED, "scenario_failed", message, shown)
    message = f"{counted(len(runs), 'scenario')} ran as designed: {some(name for name, _ in runs)}"
    return Judgement(GateStatus.PASSED, None, message, shown)


def _run_scenario(case: Case, scenario: Scenario) -> ScenarioRun:
    def watch(checkout: SandboxedCheckout) -> tuple[str | None, str]:
        done = checkout.run(scenario.run, timeout=case.lab.settings.limits.test_seconds)
        output, fault = plain(done.output), None
        if done.timed_out:
            fault = f"it was stopped after {done.seconds:.0f} s"
        elif done.exit_code != scenario.exit_code:
            fault = f"it exited with {done.exit_code}, not {scenario.exit_code}"
        elif missing := [text for text in scenario.prints if text not in output]:
            fault = f"it did not print {missing[0]!r}"
        return fault, shorten(redact(checkout.portable(output)).strip(), MOST_OUTPUT)

    def run() -> ScenarioRun:
        (fault, output), execution = case.lab.execute(case.tree, watch)
        return ScenarioRun(fault=fault, output=output, execution=execution)

    return case.lab.runs.get_or_run(ScenarioRun, ("scenario", case.tree, scenario.model_dump_json()), run)
