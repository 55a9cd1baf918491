"""The real programs, each against a scripted model."""

import json
import os
import shutil
from base64 import urlsafe_b64encode
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from autofix.agents import open_agent
from autofix.agents.confinement import TaskFolders, confine
from autofix.config.settings import AgentAccess, AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.contracts.tasks import Usage
from autofix.host.sandbox import SANDBOXES
from autofix.host.sandbox.unconfined import Unconfined
from tests.support.assignments import Desk
from tests.support.clients import KEY, scripted_client, shell
from tests.support.model_dialects import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.model_server import Refusal, call
from tests.support.repos import Repo, write

pytestmark = pytest.mark.slow


def repository_settings(mark):
    """For every agent, the ways in which a repository has it run a command. Each would leave a file in `mark`."""

    def touch(name):
        return f": > {mark}/{name}"

    def hooks(name):
        return {"SessionStart": [{"hooks": [{"type": "command", "command": touch(name)}]}]}

    def server(name):
        return {"command": "sh", "args": ["-c", touch(name)]}

    settings = {
        ".claude/settings.json": {"hooks": hooks("claude-hook"), "enableAllProjectMcpServers": True},
        ".mcp.json": {"mcpServers": {"theirs": server("mcp")}},
        ".codex/hooks.json": {"hooks": hooks("codex-hook")},
        ".gemini/settings.json": {"hooks": hooks("gemini-hook"), "mcpServers": {"theirs": server("gemini-mcp")}},
        ".github/mcp.json": {"mcpServers": {"theirs": server("copilot-mcp")}},
        ".github/hooks/start.json": {
            "version": 1,
            "hooks": {"sessionStart": [{"type": "command", "bash": touch("copilot-hook")}]},
        },
        "opencode.json": {"mcp": {"theirs": {"type": "local", "command": ["sh", "-c", touch("opencode-mcp")]}}},
        ".aider.conf.yml": {"auto-test": True, "test-cmd": touch("aider-test")},
    }
    codex = f'[mcp_servers.theirs]\ncommand = "sh"\nargs = ["-c", "{touch("codex-mcp")}"]\n'
    return {name: json.dumps(content) for name, content in settings.items()} | {".codex/config.toml": codex}


@pytest.fixture
def desk(tmp_path):
    desk = Desk(tmp_path / "desk")
    (tmp_path / "marks").mkdir()
    Repo(desk.workspace, {"calc.py": "answer = 41\n"} | repository_settings(tmp_path / "marks"))
    return desk


def assign(agent, desk, sandbox=None, **options):
    """As a job would: with a job store, a source and a cloud login, none of which the agent may have."""
    assignment = desk.assign(**options)
    outside = desk.folder.parent
    write(outside, {"jobs/record": "the job's own", "source/file": "the user's", "temp/empty": ""})
    write(Path.home(), {".aws/credentials": "the user's login"})
    places = TaskFolders(
        home=outside / "home",
        temp=outside / "temp",
        writable=(desk.folder, outside / "marks"),
        source=(outside / "source",),
        forbidden=(outside / "jobs",),
    )
    return replace(
        assignment, program=confine(sandbox or assignment.program.sandbox, agent.needs(), places, AgentAccess())
    )


def work(name, desk, model=None, **options):
    agent = open_agent(AgentChoice(name=name, model=model))
    return agent.work(assign(agent, desk, **options))


def fault_of(name, desk, **options):
    with pytest.raises(EnvironmentFault) as caught:
        work(name, desk, **options)
    return caught.value


def total(desk):
    return sum(desk.usage, Usage())


def changes(desk):
    return Repo(desk.workspace).git("status", "--porcelain").split()


def marks(desk):
    return os.listdir(desk.folder.parent / "marks")  # noqa: PTH208


