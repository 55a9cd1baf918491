import json
import shlex
from pathlib import Path

import pytest

from tests.support.jobs import BREAKS_OLD_TEST, FIXED, ISSUE, REPAIR, REPRODUCE


@pytest.fixture
def preset(user, home, tmp_path):
    presets = {}

    def define(name, turns, **settings):
        (tmp_path / f"{name}.json").write_text(json.dumps(turns))
        command = [*shlex.split(user.agent()[-1])[:-1], str(tmp_path / f"{name}.json")]
        presets[name] = {"command": command, "challenge": False, **settings}
        home.config_file.parent.mkdir(parents=True, exist_ok=True)
        home.config_file.write_text(json.dumps({"presets": presets}))
        return lambda: [json.loads(line) for line in (tmp_path / f"{name}.tasks").read_text().splitlines()]

    return define


@pytest.mark.slow
def test_the_best_proof_wins_and_then_the_smaller_diff(user, preset):
    wordy = {"files": {"stats.py": f'"""Statistics."""\n\n\n{FIXED}'}}
    preset("wordy", {"reproduce": [REPRODUCE], "repair": [wordy]})
    broken = preset("broken", {"repair": [{"files": {"stats.py": BREAKS_OLD_TEST}}]}, limits={"attempts": 1})
    terse = preset("terse", {"repair": [REPAIR]}, instructions=["Be brief."])

    action = user.ask("fix", ISSUE, "--agent", "wordy,broken,terse")

    assert action["verdict"] == "tested"
    assert user.repo.git("show", f"{action['branch']}:stats.py") == FIXED.strip()
    assert "candidate-3 won: 2 of 3" in Path(action["reportPath"]).read_text()
    assert len(broken()) == 1
    assert broken()[0]["worktreePath"] != terse()[0]["worktreePath"]
    assert ("Be brief." in terse()[0]["stdin"], "Be brief." in broken()[0]["stdin"]) == (True, False)


def test_a_cheap_preset_works_until_it_fails(user, preset):
    cheap = preset("cheap", {"reproduce": [REPRODUCE], "repair": [{"status": "gave_up", "summary": "Too hard."}]})
    fixer = preset("fixer", {"repair": [REPAIR]})
    preset("strong", {}, roles={"repair": "fixer"})

    action = user.ask("fix", ISSUE, "--agent", "strong", "--escalate")

    assert action["verdict"] == "tested"
    assert [task["kind"] for task in cheap()] == ["reproduce", "repair"]
    assert "Too hard." in fixer()[0]["feedback"]
