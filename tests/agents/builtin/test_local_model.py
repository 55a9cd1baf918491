"""Opt-in: a real model does the whole job. docs/benchmarks.md says how to serve one."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

# Read on import, since a test's own environment is emptied.
MODEL = os.environ.get("AUTOFIX_TEST_MODEL", "smollm2")
BASE_URL = os.environ.get("AUTOFIX_TEST_BASE_URL", "http://127.0.0.1:11434/v1")
BENCHMARK = Path(__file__).parents[3] / "benchmarks/local_model/run.py"


@pytest.mark.model
def test_a_real_model_gets_a_fix_proven(tmp_path):
    command = [sys.executable, BENCHMARK, "--model", MODEL, "--base-url", BASE_URL, "--keep", tmp_path]
    lines = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    print(lines)
    results = [json.loads(line) for line in lines.splitlines()]
    assert len(results) == 5
    assert any(result["outcome"] in ("proven", "tested") and result["passesCheck"] for result in results)