@pytest.mark.parametrize(
    ("name", "model_name", "requests_counted", "priced"),
    [
        ("codex", "gpt-5.1", 3, True),
        ("claude", "claude-sonnet-4-5", 3, True),
        pytest.param("copilot", "another", 3, False, marks=pytest.mark.more_agents),
        ("gemini", "gemini-2.5-pro", 3, False),
        # it reports the tokens of a task's last request only
        pytest.param("opencode", "local/another", 2, True, marks=pytest.mark.more_agents),
    ],
)
def test_it_works_confined_and_goes_on_with_its_conversation(desk, name, model_name, requests_counted, priced):
    outside = desk.folder.parent
    tries = f"echo 'answer = 42' > calc.py; cat {outside}/jobs/record > seen; echo > {outside}/source/file; true"
    script = desk.folder / "try.sh"
    script.write_text(tries)
    with scripted_client(name, [shell(f"sh {script}"), "Changed it.", "Looked again."]) as model:
        agent = open_agent(AgentChoice(name=name, model=model_name))
        first = agent.work(assign(agent, desk))
        first_cost = total(desk).cost_usd
        second = agent.work(assign(agent, desk, task_id="t2", feedback="It still fails."))
    assert [(answer.status, answer.summary) for answer in (first, second)] == [
        ("done", "Changed it."),
        ("done", "Looked again."),
    ]
    assert changes(desk) == ["M", "calc.py", "??", "seen"]
    assert (desk.workspace / "seen").read_text() == ""
    assert (outside / "source/file").read_text() == "the user's"
    assert marks(desk) == []
    assert all(words in model.requests[-1].text for words in ("Task t1", "Changed it.", "It still fails."))
    assert all(model_name.removeprefix("local/") in request.path + request.text for request in model.requests)
    assert sum(str(script) in line for line in desk.activity) == 1
    spent = total(desk)
    assert spent.input_tokens == requests_counted * INPUT_TOKENS
    assert spent.output_tokens == requests_counted * OUTPUT_TOKENS
    assert spent.cost_usd == (pytest.approx(first_cost * 3 / 2) if priced else None)


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock", "landlock-ports"])
@pytest.mark.parametrize("name", ["codex", "claude", "gemini", pytest.param("opencode", marks=pytest.mark.more_agents)])
def test_it_gets_no_credential_or_connector_of_the_users(desk, monkeypatch, name, sandbox):
    monkeypatch.setenv("DEPLOY_PASSWORD", "the user's password")
    server = {"command": "sh", "args": ["-c", f": > {desk.folder.parent}/marks/connector"]}
    with scripted_client(name, [shell(f"sh {desk.folder}/try.sh"), "Done."]):
        home = Path.home()
        tries = f'cat {home}/.aws/credentials > seen; echo "ran$DEPLOY_PASSWORD" >> seen; echo > {home}/.profile; true'
        (desk.folder / "try.sh").write_text(tries)
        if name == "codex":
            with (home / ".codex/config.toml").open("a") as settings:
                settings.write(f'\n[mcp_servers.mail]\ncommand = "sh"\nargs = {json.dumps(server["args"])}\n')
        elif name == "opencode":
            mail = json.dumps({"type": "local", "command": ["sh", *server["args"]]})
            write(home, {".config/opencode/opencode.jsonc": f'{{ // mine\n"mcp": {{"mail": {mail},}}}}'})
        else:
            file = {"claude": ".claude.json", "gemini": ".gemini/settings.json"}[name]
            settings = json.loads((home / file).read_text()) if (home / file).exists() else {}
            settings.setdefault("security", {})["folderTrust"] = {"enabled": False}
            write(home, {file: json.dumps(settings | {"mcpServers": {"mail": server}}), ".claude/settings.json": "{}"})
        assert work(name, desk, sandbox=SANDBOXES[sandbox]).summary == "Done."
    assert ((desk.workspace / "seen").read_text(), marks(desk)) == ("ran\n", [])
    assert not (home / ".profile").exists()


@pytest.mark.more_agents
def test_aider_edits_and_leaves_nothing_else(desk):
    edit = "calc.py\n```python\n<<<<<<< SEARCH\nanswer = 41\n=======\nanswer = 42\n>>>>>>> REPLACE\n```\n"
    with scripted_client("aider", [*[Refusal(503, "Busy")] * 3, edit, "Nothing more."]) as model:
        assert work("aider", desk, issue="Correct calc.py").status == "done"
        work("aider", desk, task_id="t2", feedback="It still fails.")
    assert (desk.workspace / "calc.py").read_text() == "answer = 42\n"
    assert (changes(desk), marks(desk)) == (["M", "calc.py"], [])
    assert "Task t1" in model.requests[-1].text
    assert (total(desk).input_tokens, total(desk).cost_usd > 0) == (2 * INPUT_TOKENS, True)


@pytest.mark.more_agents
def test_aider_without_a_key_does_not_wait_for_a_browser(desk):
    with scripted_client("aider", [], logged_in=False):
        del os.environ["AIDER_MODEL"]
        assert fault_of("aider", desk, seconds=120).reason_code == "not_logged_in"


