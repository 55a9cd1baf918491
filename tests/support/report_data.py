"""Dossiers made by hand, for what only shows or stores one."""

from datetime import UTC, datetime, timedelta

from autofix.contracts.devices import Device, DeviceRun
from autofix.contracts.gates import Evidence, GateResult, Isolation, LineCoverage, Mutant, Verdict
from autofix.contracts.reports import BugReport
from autofix.contracts.runs import Command, Execution, Failure, Finding, TestResult
from autofix.contracts.tasks import Usage
from autofix.report.data import ReportData
from autofix.report.history import Milestone

BASE, TREE, COMMIT, TESTS_ONLY = (letter * 40 for letter in "abcd")
START = datetime(2026, 1, 5, 9, 30, tzinfo=UTC)
PATCH = """\
diff --git a/check_stats.py b/check_stats.py
new file mode 100644
index 0000000..3333333
--- /dev/null
+++ b/check_stats.py
@@ -0,0 +1,2 @@
+def test_empty():
+    assert mean([]) == 0
diff --git a/stats.py b/stats.py
index 1111111..2222222 100644
--- a/stats.py
+++ b/stats.py
@@ -1,2 +1,4 @@
 def mean(numbers):
-    return sum(numbers) / len(numbers)
+    return sum(numbers) / max(len(numbers), 1)
+def unused():
+    return None
"""
MUTANT = Mutant(kind="edit", file="stats.py", line=2, before="1", after="2", survived=True)
COVERAGE = LineCoverage(file="stats.py", exercised=(2, 3), missed=(4,))


def result(outcome="passed", name="test_empty", detail="ZeroDivisionError"):
    failure = Failure(kind="assertion", message=detail, detail=detail) if outcome == "failed" else None
    function = name.partition("[")[0]
    return TestResult(
        id=f"check_stats.py::{name}", file="check_stats.py", function=function, outcome=outcome, failure=failure
    )


def run(*argv):
    command = Command(argv=argv or ("pytest",), exit_code=0, seconds=0.5)
    return Execution(tree=TREE, commands=(command,), log="logs/0.log", log_sha256="0" * 64)


def gate(name, status="passed", message="As it should be", reason_code=None, **evidence):
    tree = TESTS_ONLY if name == "red" else TREE
    return GateResult(
        name=name, status=status, reason_code=reason_code, message=message, tree=tree, evidence=Evidence(**evidence)
    )


def device_run(tree, screenshot, name="Pixel 8"):
    device = Device(platform="android", kind="physical", id="SERIAL123", name=name)
    return DeviceRun(tree=tree, device=device, build=run(), stayed_up=True, screenshot=screenshot)


def report_data(*other_gates, **fields):
    usual = [
        *map(gate, ("policy", "secrets", "baseline")),
        gate("red", tests=[result("failed")], runs=[run()]),
        gate("green", tests=[result()]),
        *map(gate, ("suite", "checks")),
        gate(
            "strength", coverage=[COVERAGE], mutants=[MUTANT], notes=[Finding(code="not_checked", message="No issue")]
        ),
    ]
    gates = tuple({each.name: each for each in (*usual, *other_gates)}.values())
    end = START + timedelta(seconds=42)
    facts = {
        "job_id": "260105-093000-00abcd",
        "title": "mean() of no numbers crashes",
        "report": BugReport(text="mean([]) should be 0"),
        "verdict": Verdict.of(gates),
        "base": BASE,
        "tree": TREE,
        "commit": COMMIT,
        "branch": "autofix/mean",
        "gates": gates,
        "suite": (result(), result(name="test_mean")),
        "suite_scope": "full",
        "green_output": "1 passed",
        "accepted": (),
        "isolation": Isolation(sandbox="bubblewrap", files=True, network=True, host_sockets=True, child_cleanup=True),
        "project": {"framework": "python"},
        "tools": {"python": "3.12.1"},
        "extra_requirements": (),
        "agent": "command agent",
        "summary": "Let mean() take an empty list",
        "remarks": (),
        "milestones": (Milestone(began_at=START, ended_at=end, label="red, green", status="passed"),),
        "usage": Usage(input_tokens=1200, cost_usd=0.25),
        "patch": PATCH,
        "started_at": START,
        "judged_at": end,
    }
    return ReportData(**facts | fields)
