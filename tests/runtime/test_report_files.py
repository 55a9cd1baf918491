"""What the reports say of jobs that did not pass. Git, pytest and the sandbox are real; the agent is scripted."""

import json
from pathlib import Path

import pytest

from autofix.jobs.catalog import all_jobs
from tests.autopilot.feature import GOAL, ODD_ONLY, RIGHT, acceptance, code, design, review
from tests.support.clients.project import PROJECT
from tests.support.jobs import BREAKS_OLD_TEST, FIXED, ISSUE, NEW_TEST, OLD_TEST, REPAIR
from tests.support.repos import Repo
from tests.support.tools import need

BAD_REPAIR = {"files": {"stats.py": BREAKS_OLD_TEST}}
QUESTION = {"status": "needs_info", "summary": "Zero or None?"}
AFTER_RED = "green, suite, checks, integrity, strength, latest_base: not reached."


class Said:
    """All that is said of the only job."""

    def __init__(self, user, home, terminal=""):
        folder = next(all_jobs(home)).folder
        self.status = user.ask("status", "--job", folder.name)
        self.proof = json.loads((folder / "proof.json").read_text())["predicate"]
        self.gates = {gate["name"]: gate for gate in self.proof["gates"]}
        self.markdown = (folder / "report.md").read_text().replace("\\", "")
        self.page = (folder / "report.html").read_text()
        self._texts = [
            self.markdown,
            self.page,
            user.run("status", "--job", folder.name).out,
            *filter(None, [terminal]),
        ]

    def everywhere(self, words):
        return all(words in text for text in self._texts)

    def anywhere(self, words):
        return any(words in text for text in self._texts)


def fix(user, home, *options, **turns):
    return Said(user, home, user.run("fix", ISSUE, *user.agent(**turns), *options).out)


def test_a_repair_that_breaks_the_suite_is_shown_with_its_own_gates(user, home):
    said = fix(user, home, "--attempts", "1", repair=[BAD_REPAIR])

    assert (said.status["verdict"], said.proof["verdict"]) == ("rejected", "rejected")
    own = [said.gates[name] for name in ("policy", "secrets", "green", "suite")]
    assert [gate["status"] for gate in own] == ["passed", "passed", "passed", "failed"]
    assert {gate["tree"] for gate in own} == {said.proof["tree"]}
    assert "+    return sum(numbers) / (len(numbers) + 1)" in said.markdown
    assert "With the fix <small>passed twice" in said.page
    assert said.everywhere("latest_base: not reached.")
    assert said.gates["latest_base"]["reasonCode"] == "not_reached"
    assert not said.anywhere("What lies behind")  # the test that it broke was checked


@pytest.mark.slow
def test_an_earlier_attempt_lends_no_gate_to_one_that_policy_refuses(user, home):
    refused = {"files": {"stats.py": FIXED, ".github/workflows/ci.yml": "on: push\n"}}
    said = fix(user, home, "--attempts", "2", repair=[BAD_REPAIR, refused])

    ran = {gate["name"]: gate["status"] for gate in said.status["gates"]}
    assert ran == {"policy": "failed", "secrets": "passed", "baseline": "passed", "red": "passed"}
    assert said.gates["secrets"]["tree"] == said.proof["tree"]
    assert "+on: push" in said.markdown
    assert said.everywhere(AFTER_RED)


@pytest.mark.slow
def test_a_test_that_never_fails_leaves_the_later_gates_named(user, home):
    said = fix(user, home, "--attempts", "1", reproduce=[{"files": {"tests/test_empty.py": OLD_TEST}}])

    assert (said.proof["verdict"], said.gates["red"]["status"]) == ("rejected", "failed")
    assert said.everywhere(AFTER_RED)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("repairs", "headline", "words"),
    [
        ([QUESTION], "Waiting for a person", "Zero or None?"),
        ([BAD_REPAIR, QUESTION], "Waiting for a person", "Zero or None?"),
        ([{"status": "gave_up", "summary": "It is beyond me"}], "No fix", "It is beyond me"),
        ([BAD_REPAIR, {"python": "sys.exit('The quota is spent')"}], "Inconclusive", "The quota is spent"),
    ],
    ids=["question", "question after a failure", "gave up", "agent fails after a failure"],
)
def test_a_job_that_no_gate_stopped_says_what_did(user, home, repairs, headline, words):
    said = fix(user, home, repair=repairs)

    assert (said.status["verdict"], said.proof["verdict"]) == (None, "inconclusive")
    assert said.markdown.startswith(f"# {headline}:")
    assert said.everywhere(words)
    assert not said.anywhere("A check could not run on this machine")