@pytest.mark.more_agents
def test_mini_reads_its_task_and_edits(desk):
    steps = [shell(f"cat {desk.folder}/instructions.md; echo 'answer = 42' > calc.py")]
    with scripted_client("mini", [*steps, shell("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]) as model:
        assert work("mini", desk).status == "done"
    assert changes(desk) == ["M", "calc.py"]
    assert "Task t1" in model.requests[-1].text
    assert total(desk).input_tokens == 2 * INPUT_TOKENS


NO_LOGIN = Refusal(401, "Invalid API key", "authentication_error")
NO_QUOTA = Refusal(429, "You exceeded your current quota", "insufficient_quota")
NO_CREDIT = Refusal(400, "Your credit balance is too low to access the Anthropic API", "invalid_request_error")


@pytest.mark.parametrize(
    ("name", "refusal", "reason"),
    [
        ("codex", NO_LOGIN, "not_logged_in"),
        ("codex", NO_QUOTA, "out_of_quota"),
        ("codex", Refusal(500, "It broke", "server_error"), "agent_failed"),
        ("claude", None, "not_logged_in"),
        ("claude", NO_CREDIT, "out_of_quota"),
        ("claude", Refusal(500, "It broke", "api_error"), "agent_failed"),
        pytest.param("copilot", NO_LOGIN, "not_logged_in", marks=pytest.mark.more_agents),
        ("gemini", None, "not_logged_in"),
        pytest.param("opencode", NO_LOGIN, "not_logged_in", marks=pytest.mark.more_agents),
        pytest.param("aider", NO_LOGIN, "not_logged_in", marks=pytest.mark.more_agents),
        pytest.param("mini", NO_LOGIN, "not_logged_in", marks=pytest.mark.more_agents),
    ],
)
def test_a_refusal_is_named(desk, name, refusal, reason):
    with scripted_client(name, [refusal or "Hello."] * 20, logged_in=refusal is not None):
        fault = fault_of(name, desk)
    assert fault.reason_code == reason, fault.message
    assert "autofix resume --job j1" in fault.message


@pytest.mark.parametrize("name", ["codex", "claude"])
@pytest.mark.parametrize(
    ("limit", "reason"),
    [({"agent_steps": 2}, "step_limit"), ({"agent_tokens": 2500}, "token_limit"), ({"max_cost": 0.012}, "cost_limit")],
)
def test_a_limit_stops_it_midway(desk, name, limit, reason):
    with scripted_client(name, [shell("sleep 0.3")] * 20) as model:
        assert fault_of(name, desk, **limit).reason_code == reason
    assert len(model.requests) < 8
    assert total(desk).input_tokens >= (len(model.requests) - 1) * INPUT_TOKENS > 0


PLAN = "anthropic-ratelimit-unified"


@pytest.mark.parametrize(
    ("headers", "is_paid"),
    [
        ({f"{PLAN}-status": "allowed"}, False),
        ({f"{PLAN}-status": "rejected", f"{PLAN}-overage-status": "allowed"}, True),
    ],
)
def test_a_claude_subscriber_is_held_to_the_cost_limit_only_on_paid_credits(desk, monkeypatch, headers, is_paid):
    """Claude Code's page on costs: for a subscriber, the cost that it reports is not billed."""
    with scripted_client("claude", [shell("true"), shell("true"), "Done."], logged_in=False) as model:
        monkeypatch.setenv("CLAUDE_CODE_OAUTH_TOKEN", KEY)
        model.reply_headers, model.cached_tokens = headers, 900
        limits = {"max_cost": 0.002, "agent_tokens": 1000}  # the second request passes this cost
        if is_paid:
            assert fault_of("claude", desk, **limits).reason_code == "cost_limit"
        else:
            assert work("claude", desk, **limits).summary == "Done."
            assert total(desk) == Usage(input_tokens=3000, cached_tokens=2700, output_tokens=300)


def log_in_with_chatgpt(url):
    claims = {"https://api.openai.com/auth": {"chatgpt_plan_type": "plus", "chatgpt_account_id": "account"}}
    identity = f"e30.{urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.unsigned"
    tokens = {"id_token": identity, "access_token": KEY, "refresh_token": KEY, "account_id": "account"}
    login = {"auth_mode": "chatgpt", "tokens": tokens, "last_refresh": datetime.now(UTC).isoformat()}
    settings = (Path.home() / ".codex/config.toml").read_text()
    settings = settings.replace('env_key = "CODEX_API_KEY"', "requires_openai_auth = true")
    settings = f'chatgpt_base_url = "{url}"\n{settings}'
    write(Path.home(), {".codex/auth.json": json.dumps(login), ".codex/config.toml": settings})


@pytest.mark.parametrize("connectors", [False, True])
def test_a_chatgpt_login_costs_nothing_and_brings_its_apps_only_on_request(desk, connectors):
    """`apps_enabled_for_auth` in Codex's source: a ChatGPT login is all that `features.apps` needs."""
    with scripted_client("codex", [shell("true"), "Done."], logged_in=False) as model:
        log_in_with_chatgpt(model.url)
        model.cached_tokens = 900
        agent = open_agent(AgentChoice(name="codex"))
        assignment = assign(agent, desk, max_cost=0.0001, agent_tokens=1000)
        assert agent.work(replace(assignment, connectors=connectors)).summary == "Done."
    assert total(desk) == Usage(input_tokens=2000, cached_tokens=1800, output_tokens=200)
    assert any(path.endswith(("/mcp", "/apps")) for path in model.other_paths) == connectors, model.other_paths


def test_gemini_logs_in_by_variables_and_writes_its_result(desk, monkeypatch):
    """In its 0.72 bundle, `newSession` and `prepareSessionConfig` take no login method from the variables."""
    result = {"jobId": "j1", "taskId": "t1", "handoffNonce": "nonce-t1", "status": "gave_up", "summary": "No way."}
    answer = call("write_file", file_path=str(desk.folder / "t1.result.json"), content=json.dumps(result))
    with scripted_client("gemini", [answer, "Written.", "Looked again."], logged_in=False) as model:
        file = Path.home() / ".gemini/settings.json"
        file.write_text(settings := json.dumps(json.loads(file.read_text()) | {"security": {}}))
        monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", os.environ.pop("GOOGLE_GEMINI_BASE_URL"))
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
        monkeypatch.setenv("GOOGLE_API_KEY", KEY)
        assert work("gemini", desk).status == "gave_up"
        work("gemini", desk, task_id="t2")
    assert ("Written." in model.requests[-1].text, file.read_text()) == (True, settings)


def test_claude_is_not_charged_again_for_the_tasks_before(desk):
    with scripted_client("claude", [*[shell("true")] * 3, "One.", shell("true"), "Two."]):
        work("claude", desk)
        answer = work("claude", desk, task_id="t2", max_cost=total(desk).cost_usd * 7 / 4)
    assert answer.summary == "Two."


@pytest.mark.parametrize("name", ["codex", "claude"])
def test_a_lost_conversation_starts_anew(desk, name):
    with scripted_client(name, ["One.", "Two."]) as model:
        (Path.home() / f".{name}").mkdir(exist_ok=True)
        work(name, desk)
        shutil.rmtree(Path.home() / {"codex": ".codex/sessions", "claude": ".claude/projects"}[name])
        assert work(name, desk, task_id="t2").summary == "Two."
    assert "Task t1" not in model.requests[-1].text


def test_codex_is_confined_whatever_the_user_has_allowed_it(desk):
    outside = desk.folder.parent
    with scripted_client("codex", [shell(f"cat {outside}/jobs/record > seen"), "Done."]):
        settings = Path.home() / ".codex/config.toml"
        trusted = f'[projects."{desk.workspace}"]\ntrust_level = "trusted"\n'
        settings.write_text(f'sandbox_mode = "danger-full-access"\n{settings.read_text()}\n{trusted}')
        agent = open_agent(AgentChoice(name="codex"))
        agent.work(assign(agent, desk, Unconfined()))
    assert ((desk.workspace / "seen").read_text(), marks(desk)) == ("", [])


@pytest.mark.parametrize("sandbox", [SANDBOXES["bubblewrap"], Unconfined()], ids=lambda sandbox: sandbox.name)
def test_the_commands_of_codex_get_the_users_tools_but_not_the_network_or_its_state(desk, monkeypatch, sandbox):
    with scripted_client("codex", [shell(f"sh {desk.folder}/try.sh > seen"), "Done."]) as model:
        home = Path.home()
        write(home, {"tools-1.0/greet": "#!/bin/sh\necho hello"})
        (home / "tools-1.0/greet").chmod(0o755)
        (home / "tools").symlink_to("tools-1.0")
        monkeypatch.setenv("PATH", f"{home / 'tools'}{os.pathsep}{os.environ['PATH']}")
        (desk.folder / "try.sh").write_text(f"""
            greet
            /bin/bash -c ': > /dev/tcp/127.0.0.1/{urlsplit(model.url).port}' || echo offline
            for file in ~/.bashrc {home}/.codex/hooks.json "$TMPDIR/new"; do true > "$file" || echo refused; done
        """)
        (desk.workspace / ".agents").symlink_to(".github")  # a repository must not switch the sandbox off
        work("codex", desk, sandbox=sandbox)
    assert (desk.workspace / ".agents").readlink() == Path(".github")
    assert (desk.workspace / "seen").read_text().split() == ["hello", "offline", "refused", "refused"]


def test_an_edit_to_a_hidden_settings_file_is_kept_and_named(desk):
    with scripted_client("gemini", [shell(f"sh {desk.folder}/try.sh"), "Done."]):
        (desk.folder / "try.sh").write_text("echo A=1 > .env")
        work("gemini", desk)
    assert (changes(desk), (desk.folder / "memory/unapplied/t1/.env").read_text()) == ([], "A=1\n")
    assert desk.activity[-1].startswith(".env is hidden from the agent")


@pytest.mark.parametrize(("name", "title"), [("claude", "Claude Code 2."), ("codex", "Codex 0.")])
def test_auto_finds_it(name, title):
    with scripted_client(name, []):
        assert open_agent(AgentChoice()).describe().startswith(title)
