"""What a command reaches of other machines. The test plays them itself, in a network namespace with no way out."""

import subprocess
import sys

import pytest

from autofix.contracts.errors import EnvironmentFault
from autofix.host.sandbox import choose_sandbox
from autofix.host.sandbox.supervisor import web
from autofix.host.tools import SYSTEM_PATH

# It serves on its loopback and as 192.0.2.1, and is the name server. Its arguments are a sandbox and a folder.
MACHINE = """
import socket, sys, threading
from pathlib import Path
from autofix.host.sandbox import SANDBOXES
from tests.host.test_sandbox_contract import Box, Capitals, socketserver

def answer_look_ups(server):
    while True:
        question, asker = server.recvfrom(512)
        record = bytes.fromhex("c00c 0001 0001 0000003c 0004") + socket.inet_aton("192.0.2.1")
        server.sendto(question[:2] + bytes.fromhex("8180 0001 0001 0000 0000") + question[12:] + record, asker)

names = socket.socket(type=socket.SOCK_DGRAM)
names.bind(("127.0.0.53", 53))
threading.Thread(target=answer_look_ups, args=[names], daemon=True).start()
for port in (443, 5432, 11434):
    threading.Thread(target=socketserver.TCPServer(("", port), Capitals).serve_forever, daemon=True).start()
abstract = socket.create_server("\\0desktop", family=socket.AF_UNIX)
box = Box(SANDBOXES[sys.argv[1]], Path(sys.argv[2]))

by_name = "socket.getaddrinfo('model.example', 443, socket.AF_INET, flags=socket.AI_ADDRCONFIG)[0][4][0]"
allowed = [f"ask(443, {by_name})", "ask(11434)"]
denied = ["ask(443)", "ask(5432)", "ask(5432, '192.0.2.1')", "ask(11434, '192.0.2.1')"]
denied += [r"socket.socket(socket.AF_UNIX).connect('\\0desktop')"]
found = box.possible(allowed + denied, web_ports=(443,), host_ports=(11434,))
assert found == allowed, found

# Offline, nothing leaves by the interface that leads to the other machines.
def packets_sent():
    return next(line.split()[10] for line in open("/proc/net/dev") if line.split()[0] == "out:")

send = "socket.socket(type=socket.SOCK_DGRAM).sendto(b'.', ('192.0.2.2', 9))"
own = "u = socket.socket(type=socket.SOCK_DGRAM); u.bind(('127.0.0.1', 0)); u.sendto(b'.', u.getsockname()); u.recv(1)"
before = packets_sent()
found = box.possible([own, send, "ask(443, '192.0.2.1')", "ask(40000, '192.0.2.2')"])
assert [trial for trial in found if trial != send] == [own], found
assert packets_sent() == before
exec(send)
assert packets_sent() != before
"""
NETWORK = """
ip link set lo up && ip link add out type veth peer name in || exit 77
ip link set out addrgenmode none arp off up && ip link set in addrgenmode none up && ip address add 192.0.2.1/24 dev out
mount --bind "$0" /etc/resolv.conf && exec "$@"
"""


@pytest.mark.skipif(sys.platform != "linux", reason="It needs namespaces.")
@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock", "landlock-ports"])
def test_other_machines_by_name_and_of_this_one_only_what_is_named(sandbox, tmp_path, pytestconfig):
    try:
        choose_sandbox(sandbox)
    except EnvironmentFault as fault:
        pytest.skip(fault.message)
    (tmp_path / "resolv.conf").write_text("nameserver 127.0.0.53\n")
    apart = ["unshare", "--map-root-user", "--net", "--mount", "sh", "-c", NETWORK, tmp_path / "resolv.conf"]
    argv = [*apart, sys.executable, "-c", MACHINE, sandbox, tmp_path]
    path = {"PATH": ":".join(SYSTEM_PATH)}
    done = subprocess.run(argv, cwd=pytestconfig.rootpath, env=path, capture_output=True, text=True, check=False)
    if done.returncode == 77 or done.stderr.startswith("unshare:"):
        pytest.skip(f"It needs ip and a network namespace: {done.stderr}")
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "host",
    [
        *("127.0.0.1", "127.8.9.1", "0.0.0.0", "::1", "::", "::ffff:127.0.0.1", "fe80::1"),
        *("169.254.169.254", "::ffff:169.254.170.2", "100.100.100.200", "168.63.129.16", "fd00:ec2::254"),
    ],
)
def test_the_loopback_and_metadata_addresses_are_closed_but_for_a_name_server(host):
    address = web.parse(host)  # only compared: nothing is sent
    assert not web.is_open(address, 80, (80, 443), [address])
    assert not web.is_open(address, 53, (80, 443), [])
    assert web.is_open(address, 53, (80, 443), [address])
