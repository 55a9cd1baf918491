import base64
import json

from autofix.contracts.runs import Outcome
from autofix.ecosystems.flutter.integration import IntegrationTest

TEST = IntegrationTest("integration_test/cart_test.dart", "shop", ".", build=None)


def log_of(mark, failure):
    report = base64.b64encode(json.dumps([{"name": "adds", "failure": failure}]).encode()).decode()
    return [f"I/flutter ( 4001): {mark} 1/2 {report[:20]}", f"I/flutter ( 4001): {mark} 2/2 {report[20:]}"]


def test_results_count_only_when_whole_and_under_this_builds_mark():
    made_up, real = log_of("autofix-0000", None), log_of("autofix-5ee1", "Bad state")
    assert TEST.results([*made_up, real[0]], "autofix-5ee1") is None
    assert [result.outcome for result in TEST.results([*real, *made_up], "autofix-5ee1")] == [Outcome.FAILED]
