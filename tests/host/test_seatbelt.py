"""The text of the macOS profile. What macOS makes of it is for the contract suite, on a Mac."""

import re

import pytest

from autofix.host import process
from autofix.host.sandbox import SANDBOXES
from autofix.host.sandbox.base import Access, Command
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
    monkeypatch.setattr(process, "run", lambda argv, **_: process.Completed(argv, 0, NETSTAT, b"", 0, False))

    def profile_and_paths(**access):
        with SANDBOXES["sandbox-exec"].wrap(Command(("make", "test"), tmp_path, {}), Access(**access)) as outer:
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


def test_as_user_takes_away_from_everything(wrap, tmp_path):
    profile, names = wrap(as_user=True, network=True, readable=(tmp_path,))
    assert "(allow default)" in profile
    assert profile.endswith(f'(deny file-write* (subpath (param "{names[str(tmp_path)]}")))')
