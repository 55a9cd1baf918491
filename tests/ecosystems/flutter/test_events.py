import json

import pytest

from autofix.contracts.runs import FailureKind, Outcome
from autofix.ecosystems.flutter.events import read_events
from autofix.ecosystems.flutter.failures import DartPackage, run_failure
from tests.support.mobile import recording

START = [
    {"type": "suite", "suite": {"id": 0, "path": "test/a_test.dart"}},
    {"type": "testStart", "test": {"id": 1, "name": "adds", "suiteID": 0, "groupIDs": [2]}},
]
PASS = {"type": "testDone", "testID": 1, "result": "success", "skipped": False, "hidden": False}
DONE = {"type": "done", "success": True}


def package(name="shop", top="/app/"):
    return DartPackage(name, ".", lambda path: path.removeprefix(top))


def read(*events, **options):
    return read_events("\n".join(map(json.dumps, events)), package(), **options)


def test_a_recorded_dart_run():
    report = read_events(recording("dart-mixed.jsonl"), package("darttest"))
    assert report.problem is None
    assert {
        result.function: result.failure.kind if result.failure else result.outcome for result in report.results
    } == {
        "Timeout test": FailureKind.TIMEOUT,
        "Skipped test": Outcome.SKIPPED,
        "Test 1 Passing test": Outcome.PASSED,
        "Test 1 Test 1.1 Failing test": FailureKind.ASSERTION,
        "Test 1 Test 1.1 Exception in target unit": FailureKind.EXCEPTION,
        "Test 2 Exception in test": FailureKind.EXCEPTION,
    }
    [failure] = [result.failure for result in report.results if result.function.endswith("Failing test")]
    assert (failure.message, failure.file, failure.line) == ("Expected: <2> Actual: <1>", "test/main_test.dart", 13)


def test_a_recorded_success_with_only_hidden_tests_has_no_result():
    assert read_events(recording("dart-hidden-only.jsonl"), package()).results == ()


def test_a_recorded_widget_tests_failed_expect_is_an_assertion():
    report = read_events(recording("flutter-widget-failure.jsonl"), package("provider", "/__w/provider/provider/"))
    [result] = report.having(Outcome.FAILED)
    assert (result.file, result.failure.line) == ("test/value_listenable_provider_test.dart", 112)
    assert result.failure.kind is FailureKind.ASSERTION
    assert result.failure.message == "Expected: <2> Actual: <1> Unexpected number of calls"
    assert report.problem  # the recording has no `done`


def test_an_error_after_the_end_of_a_test_fails_it():
    late = {"type": "error", "testID": 1, "error": "Bad state", "stackTrace": "package:shop/a.dart 3:1  f"}
    [result] = read(*START, PASS, late, DONE).results
    assert result.failure.kind is FailureKind.EXCEPTION


def test_what_is_no_event_is_passed_over():
    report = read([{"event": "test.startedProcess"}], "Resolving dependencies", *START, 7, PASS, DONE)
    assert ([result.outcome for result in report.results], report.problem) == ([Outcome.PASSED], None)


@pytest.mark.parametrize(("timed_out", "kind"), [(False, FailureKind.CRASH), (True, FailureKind.TIMEOUT)])
def test_a_run_that_is_cut_short_names_the_test(timed_out, kind):
    report = read(*START, {"type": "done", "success": None}, timed_out=timed_out)
    assert report.problem
    assert [result.failure.kind for result in report.results] == [kind]


def test_a_failed_set_up_all_is_no_reproduction():
    fixture = {"type": "testStart", "test": {"id": 1, "name": "cart (setUpAll)", "suiteID": 0, "groupIDs": [2]}}
    [result] = read(START[0], fixture, {"type": "error", "testID": 1, "error": "no", "isFailure": True}, DONE).results
    assert result.failure.kind is FailureKind.FIXTURE


def test_an_overflow_in_the_apps_widget_is_the_projects_exception():
    text = (
        "══╡ EXCEPTION CAUGHT BY RENDERING LIBRARY ╞══\nThe following assertion was thrown during layout:\n"
        "A RenderFlex overflowed by 12 pixels on the right.\n\n"
        "The relevant error-causing widget was:\n  Row Row:file:///app/lib/cart.dart:20:12\n"
    )
    failure = run_failure(text, "test/a_test.dart", package())
    assert failure.kind is FailureKind.EXCEPTION
    assert failure.message.endswith("overflowed by 12 pixels on the right.")
