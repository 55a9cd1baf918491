from pkgutil import resolve_name

import pytest

from autofix.jobs import events as ev
from autofix.jobs.flow import FLOWS, flow_named
from autofix.jobs.spec import AgentUsed


@pytest.mark.parametrize("name", FLOWS)
def test_every_function_that_a_flow_names_exists(name):
    flow = flow_named(name)

    assert all(callable(resolve_name(each)) for each in (flow.plan, flow.after_step, flow.before_feedback) if each)


@pytest.mark.parametrize(("kind", "is_attempt"), [("repair", True), ("challenge", False)])
def test_a_stored_step_tells_whether_it_took_in_an_attempt(kind, is_attempt):
    done = ev.StepDone(key=ev.Key(1, "stage"), output={"kind": kind, "tree": "abc", "summary": ""})

    assert bool(ev.StepDone.model_validate_json(done.model_dump_json()).attempt) is is_attempt


def test_another_output_is_no_attempt_even_with_a_tree():
    done = ev.StepDone(key=ev.Key(1, "stage"), output={"tree": "abc", "paths": []})

    assert (done.attempt, done.output) == (None, {"tree": "abc", "paths": []})


def test_agents_that_were_stored_as_one_text_are_read_apart():
    assert AgentUsed.model_validate({"description": "codex + aider"}).descriptions == ("codex", "aider")
