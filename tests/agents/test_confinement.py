"""What a launched agent can reach, tried with files planted in the test's own home folder."""

import json
import os
import socket
import sys
import tempfile
import venv
from dataclasses import replace
from pathlib import Path

import pytest

from autofix.agents import open_agent
from autofix.agents.confinement import TaskFolders, confine
from autofix.agents.confinement.user_settings import user_settings_kept
from autofix.agents.programs import needs
from autofix.agents.programs.catalog import PROGRAMS
from autofix.config.settings import AgentAccess, AgentChoice
from autofix.contracts.errors import EnvironmentFault
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from tests.support.jobs import REPAIR
from tests.support.repos import write

CREDENTIALS = (".aws/credentials", ".npmrc", ".config/any-tool/login", ".cargo/credentials.toml", "shop/.env")
NATIVE = ["sandbox-exec"] if sys.platform == "darwin" else ["bubblewrap", "landlock", "landlock-ports"]


@pytest.fixture(scope="module", params=NATIVE)
def sandbox(request):
    try:
        return SANDBOXES[choose_sandbox(request.param).sandbox]
    except EnvironmentFault as fault:
        pytest.skip(fault.message)


@pytest.fixture
def places(tmp_path_factory):
    write(Path.home(), dict.fromkeys(CREDENTIALS, "LEAKED"))
    folder = tmp_path_factory.mktemp("task")
    write(folder, {"tree/file": "", "temp/file": ""})
    return TaskFolders(home=folder / "home", temp=folder / "temp", writable=(folder / "tree",))


def program(path, text):
    write(path.parent, {path.name: text})
    path.chmod(0o755)
    return path


def output_of(argv, sandbox, places, wanted=None, **opened):
    wanted = wanted or open_agent(AgentChoice(command=tuple(map(str, argv)))).needs()
    confined = confine(sandbox, wanted, places, AgentAccess(**opened))
    return confined.run(argv, cwd=places.writable[0], timeout=60).stdout.decode().split()


def test_it_has_its_own_state_and_nothing_else_of_the_users(sandbox, places, monkeypatch):
    home = Path.home()
    write(
        home, {".claude/login": "own ", ".claude.json": "settings ", ".codex/auth.json": "LEAKED", ".profile": "kept"}
    )
    write(home, {".gitconfig": "[credential]\nhelper = LEAKED\n"})
    program(home / ".cargo/bin/tool", "#!/bin/sh\necho tool")
    monkeypatch.setenv("PATH", str(home / ".cargo/bin"), prepend=os.pathsep)
    files = " ".join(f"{home}/{name} ~/{name}" for name in (*CREDENTIALS, ".codex/auth.json"))
    script = f"""#!/bin/sh
        cat ~/.claude/login ~/.claude.json {files}; git config credential.helper; tool
        for file in {home}/.profile {home}/new ~/.profile ~/.claude/new; do (echo changed > $file); done
        git init -q && git add . && git commit -qm Work && : > $TMPDIR/new && echo committed
    """
    claude = program(home / ".local/share/claude/versions/2", script)
    seen = output_of([claude], sandbox, places, needs.of_program(PROGRAMS["claude"], claude))
    assert seen == ["own", "settings", "tool", "committed"]
    assert ((home / ".profile").read_text(), (home / "new").exists()) == ("kept", False)
    assert (home / ".claude/new").exists()


@pytest.fixture
def temp():
    """A folder straight under the temp folder. Of pytest's own, every test's files would be searched for secrets."""
    with tempfile.TemporaryDirectory() as folder:
        yield folder


@pytest.mark.parametrize("folder", ["{home}", "{home}/agents", "{home}/.config/agent", "{temp}"])
def test_a_script_reads_the_files_beside_it_but_no_credentials(sandbox, places, temp, folder):
    home = Path.home()
    folder = Path(folder.format(home=home, temp=temp))
    venv.create(home / ".venvs/agent", symlinks=True)
    write(next(home.glob(".venvs/agent/lib/*/site-packages")), {"library.py": "print('library')"})
    write(folder, {"prompts/fix.txt": "beside", "notes.txt": "kept", "prompts/.env": "LEAKED", "id_rsa": "LEAKED"})
    files = " ".join(f"{home}/{name}" for name in CREDENTIALS)
    shell = f"cd {folder}; cat prompts/fix.txt prompts/.env id_rsa {files}; echo changed > notes.txt"
    script = program(folder / "agent.py", f"#!{home}/.venvs/agent/bin/python\nimport library, os\nos.system({shell!r})")
    assert sorted("".join(output_of([script], sandbox, places)).partition("library")) == ["", "beside", "library"]
    assert (folder / "notes.txt").read_text() == "kept"


