import re

import pytest

from autofix.mobile.crashes import read_crash_report, read_logcat, runtime_errors
from tests.support.mobile import recording
from tests.support.mobile.android import SYMPTOMS, log_of

APP = "com.example.shop"
CODES = {
    "java-crash": ("java_crash", "IllegalStateException: no cart"),
    "js-crash": ("js_exception", "TypeError: no cart"),
    "native-crash": ("native_crash", "SIGSEGV"),
    "anr": ("anr", "Input dispatching timed out"),
    "flutter-exception": ("flutter_exception", "Bad state: no cart"),
    "flutter-second-error": ("flutter_exception", "Bad state: no cart"),
    "flutter-grey-screen": ("flutter_exception", "Bad state: no cart"),
    "js-render-error": ("js_exception", "TypeError: no cart"),
    "older-js-render-error": ("js_exception", "TypeError: no cart"),
}


def as_threadtime(line):
    return re.sub(r" (\w)/(\w+)\( *(\d+)\):", r"  \3  \3 \1 \2 :", line)


@pytest.mark.parametrize("style", [str, as_threadtime])
@pytest.mark.parametrize("symptom", SYMPTOMS)
def test_each_kind_of_crash_is_found_without_knowing_the_pid(symptom, style):
    _, [problem] = read_logcat("\n".join(map(style, log_of(symptom, APP, 4001))), APP, [])
    code, words = CODES[symptom]
    assert problem.code == code
    assert words in problem.message


@pytest.mark.parametrize("other", [f"{APP}.dev", f"{APP}ping", f"my.{APP}"])
def test_another_apps_crashes_and_lines_are_left_out(other):
    logcat = "\n".join(line for symptom in SYMPTOMS for line in log_of(symptom, other, 999))
    assert read_logcat(logcat, APP, ["4001"]) == ([], [])


def test_a_crash_in_a_second_process_is_the_apps():
    _, [problem] = read_logcat("\n".join(log_of("java-crash", f"{APP}:sync", 4002)), APP, ["4001"])
    assert problem.code == "java_crash"


def test_an_error_that_the_app_only_logs_is_no_crash():
    assert list(runtime_errors(["Error: could not load the avatar", "Warning: Each child needs a key"])) == []
    assert list(runtime_errors(["[TypeError: no avatar]", "Bad state: none", "#0  load (package:a/a.dart)"])) == []


def test_a_render_error_is_not_pinned_on_a_logged_error_before_it():
    """Source: ExceptionsManager.js of React Native 0.89, which prints no `js engine`."""
    lines = ["[TypeError: no avatar]", "{ [TypeError: no cart]", "  componentStack: 'at Cart',"]
    assert [problem.message for problem in runtime_errors(lines)] == ["TypeError: no cart"]


def test_a_caught_flutter_exception_comes_with_its_cause():
    lines = ["══╡ EXCEPTION CAUGHT BY RENDERING LIBRARY ╞══", "The following assertion was thrown:", "It overflowed."]
    stack = [
        "",
        "When the exception was thrown, this was the stack:",
        "#0  Element.performRebuild (package:flutter/a.dart)",
    ]
    [problem] = runtime_errors(lines + stack)
    assert problem.message.endswith("RENDERING LIBRARY The following assertion was thrown: It overflowed.")


def test_a_recorded_anr():
    logcat = recording("logcat-anr.txt")
    _, [problem] = read_logcat(logcat, "br.com.quintoandar.inquilinos.forno", [])
    assert problem.code == "anr"
    assert "Indicates GPU hang" in problem.message
    assert read_logcat(logcat, "br.com.quintoandar.inquilinos", []) == ([], [])


def test_a_recorded_simulator_crash():
    report = recording("ios-sim-sigabrt.ips")
    assert read_crash_report(report, "com.example.testapp", "TEST-SIM-UUID-1234").message == "EXC_CRASH SIGABRT"
    assert read_crash_report(report, "com.example.other", "TEST-SIM-UUID-1234") is None
    assert read_crash_report(report, "com.example.testapp", "ANOTHER-SIMULATOR") is None
    assert read_crash_report(report[:600], "com.example.testapp", "TEST-SIM-UUID-1234") is None
