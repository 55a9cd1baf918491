"""The text of the macOS profile. What macOS makes of it is for the contract suite, on a Mac."""

import re
from pathlib import Path

import pytest

from autofix.agents.base import Needs
from autofix.agents.confinement import TaskFolders, confine
from autofix.config.settings import AgentAccess
from autofix.host import process
from autofix.host.sandbox import SANDBOXES
from autofix.host.sandbox.base import Access, SandboxCommand
from tests.support.repos import write

NETSTAT = b"""Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  127.0.0.1.50001        127.0.0.1.5432         ESTABLISHED
tcp4       0      0  127.0.0.1.5432         *.*                    LISTEN
tcp6       0      0  ::1.6379               *.*                    LISTEN
tcp46      0      0  *.8080                 *.*                    LISTEN
"""


@pytest.fixture
def wrap(tmp_path, monkeypatch):
    write(tmp_path, {"bin/sandbox-exec": ""})
    (tmp_path / "bin/sandbox-exec").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(process, "run", lambda argv, **_: process.ProcessResult(argv, 0, NETSTAT, b"", 0, False))

    def profile_and_paths(**access):
        with SANDBOXES["sandbox-exec"].wrap(SandboxCommand(("make", "test"), tmp_path, {}), Access(**access)) as outer:
            _, _, profile, *parameters, dashes, program, argument = outer.argv
        assert (dashes, program, argument) == ("--", "make", "test")
        code = re.sub(";.*", "", profile)
        assert code.count("(") == code.count(")")
        return profile, {path: name for name, _, path in (each.partition("=") for each in parameters[1::2])}

    return profile_and_paths


def test_a_path_is_a_parameter_and_the_inner_rule_comes_last(wrap, tmp_path):
    tree = tmp_path / 'odd")) (allow default) ;'
    write(tree, {"keys/a": ""})
    profile, names = wrap(writable=(tree,), hidden=(tree / "keys",))
    assert "(allow default)" not in profile
    assert str(tmp_path) not in profile
    outer, inner = (
        next(line for line in profile.splitlines() if f'"{names[str(path)]}"' in line) for path in (tree, tree / "keys")
    )
    assert outer.startswith("(allow file-read* file-write*")
    assert inner.startswith("(deny file-read* file-write*")
    assert profile.index("(deny default)") < profile.index(outer) < profile.index(inner)


def test_listening_ports_are_closed_unless_granted(wrap):
    profile, _ = wrap(host_ports=(5432,))
    assert re.findall(r'deny network-outbound \(remote tcp "localhost:(\d+)', profile) == ["6379", "8080"]
    assert "mDNSResponder" not in profile
    assert "mDNSResponder" in wrap(network=True)[0]


def test_an_agent_gets_no_keychain_and_of_the_home_folder_only_its_own_state(wrap, tmp_path):
    home = Path.home()
    write(home, {".agent/login": ""})
    places = TaskFolders(home=tmp_path / "home", temp=tmp_path / "home")
    access = confine(SANDBOXES["sandbox-exec"], Needs(state=("~/.agent",)), places, AgentAccess()).access
    profile, names = wrap(**vars(access))
    assert "(deny default)" in profile
    assert not re.search("allow default|SecurityServer|securityd", profile)
    shown = [Path(path) for path, name in names.items() if re.search(f'allow file-read.*"{name}"', profile)]
    written = [
        Path(path) for path, name in names.items() if re.search(f'allow file-read. file-write.*"{name}"', profile)
    ]
    assert sorted(written) == sorted([home / ".agent", tmp_path / "home"])
    assert not any(map(home.is_relative_to, shown))


def test_web_ports_open_https_and_name_look_ups_but_no_local_server(wrap):
    profile, _ = wrap(web_ports=(80, 443, 8080))
    rules = re.findall(r'\((allow|deny) network-outbound \(remote \w+ "([^"]+)', profile)
    assert "mDNSResponder" in profile
    assert rules[rules.index(("deny", "*:*")) + 1 :] == [
        *(("allow", address) for address in ("localhost:*", "*:443", "*:8080")),
        *(("deny", f"localhost:{port}") for port in (5432, 6379, 8080)),
    ]
