"""The text of the macOS profile. What macOS makes of it is for the contract suite, on a Mac."""

import os
import re
import runpy
import sys
from pathlib import Path

import pytest

from autofix.agents.base import Needs
from autofix.agents.confinement import TaskFolders, confine
from autofix.config.settings import AgentAccess
from autofix.host import process, tools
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


@pytest.fixture(autouse=True)
def mac(tmp_path, monkeypatch):
    write(tmp_path, {"bin/sandbox-exec": "", "T/xcrun_db": "the user's", "C/other": ""})
    (tmp_path / "bin/sandbox-exec").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))
    monkeypatch.setattr(process, "run", lambda argv, **_: process.ProcessResult(argv, 0, NETSTAT, b"", 0, False))
    monkeypatch.setattr(os, "confstr", {65537: f"{tmp_path}/T/", 65538: f"{tmp_path}/C/"}.get)


@pytest.fixture
def wrap(tmp_path):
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
    """Source: the profiles of Codex and sandbox-runtime, which open the keychain by these services."""
    home = Path.home()
    write(home, {".agent/login": ""})
    places = TaskFolders(home=tmp_path / "home", temp=tmp_path / "home")
    access = confine(SANDBOXES["sandbox-exec"], Needs(state=("~/.agent",)), places, AgentAccess()).access
    profile, names = wrap(**vars(access))
    assert "(deny default)" in profile
    assert not re.search("allow default|SecurityServer|securityd", profile + wrap(network=True, ios=True)[0])
    shown = [Path(path) for path, name in names.items() if re.search(f'allow file-read.*"{name}"', profile)]
    written = [
        Path(path) for path, name in names.items() if re.search(f'allow file-read. file-write.*"{name}"', profile)
    ]
    assert {path for path in written if path.parent.name not in ("T", "C")} == {home / ".agent", tmp_path / "home"}
    assert not any(map(home.is_relative_to, shown))


def test_web_ports_open_https_and_name_look_ups_but_no_local_server(wrap):
    profile, _ = wrap(web_ports=(80, 443, 8080))
    rules = re.findall(r'\((allow|deny) network-outbound \(remote \w+ "([^"]+)', profile)
    assert "mDNSResponder" in profile
    assert rules[rules.index(("deny", "*:*")) + 1 :] == [
        *(("allow", address) for address in ("localhost:*", "*:443", "*:8080")),
        *(("deny", f"localhost:{port}") for port in (5432, 6379, 8080)),
    ]


def test_file_watchers_and_the_systems_curl_reach_their_services(wrap):
    """Source: Homebrew/brew#24017 for FSEvents, and Codex's and Homebrew's profiles for TrustEvaluationAgent."""
    offline, online = wrap()[0], wrap(web_ports=(443,))[0]
    assert '"com.apple.FSEvents"' in offline
    assert ["com.apple.TrustEvaluationAgent" in profile for profile in (offline, online)] == [False, True]


def test_only_work_on_an_ios_app_reaches_the_simulator(wrap):
    """Source: sandbox-runtime#378, where simctl misses these two services and its log."""
    write(Path.home(), {"Library/Logs/CoreSimulator/log": ""})
    profile, names = wrap(ios=True)
    for service in ("CoreSimulatorService", "simdiskimaged"):
        assert f'(global-name "com.apple.CoreSimulator.{service}")' in profile
    assert re.search(f'allow file-read. file-write.*"{names[f"{Path.home()}/Library/Logs/CoreSimulator"]}"', profile)
    assert "CoreSimulator" not in str(wrap(network=True))


def test_apples_tools_get_folders_of_their_own_and_a_copy_of_xcruns_cache(tmp_path):
    """Source: Chromium and WebKit, which move these folders by DIRHELPER_USER_DIR_SUFFIX."""
    with SANDBOXES["sandbox-exec"].wrap(SandboxCommand(("git",), tmp_path, {}), Access()) as outer:
        own = [tmp_path / parent / outer.env["DIRHELPER_USER_DIR_SUFFIX"] for parent in ("T", "C")]
        shown = [Path(word.partition("=")[2]) for word in outer.argv if word.startswith("PATH_")]
        assert [path for path in shown if path.is_relative_to(tmp_path)] == own
        assert (cache := Path(outer.env["xcrun_db"])).parent == own[0]
        assert cache.read_text() == "the user's"
    assert not any(map(Path.exists, own))


def test_java_uses_the_plain_loopback_and_the_commands_own_home(tmp_path):
    """Source: gradle/gradle#38836 and nolabs-ai/nono#1830, where ::ffff:127.0.0.1 does not count as localhost."""
    with SANDBOXES["sandbox-exec"].wrap(SandboxCommand(("maestro",), tmp_path, {"HOME": "/a b"}), Access()) as outer:
        assert outer.env["JAVA_TOOL_OPTIONS"] == "'-Duser.home=/a b' -Djava.net.preferIPv4Stack=true"


def test_homebrews_programs_come_before_the_systems(monkeypatch):
    """Source: Homebrew's prefix on Apple silicon, which is not /usr/local."""
    monkeypatch.setattr(sys, "platform", "darwin")
    assert runpy.run_path(tools.__file__)["SYSTEM_PATH"][0] == "/opt/homebrew/bin"
