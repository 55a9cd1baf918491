import sys

import pytest

from autofix.contracts.errors import EnvironmentFault, InputError
from autofix.contracts.gates import Isolation
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.sandbox.probe import observe
from tests.support.repos import write
from tests.support.tools import need

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these are the choices on Linux")


@pytest.fixture
def bwrap(tmp_path, monkeypatch):
    """Puts a script in the place of bwrap."""

    def install(script):
        write(tmp_path, {"bwrap": f"#!/bin/sh\n{script}\n"})
        (tmp_path / "bwrap").chmod(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))

    return install


def test_auto_takes_bubblewrap_and_sees_it_enforce_everything():
    need("bwrap")
    everything = Isolation(sandbox="bubblewrap", files=True, network=True, host_sockets=True, child_cleanup=True)
    assert choose_sandbox("auto") == everything


def test_the_probe_reports_what_it_sees_and_not_what_is_promised(bwrap):
    bwrap('while [ "$1" != -- ]; do shift; done; shift; exec "$@"')
    nothing = Isolation(sandbox="bubblewrap", files=False, network=False, host_sockets=False, child_cleanup=False)
    assert observe(SANDBOXES["bubblewrap"], "", patience=0) == nothing


def test_auto_falls_back_to_landlock(bwrap):
    try:
        choose_sandbox("landlock-ports")
    except EnvironmentFault as fault:
        pytest.skip(fault.message)
    bwrap("exit 1")
    assert choose_sandbox("auto").sandbox.startswith("landlock")


def test_with_no_sandbox_auto_refuses_and_gives_the_remedies(bwrap, monkeypatch):
    bwrap("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1")
    for name in ("landlock", "landlock-ports"):
        monkeypatch.setitem(SANDBOXES, name, SANDBOXES["sandbox-exec"])
    with pytest.raises(EnvironmentFault, match=r"(?s)uid map.*Ubuntu 24\.04.*--sandbox none") as refusal:
        choose_sandbox("auto")
    assert refusal.value.reason_code == "no_sandbox"


def test_a_container_comes_back_from_its_name():
    assert SANDBOXES["container:python:3.12"].name == "container:python:3.12"


@pytest.mark.parametrize("name", ["jail", "container", "container:", "container:--privileged"])
def test_an_unknown_name_lists_the_choices(name):
    with pytest.raises(InputError, match="auto, bubblewrap"):
        choose_sandbox(name)
