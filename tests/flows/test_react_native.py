"""The official template with real npm, jest, ESLint, tsc and Metro. Gradle and the device are stand-ins."""

import pytest

from tests.support.mobile import HERE, QUICK, android, programs
from tests.support.mobile.jobs import LABEL_FIX, LABEL_TEST, developer, fix, gates_of, react_native_app

__all__ = ["android", "developer", "programs"]


@pytest.mark.slow
@pytest.mark.long
def test_a_component_bug_is_fixed(android, developer, tmp_path):
    device = android().plug_in()
    repo = react_native_app(tmp_path, QUICK | {"android/gradlew": (HERE / "gradlew").read_bytes()})
    user = developer(repo)
    answer = fix(user, LABEL_TEST, LABEL_FIX, options=["--platform", "android"])
    assert answer.get("verdict") == "tested", answer
    gates = gates_of(user.ask("status", "--job", answer["jobId"]))
    assert "one item is singular" in gates["red"]["message"]
    assert gates["checks"]["message"] == "Nothing new from eslint, tsc, android bundle"
    assert device.serial in gates["device"]["message"]
    assert repo.git("diff", "--name-only", "main", answer["branch"]).split() == [*LABEL_FIX, *LABEL_TEST]
