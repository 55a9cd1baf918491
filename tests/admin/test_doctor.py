def checks(user):
    done = user.run("doctor", "--json")
    return done.code, {check["name"]: check for check in done.json["checks"]}


def test_a_missing_agent_is_only_a_warning(user):
    code, found = checks(user)
    assert (code, found["sandbox"]["status"], found["agent"]["status"]) == (0, "ok", "warning")
    assert "--agent-command" in found["agent"]["message"]


def test_a_problem_comes_with_its_remedy(user):
    user.repo.commit({".autofix.yml": "version: 1\nversion: 1\n"})
    code, found = checks(user)
    assert (code, found["config"]["status"]) == (3, "problem")
    assert "line 2" in found["config"]["message"]
