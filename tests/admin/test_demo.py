import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.corpus.run import cases, run_case

ROOT = Path(__file__).parents[2]


@pytest.mark.slow
def test_the_demo_passes_when_installed_elsewhere(tmp_path):
    def uv(*arguments):
        subprocess.run(["uv", "--quiet", *arguments], cwd=tmp_path, check=True)

    uv("build", "--wheel", "--out-dir", "dist", ROOT)
    [package] = (tmp_path / "dist").glob("*.whl")
    uv("venv", "--python", sys.executable, "env")
    uv("pip", "install", "--python", "env", package)

    done = subprocess.run([tmp_path / "env/bin/autofix", "demo"], cwd=tmp_path, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert "scripted stand-in" in done.stderr
    assert "Caught and mended" in done.stdout
    assert "PROVEN" in done.stdout


@pytest.mark.slow
@pytest.mark.long
def test_a_real_bug_passes_and_only_with_its_fix(tmp_path):
    name = "pathspec-match-file-none"
    assert run_case(cases()[name], tmp_path).verdict == "tested"
    assert run_case(cases()[name], tmp_path, withhold=True).verdict == "rejected"
