import pkgutil
import subprocess
import sys

import pytest

from autofix.contracts.gates import GateResult, GateStatus
from autofix.contracts.progress import Progress
from autofix.proof import gates
from autofix.proof.gate_table import GATES, VERIFY_GATES, Phase, gates_in
from autofix.proof.judging import run_gates
from autofix.proof.results import missing_gates


def results(tree="new", **statuses):
    return [
        GateResult(name=name, status=statuses.get(name, GateStatus.PASSED), reason_code=None, message="", tree=tree)
        for name in VERIFY_GATES
    ]


def test_every_gate_module_is_in_the_table():
    modules = {module.name for module in pkgutil.iter_modules(gates.__path__)}
    assert modules == set(GATES) - {"replay", "hidden"}


def test_a_gate_needs_only_earlier_gates_so_none_waits_for_ever():
    order = list(GATES)
    assert all(need in order[: order.index(name)] for name, gate in GATES.items() for need in gate.needs)


def test_fix_runs_every_gate_that_verify_runs():
    in_phases = gates_in(*set(Phase) - {Phase.OWN_STAGE})
    assert {*in_phases, "baseline", "challenge", "device", "latest_base"} == set(VERIFY_GATES)


def test_an_unknown_gate_is_an_error():
    with pytest.raises(ValueError, match="Unknown gate: polcy"):
        run_gates(None, ["polcy"], Progress())


def test_a_required_gate_must_have_judged_the_delivered_tree():
    assert missing_gates(results(checks=GateStatus.SKIPPED), "new") == []
    assert missing_gates(results(suite=GateStatus.SKIPPED), "new") == ["suite"]
    assert missing_gates(results()[1:], "new") == ["policy"]
    assert missing_gates(results("old"), "new") == ["policy", "secrets", "green", "suite", "checks"]


def test_reading_the_table_imports_nothing_else_of_autofix():
    code = "import sys, autofix.proof.gate_table; print(*sorted(m for m in sys.modules if m.startswith('autofix.')))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert loaded.split() == ["autofix.proof", "autofix.proof.gate_table"]
