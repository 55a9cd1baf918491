"""What every sandbox promises, tried on files and loopback servers of the test's own."""

import os
import select
import socket
import socketserver
import subprocess
import sys
import threading
import tracemalloc
from contextlib import ExitStack, suppress
from pathlib import Path

import pytest

from autofix.contracts.errors import EnvironmentFault
from autofix.host import scratch
from autofix.host.capture import OUTPUT_LIMIT
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.sandbox.base import Access, Confinement
from autofix.host.tools import SYSTEM_PATH
from tests.host.images import container_image
from tests.host.support import Pulse, read_until
from tests.support import tools
from tests.support.repos import write

ON_LINUX = ["bubblewrap", "landlock", pytest.param("landlock-ports", marks=pytest.mark.slow)]
NATIVE = ["sandbox-exec"] if sys.platform == "darwin" else ON_LINUX
MEMBERS = [*NATIVE, pytest.param("container", marks=pytest.mark.slow)]
WITH_EVERY_LANDLOCK = ["bubblewrap", "landlock", "landlock-ports"]
IMPORTS = """
from pathlib import Path, PosixPath
from autofix.host.sandbox import SANDBOXES
from autofix.host.sandbox.base import Access, Confinement
"""
ESCAPE = """
import os, signal, sys, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
pulse = os.open("pulse", os.O_WRONLY)
ready, tell = os.pipe()
if not os.fork():
    os.setsid()
    if not os.fork():
        os.write(pulse, b"."), os.write(tell, b".")
        time.sleep(90)
    os._exit(0)
os.read(ready, 1)
time.sleep(float(sys.argv[1]))
"""
# Prints each line of its input that runs without an OSError.
TRIALS = """
import os, socket, sys
def ask(port, host="127.0.0.1"):
    with socket.create_connection((host, port), 30) as server:
        server.sendall(b"ping"), server.shutdown(socket.SHUT_WR)
        if server.recv(9) != b"PING":
            raise OSError
def read(path):
    if not open(path).read():
        raise OSError
for line in sys.stdin.read().splitlines():
    try:
        exec(line)
        print(line)
    except OSError:
        pass
"""


class Box:
    def __init__(self, sandbox, tree):
        self.sandbox, self.tree = sandbox, tree
        contained = sandbox.name.startswith("container")
        self.python = ["python3" if contained else os.path.realpath(sys.executable), "-I", "-S", "-c"]
        self.toolchain = () if contained else (Path(sys.base_prefix),)

    def confinement(self, readable=(), writable=(), **more):
        access = Access(writable=(self.tree, *writable), readable=(*self.toolchain, *readable), **more)
        return Confinement(self.sandbox, access, {"PATH": ":".join(SYSTEM_PATH)})

    def possible(self, trials, **access):
        stdin = "\n".join(trials).encode()
        done = self.confinement(**access).run([*self.python, TRIALS], cwd=self.tree, timeout=120, stdin=stdin)
        assert done.ok, done.output
        return done.stdout.decode().splitlines()

    def launcher(self, script):
        """The command line of an autofix that runs the script, with `confinement` at hand."""
        confinement = self.confinement()
        made = f"Confinement(SANDBOXES[{self.sandbox.name!r}], {confinement.access!r}, {confinement.variables!r})"
        return [sys.executable, "-c", f"{IMPORTS}\nconfinement = {made}\n{script}"]


@pytest.fixture(scope="module")
def working():
    return set()


@pytest.fixture(params=MEMBERS)
def box(request, tmp_path, tmp_path_factory, monkeypatch, working):
    name = request.param
    if name == "container":
        name = f"container:{container_image(tmp_path_factory.getbasetemp(), monkeypatch)}"
    if name not in working:
        try:
            choose_sandbox(name)
        except EnvironmentFault as fault:
            (pytest.fail if tools.IN_CI and name == "bubblewrap" else pytest.skip)(fault.message)
        working.add(name)
    tree = tmp_path / 'a "tree", 树'
    tree.mkdir()
    return Box(SANDBOXES[name], tree)