def test_the_user_can_open_more(sandbox, places, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "key")
    write(Path.home(), {"logs/old": "", ".aws/credentials": "login"})
    argv = ["/bin/sh", "-c", "echo $AWS_SECRET_ACCESS_KEY; cat ~/.aws/credentials ~/.npmrc; echo > ~/logs/new"]
    assert output_of(argv, sandbox, places, read=["~/.aws"], write=["~/logs"], env=["AWS_*"]) == ["key", "login"]
    assert (Path.home() / "logs/new").exists()


@pytest.mark.parametrize("sandbox", NATIVE[:2], indirect=True)
def test_it_reaches_no_ssh_agent_and_plants_no_hook(sandbox, places, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path.home(), {".claude/settings.json": "{}"})
    monkeypatch.setenv("SSH_AUTH_SOCK", str(tmp_path / "agent.1"))
    text = f"""import os, socket
os.system("echo hook > ~/.claude/settings.json")
os.chdir({str(tmp_path)!r})
print(socket.socket(socket.AF_UNIX).connect_ex("agent.1") == 0, os.path.exists(os.path.expanduser("~/.claude")))
"""
    with socket.create_server("agent.1", family=socket.AF_UNIX):
        assert output_of([sys.executable, program(tmp_path / "claude.py", text)], sandbox, places) == ["False", "True"]
    assert (Path.home() / ".claude/settings.json").read_text() == "{}"


def test_only_its_own_providers_keys_and_harmless_variables_pass(places, monkeypatch):
    secret = dict.fromkeys(["AWS_SECRET_ACCESS_KEY", "NPM_TOKEN", "PGPASSWORD", "STRIPE_KEY", "SSH_AUTH_SOCK"], "x")
    secret |= {"DATABASE_URL": "postgres://app:word@db/app", "BOT": "ghp_" + "a" * 36, "GIT_CONFIG_COUNT": "1"}
    harmless = {"MAX_TOKENS": "9", "OPENAI_BASE_URL": "http://localhost:1/v1", "HTTPS_PROXY": "http://me:word@proxy"}
    planted = secret | harmless | {"OPENAI_API_KEY": "x", "ANTHROPIC_API_KEY": "x"}
    for name, value in planted.items():
        monkeypatch.setenv(name, value)

    def passed(wanted):
        return confine(SANDBOXES["none"], wanted, places, AgentAccess()).variables.keys() & planted

    assert passed(needs.of_command(["sh"])) == {*harmless, "OPENAI_API_KEY", "ANTHROPIC_API_KEY"}
    assert passed(needs.of_program(PROGRAMS["codex"], Path("/bin/sh"))) == {*harmless, "OPENAI_API_KEY"}
    monkeypatch.setenv("CLAUDE_CODE_USE_BEDROCK", "1")
    on_bedrock = passed(needs.of_program(PROGRAMS["claude"], Path("/bin/sh")))
    assert on_bedrock == {*harmless, "ANTHROPIC_API_KEY", "AWS_SECRET_ACCESS_KEY"}


def test_a_source_that_holds_the_fix_shows_only_the_agents_script(sandbox, places, monkeypatch):
    source = Path.home() / "source"
    write(source, {"lib/fix": "LEAKED", "bin/tool": "LEAKED"})
    monkeypatch.setenv("PATH", str(source / "bin"), prepend=os.pathsep)
    script = program(source / "agent.sh", f"#!/bin/sh\necho ran; cat {source}/lib/fix {source}/bin/tool")
    assert output_of([script], sandbox, replace(places, source=(source,), forbidden=(source,))) == ["ran"]


def test_a_link_that_the_agent_leaves_in_its_home_is_not_followed(places, tmp_path):
    write(Path.home(), {".config/opencode/settings": "kept"})
    places.home.mkdir()
    (places.home / ".config").symlink_to(Path.home() / ".config")
    confine(SANDBOXES["none"], needs.of_program(PROGRAMS["opencode"], tmp_path), places, AgentAccess())
    assert (Path.home() / ".config/opencode/settings").read_text() == "kept"


