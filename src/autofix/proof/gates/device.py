"""Check that the app built from this tree installs, starts and stays up."""

import re
from collections.abc import Iterator
from dataclasses import replace

from autofix.contracts.devices import DeviceRun
from autofix.contracts.gates import GateStatus
from autofix.contracts.runs import Finding, Outcome, TestRef
from autofix.host.text import some
from autofix.lab.device_runner import DeviceRunner, LaunchProgress, unusable
from autofix.mobile.app_project import is_app, runs_on_device
from autofix.mobile.crashes import LATER_FLUTTER_ERROR
from autofix.proof.base_suite import gist
from autofix.proof.case import Case, Judgement, evidence

_SYMPTOMS = {
    LaunchProgress.UNBUILT: "does not build",
    LaunchProgress.BUILT: "does not install",
    LaunchProgress.INSTALLED: "does not start",
    LaunchProgress.STARTED: "does not stay up",
    LaunchProgress.STAYED_UP: "reports a new error",
}


def judge(case: Case) -> Judgement:
    if not is_app(case.lab.project):
        return Judgement(GateStatus.SKIPPED, "not_an_app", "The project is not a mobile app")
    if case.lab.settings.no_device:
        message = "Please review: the app was not tried on a device. Start it on one yourself."
        return Judgement(GateStatus.REVIEW, "no_device", message)
    runner = DeviceRunner(case.lab, case.lab.pool, case.lab.runs)
    starts = [runner.start(case.tree)]
    judgement = _compared(case, runner, starts) if starts[0].problems else _passed(case, starts[0])
    if judgement.status is GateStatus.PASSED:
        judgement = _failing_test(case, runner) or judgement
    shown = {
        "device_runs": (*runner.recorded(dict.fromkeys((case.tests_only, case.tree))), *starts),
        "runs": tuple(dict.fromkeys(run.build for run in starts)),
        "not_checked": tuple(_tests_not_run(case)),
    }
    return replace(judgement, evidence=judgement.evidence.model_copy(update=shown))


def _tests_not_run(case: Case) -> Iterator[str]:
    on_device = [path for path in case.lab.tree(case.tree).entries if runs_on_device(case.lab.project, path)]
    if untouched := sorted(set(on_device) - set(case.device_tests)):
        yield f"Device tests that the change leaves alone were not run: {some(untouched, 10)}"


def _compared(case: Case, runner: DeviceRunner, starts: list[DeviceRun]) -> Judgement:
    """Blame the change only for a problem that happens twice and not on the base. Add the new runs to `starts`."""
    first, base = starts[0], runner.start(case.lab.base.id)
    starts.append(base)
    progress, base_progress = LaunchProgress.of(first), LaunchProgress.of(base)
    if base_progress <= progress < LaunchProgress.STARTED:
        fault = unusable(base)
        return Judgement(GateStatus.ERROR, fault.reason_code, fault.message, evidence(findings=first.problems))
    if base_progress <= progress and base_progress < LaunchProgress.STAYED_UP:
        return _review("fails_on_base_too", first, f"The base's app {_SYMPTOMS[base_progress]}, so this may be old")
    if not (new := _new_problems(first, base)):
        return _passed(case, first)
    starts.append(second := runner.start(case.tree, repeat=1))
    if LaunchProgress.of(second) == progress and _new_problems(second, base):
        message = f"In two tries, {_symptom(first)}, unlike the base's app.\n{new[0].message}"
        return Judgement(GateStatus.FAILED, new[0].code, message, evidence(findings=new))
    if progress < LaunchProgress.INSTALLED and not second.problems:  # a download or a cable, and not the app
        return _passed(case, second)
    return _review("not_repeatable", first, "A second try gave another result")


def _new_problems(run: DeviceRun, base: DeviceRun) -> list[Finding]:
    def key(problem: Finding) -> tuple[str, str]:
        return problem.code, re.sub(r"(?:0x|#|@)[0-9a-f]+|\d+", "#", problem.message)

    known = set(map(key, base.problems)) if LaunchProgress.of(run) >= LaunchProgress.of(base) else set()
    # Once the base's first error is mended, its second is logged in full.
    later = [text.removeprefix(LATER_FLUTTER_ERROR) for _, text in known if text.startswith(LATER_FLUTTER_ERROR)]
    unknown = (problem for problem in run.problems if key(problem) not in known)
    return [problem for problem in unknown if not any(summary in key(problem)[1] for summary in later)]


def _failing_test(case: Case, runner: DeviceRunner) -> Judgement | None:
    """Run the change's device tests that have not yet passed on the fix, since the suite holds none of them."""
    runs = runner.recorded([case.tree])
    passed = {run.test for run in runs if all(result.outcome is not Outcome.FAILED for result in run.results)}
    refs = [TestRef(file=path) for path in case.device_tests if path not in passed]
    for repeat in range(2):
        failures = case.lab.test(case.tree, refs, repeat=repeat).having(Outcome.FAILED) if refs else []
        refs = [TestRef(file=failure.file) for failure in failures]
    if not failures:
        return None
    message = f"A test of the change failed twice on {runner.device}. {gist(failures[0])}"
    return Judgement(GateStatus.FAILED, "device_test_fails", message, evidence(tests=failures))


def _passed(case: Case, run: DeviceRun) -> Judgement:
    assert run.app
    message = f"{run.app.id} stayed up for {case.lab.settings.devices.watch_seconds:g} s on {run.device}"
    known = ", with errors that the base's app logs too" if run.problems else ""
    return Judgement(GateStatus.PASSED, None, message + known, evidence(notes=run.problems))


def _review(reason_code: str, run: DeviceRun, doubt: str) -> Judgement:
    message = f"Please review: {_symptom(run)}. {doubt}. Start it yourself.\n{run.problems[0].message}"
    return Judgement(GateStatus.REVIEW, reason_code, message, evidence(findings=run.problems))


def _symptom(run: DeviceRun) -> str:
    return f"the app {_SYMPTOMS[LaunchProgress.of(run)]} on {run.device}"