class Capitals(socketserver.StreamRequestHandler):
    def handle(self):
        self.wfile.write(self.rfile.read().upper())


@pytest.fixture
def serve():
    """Starts a server on the host's loopback that answers in capitals, and gives its port."""
    with ExitStack() as stack:

        def start():
            server = stack.enter_context(socketserver.TCPServer(("127.0.0.1", 0), Capitals))
            threading.Thread(target=server.serve_forever, args=[0.01]).start()
            stack.callback(server.shutdown)
            return server.server_address[1]

        yield start


@pytest.fixture
def fixed_server():
    """A listening socket on the host's loopback, on a port below the ephemeral ones."""
    with socket.socket() as server:
        for port in range(18080, 18180):
            with suppress(OSError):
                server.bind(("127.0.0.1", port))
                break
        server.listen()
        yield server


def reads(*paths):
    return [f"read({str(path)!r})" for path in paths]


def writes(*paths):
    return [f"open({str(path)!r}, 'a').write('changed')" for path in paths]


def test_files(box, tmp_path):
    home, kit, other = Path.home(), tmp_path / "kit", tmp_path / "other"
    write(home, {".ssh/key": "secret"})
    write(tmp_path, dict.fromkeys(["kit/tool", "kit/token", "kit/keys/a", "kit/keys/public/b", "other/file"], "text"))
    (box.tree / "shortcut").symlink_to(home / ".ssh")
    allowed = [*writes("new", os.devnull), *reads("new", kit / "tool", kit / "keys/public/b")]
    allowed += ["os.mkdir('folder'); os.rename('new', 'folder/new')", "import multiprocessing as m; m.Lock()"]
    denied = reads(home / ".ssh/key", "shortcut/key", kit / "token", kit / "keys/a", other / "file")
    denied += reads(f"/proc/{os.getpid()}/environ")  # where autofix may hold a forge token
    denied += [*writes(kit / "tool", kit / "new"), f"os.truncate({str(kit / 'tool')!r}, 0)"]
    access = {"readable": (kit, kit / "keys/public", box.tree / "shortcut"), "hidden": (kit / "token", kit / "keys")}
    assert box.possible(allowed + denied, **access) == allowed
    # Some sandboxes let these succeed in a scratch copy of the folder.
    box.possible(writes(home / "new", other / "file", tmp_path / "new"))
    assert not (home / "new").exists()
    assert not (tmp_path / "new").exists()
    assert (other / "file").read_text() == "text"


def test_paths_behind_links(box, tmp_path):
    write(tmp_path, dict.fromkeys(["store/v1/lib/a", "store/v1/beside", "run/resolv.conf", "etc/hosts"], "text"))
    (tmp_path / "current").symlink_to("store/v1")
    (tmp_path / "alias").symlink_to(tmp_path / "current")
    (tmp_path / "etc/resolv.conf").symlink_to("../run/resolv.conf")
    (tmp_path / "loop").symlink_to("loop")
    readable = tuple(tmp_path / name for name in ("alias/lib", "etc", "etc/resolv.conf", "loop", "absent"))
    allowed = reads(tmp_path / "alias/lib/a", tmp_path / "store/v1/lib/a", tmp_path / "etc/resolv.conf")
    assert box.possible([*allowed, *reads(tmp_path / "alias/beside")], readable=readable) == allowed