@pytest.mark.slow
def test_a_job_that_runs_out_of_time_says_so(user, home, tmp_path):
    said = fix(user, home, "--timeout", "1", repair=[{**REPAIR, "until": str(tmp_path / "never")}])

    assert said.everywhere("The job ran out of time")
    assert said.everywhere("latest_base: not reached.")


@pytest.mark.slow
def test_a_base_whose_tests_cannot_run_is_no_fault_of_a_change(user, home):
    user.repo.commit({"tests/test_stats.py": "import no_such_module\n"})
    said = fix(user, home, setup=[{"status": "gave_up"}])

    assert (said.status["blockReason"], said.markdown.partition(":")[0]) == ("baseline_broken", "# Inconclusive")
    assert said.everywhere("own tests do not run")
    assert said.everywhere(AFTER_RED)


def test_a_cancelled_job_leaves_a_report_that_says_so(user, home):
    job = user.ask("start", ISSUE)["jobId"]
    user.run("cancel", "--job", job, "--reason", "Filed twice")
    said = Said(user, home)

    assert said.markdown.startswith("# Cancelled:")
    assert said.everywhere("Filed twice")
    assert {gate["reasonCode"] for gate in said.gates.values()} == {"not_reached"}


def test_a_proof_is_not_rejected_in_a_clone_that_lacks_its_change(user):
    proof = Path(__file__).parents[1] / "report" / "proof-v1.json"

    for options in ((), ("--head", "main")):
        done = user.run("replay", proof, *options, "--json")
        assert (done.code, done.json["error"]["reasonCode"]) == (2, "change_missing")


@pytest.mark.slow
def test_the_proof_of_a_stopped_job_claims_nothing_of_gates_that_it_did_not_reach(user, home):
    files = {"stats.py": FIXED, ".husky/pre-push": "true\n"}
    said = fix(user, home, "--attempts", "1", repair=[{"files": files}])
    user.repo.git("switch", "--create", "fix")
    user.repo.commit(files | {"tests/test_empty.py": NEW_TEST})

    replayed = user.ask("replay", home.jobs / said.status["jobId"] / "proof.json")

    assert not [each for each in replayed["gates"][-1]["evidence"]["findings"] if "as skipped" in each["message"]]
    assert (replayed["verdict"], replayed["tree"]) == ("rejected", said.proof["tree"])


@pytest.mark.slow
def test_autopilot_is_not_inconclusive_while_it_waits_for_a_person(user, home, tmp_path):
    need("node")
    repo = Repo(tmp_path / "project", PROJECT)
    reviews = dict.fromkeys(("design_review", "conformance_review", "quality_review"), (review(),))
    turns = {"design": [design()], "acceptance": [acceptance()], "implement": [code(ODD_ONLY)], **reviews}
    agent = user.agent(**turns, auto_fix=[code(RIGHT)])[1:]

    asked = user.ask("autopilot", GOAL, "--source-path", repo.path, *agent)
    said = Said(user, home)
    assert said.markdown.startswith("# Waiting for a person:")
    assert said.everywhere("scenarios, opinions, latest_base: not reached.")

    user.run("approve", "--job", asked["jobId"], "--fingerprint", asked["fingerprint"])
    user.run("resume", "--job", asked["jobId"])
    said = Said(user, home)
    assert (said.status["verdict"], said.proof["verdict"], said.status["branch"]) == ("tested", "tested", None)
    assert "it waits for a person at review-accept" in said.markdown