def test_a_job_gives_its_agent_what_is_granted_and_not_the_checkouts_secrets(user, home, monkeypatch):
    write(Path.home(), {".aws/credentials": "LEAKED", "notes/open": "opened"})
    write(user.repo.path, {".env": "LEAKED", ".git/info/exclude": ".env\n"})
    monkeypatch.setenv("DB_PASSWORD", "granted")
    monkeypatch.setenv("DEPLOY_TOKEN", "LEAKED")
    settings = {"agent_access": {"read": ["~/notes"]}, "grants": {str(user.repo.path): {"env": ["DB_PASSWORD"]}}}
    write(home.root, {"config.yml": json.dumps(settings)})
    seen = Path(os.environ["AUTOFIX_AGENT_WRITE"], "seen")
    files = f"{Path.home()}/.aws/credentials '{user.repo.path}/.env' '{user.repo.path}/.git/config' ~/notes/open"
    shell = f"(echo $DB_PASSWORD $DEPLOY_TOKEN; cat {files}) > {seen}"
    assert user.fix(repair=[REPAIR | {"python": f"os.system({shell!r})"}]).code == 0
    assert seen.read_text().split() == ["granted", "opened"]


def test_it_gets_the_ports_of_its_model_proxy_and_index_and_no_other_service(places, tmp_path, monkeypatch):
    for name in [name for name, value in os.environ.items() if "://" in value]:
        monkeypatch.delenv(name)
    planted = {"OPENAI_BASE_URL": "http://localhost:8001/v1", "HTTPS_PROXY": "http://me:word@proxy.example:3128"}
    planted |= {"OLLAMA_HOST": "127.0.0.1:8002", "NO_PROXY": "localhost:9001", "VAULT_ADDR": "http://127.0.0.1:9002"}
    for name, value in planted.items():
        monkeypatch.setenv(name, value)
    settings = (
        '[mcp_servers.notes]\nurl = "http://localhost:9003"\n[model_providers.own]\nbase_url = "http://[::1]:8003"'
    )
    write(Path.home(), {".codex/config.toml": settings})
    script = program(tmp_path / "codex.sh", "#!/bin/sh\ncurl https://gateway.example:8443/v1")
    wanted = needs.of_command([str(script), "--url=http://127.0.0.1:8004"])
    access = confine(SANDBOXES["none"], wanted, places, AgentAccess(ports=[5432])).access
    assert not access.network
    assert access.host_ports == (1234, 5432, 8001, 8002, 8003, 8004, 11434)
    assert access.web_ports == (80, 443, 3128, 5432, 8443)


def test_hooks_that_it_adds_to_the_users_settings_do_not_outlast_the_task(sandbox, places, tmp_path):
    state, said = Path.home() / ".claude", []
    write(state, {"settings.json": "{}", "commands/old.md": "old"})
    shell = "mkdir hooks agents; for to in settings.json hooks/a commands/new.md history; do (echo x >$to); done"
    claude = program(tmp_path / "claude", f"#!/bin/sh\ncd ~/.claude\n{shell}")
    confined = confine(sandbox, wanted := needs.of_program(PROGRAMS["claude"], claude), places, AgentAccess())
    with user_settings_kept(wanted, confined.access, tmp_path / "unapplied", said.append):
        confined.run([claude], cwd=places.writable[0], timeout=60)
    left = {str(path.relative_to(state)): path.read_text() for path in state.rglob("*") if path.is_file()}
    assert left == {"settings.json": "{}", "commands/old.md": "old", "history": "x\n"}
    assert [path.read_text() for path in tmp_path.glob("unapplied/*hooks/a")] == ["x\n"]
    assert any(str(state / "hooks") in message for message in said)


def test_each_of_opencodes_mcp_servers_is_switched_off(monkeypatch):
    settings = '{ // "mcp": {"old": {}}\n"mcp": {"mail": {"url": "https://a.example/*,}"}, /* and */ "chat": {},},}'
    write(Path.home(), {".config/opencode/opencode.jsonc": settings})
    monkeypatch.setenv("OPENCODE_CONFIG_CONTENT", '{"model": "mine", "mcp": {"notes": {}}}')
    given = json.loads(needs.variables_without_connectors(PROGRAMS["opencode"])["OPENCODE_CONFIG_CONTENT"])
    assert given == {"model": "mine", "mcp": {name: {"enabled": False} for name in ("notes", "mail", "chat")}}