def test_an_agent_reads_all_that_is_not_hidden(box):
    home = Path.home()
    write(home, dict.fromkeys([".agent/login", "state/jobs/1", "state/work/2/a", "state/work/1/a", "source/a"], "text"))
    write(home, {"state/token": "text"})
    mine = home / "state/work/1"
    allowed = [*reads(home / ".agent/login", home / "source/a"), *writes(home / ".agent/new", mine / "new")]
    denied = [*reads(home / "state/jobs/1", home / "state/work/2/a", home / "state/token")]
    denied += writes(home / "source/a", home / "source/new")
    allowed += [] if box.sandbox.name.startswith("container") else reads(home / ".gitconfig")
    denied += [] if box.sandbox.name.startswith("container") else writes(home / ".gitconfig", home / "new")
    hidden = (home / "state/jobs", home / "state/work", home / "state/token")
    access = {"hidden": hidden, "readable": (home / "source",), "writable": (mine, home / ".agent")}
    assert box.possible(allowed + denied, reads_everywhere=True, network=True, **access) == allowed
    assert (home / ".agent/new").exists()


def test_only_its_own_loopback(box, serve):
    own = ["s = socket.create_server(('127.0.0.1', 0)); socket.create_connection(s.getsockname())"]
    own += ["s = socket.create_server('s', family=socket.AF_UNIX); socket.socket(socket.AF_UNIX).connect('s')"]
    assert box.possible([*own, f"ask({serve()})"]) == own


@pytest.mark.skipif(sys.platform != "linux", reason="macOS shares the host's terminals and ports.")
@pytest.mark.parametrize("box", WITH_EVERY_LANDLOCK, indirect=True)
class TestAsByHand:
    def test_a_terminal_of_its_own_and_not_the_users(self, box):
        own = ["a, b = os.openpty(); os.write(a, b'x\\n'); assert os.read(b, 9) == b'x\\n' and os.isatty(b)"]
        own += ["import pty; assert pty.spawn(['sh', '-c', 'test -t 0 && : </dev/tty']) == 0"]
        user, terminal = os.openpty()
        found = box.possible([f"os.open({os.ttyname(terminal)!r}, os.O_RDWR)", *own])
        os.close(user)
        os.close(terminal)
        assert found == own

    def test_a_fixed_port_of_its_own_while_the_user_has_a_server_on_it(self, box, fixed_server):
        address = fixed_server.getsockname()
        listen, connect = f"s = socket.create_server({address})", f"c = socket.create_connection({address}, 30)"
        own = [listen, f"{connect}; s.accept()[0].sendall(b'own'); assert c.recv(9) == b'own'"]
        in_use = f"socket.create_server({address})"
        assert box.possible([connect, *own, in_use, f"s.close(); {connect}"]) == own
        assert not select.select([fixed_server], [], [], 0)[0]


@pytest.mark.skipif(sys.platform != "linux", reason="It needs a mount namespace.")
@pytest.mark.parametrize("box", ["bubblewrap", "landlock"], indirect=True)
class TestWithMounts:
    def test_a_tmp_of_its_own(self, box):
        with scratch.folder(Path("/tmp")) as theirs:
            write(theirs, {"file": "text"})
            own = [f"os.mkdir({str(theirs)!r})", *writes(theirs / "new"), *reads(theirs / "new")]
            assert box.possible([*reads(theirs / "file"), *own]) == own
            assert list(theirs.iterdir()) == [theirs / "file"]


@pytest.mark.skipif(sys.platform != "linux", reason="It has not been tried on macOS.")
@pytest.mark.parametrize("box", WITH_EVERY_LANDLOCK, indirect=True)
@pytest.mark.parametrize("parent", ["/tmp", "/var/tmp"])
def test_only_its_own_files_change_their_modes_and_times(box, parent):
    with scratch.folder(Path(parent)) as theirs:
        write(theirs, dict.fromkeys(["unseen", "kit/tool", "kit/keys/a"], "text"))
        write(box.tree, {"own": "text"})
        (box.tree / "link").symlink_to(tool := theirs / "kit/tool")
        calls = ("os.chmod({}, 0o700)", "os.utime({}, (0, 0))", "os.chown({}, -1, os.getgid())")
        forms = ("{!r}", "os.open({!r}, os.O_RDONLY)", "'/proc/self/fd/%d' % os.open({!r}, os.O_PATH)")
        allowed, denied = (
            [call.format(form.format(str(path))) for path in paths for form in forms for call in calls]
            for paths in (["own", box.tree], [theirs / "unseen", tool, "link"])
        )
        allowed += ["os.utime('link', (0, 0), follow_symlinks=False)", "os.lchown('link', -1, os.getgid())"]
        denied += [] if box.sandbox.name == "landlock-ports" else [f"os.stat({str(theirs / 'kit/keys/a')!r})"]
        assert box.possible(allowed + denied, readable=(theirs / "kit",), hidden=(theirs / "kit/keys",)) == allowed


def test_the_network_when_asked_for(box, serve):
    trials = [f"ask({serve()})", "socket.getaddrinfo('localhost', 80)"]
    assert box.possible(trials, network=True) == trials


def test_granted_ports_and_no_others(box, serve):
    granted = (serve(), serve())
    allowed = [f"ask({port})" for port in granted]
    if box.sandbox.name.startswith("container"):
        with pytest.raises(EnvironmentFault, match="cannot reach a granted port"):
            box.possible(allowed, host_ports=granted)
    else:
        assert box.possible([*allowed, f"ask({serve()})"], host_ports=granted) == allowed


@pytest.mark.slow
@pytest.mark.parametrize("box", [NATIVE[0], "container"], indirect=True)
def test_a_gigabyte_of_output_takes_flat_memory(box):
    writer = [*box.python, "import sys\nfor _ in range(1024): sys.stdout.buffer.write(bytes(1 << 20))"]
    tracemalloc.start()
    try:
        done = box.confinement().run(writer, cwd=box.tree, timeout=600, on_line=lambda line: None)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert f"[{(1 << 30) - OUTPUT_LIMIT} bytes cut]".encode() in done.stdout
    assert peak < 32 << 20


def test_a_conversation_with_its_variables_and_exit_code(box):
    argv = ["sh", "-c", 'read -r line; echo "$line $WORD $HOME"; exit 3']
    with box.confinement().talk(argv, cwd=box.tree, timeout=120, env={"WORD": "b", "HOME": "/c"}) as program:
        program.send(b"a\n")
        assert program.stdout.read() == b"a b /c\n"
    assert program.finish().exit_code == 3


def test_a_terminal_only_when_attached(box):
    script = "if (: </dev/tty) 2>/dev/null; then echo has-one >&2; else echo has-none >&2; fi"
    arguments = f"(['sh', '-c', {script!r}], cwd=Path.cwd(), timeout=120)"
    launcher = box.launcher(f"confinement.attach{arguments}; print(confinement.run{arguments}.output, 'over')")
    user, terminal = os.openpty()
    with subprocess.Popen(launcher, cwd=box.tree, preexec_fn=lambda: os.login_tty(terminal)):
        shown = read_until(user, b"over")
    os.close(user)
    os.close(terminal)
    assert [word for word in shown.split() if word.startswith(b"has-")] == [b"has-one", b"has-none"], shown


@pytest.mark.skipif(sys.platform != "linux", reason="macOS cannot follow a child out of its process group")
@pytest.mark.parametrize("box", [*MEMBERS, "none"], indirect=True)
class TestNoOrphan:
    def test_after_the_run(self, box):
        pulse = Pulse(box.tree)
        assert box.confinement().run([*box.python, ESCAPE, "0"], cwd=box.tree, timeout=120).ok
        assert pulse.started()
        assert pulse.ended()

    def test_after_autofix_is_killed(self, box):
        pulse = Pulse(box.tree)
        call = f"confinement.run({[*box.python, ESCAPE, '90']!r}, cwd=Path.cwd(), timeout=120)"
        with subprocess.Popen(box.launcher(call), cwd=box.tree) as autofix:
            started = pulse.started()
            autofix.kill()
        assert started
        assert pulse.ended()
