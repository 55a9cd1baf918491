import os
import subprocess
import sys
import termios
import time

import pytest

from autofix.contracts.errors import EnvironmentFault, InputError, Stopped
from autofix.host import process, stop
from autofix.host.capture import OUTPUT_LIMIT, Capture
from tests.host.support import Pulse, read_until


def shell(script, folder, **options):
    return process.run(["sh", "-c", script], cwd=folder, env=dict(os.environ), **{"timeout": 60, **options})


def test_gives_both_streams_and_the_exit_code(tmp_path):
    done = shell("cat; echo complaint >&2; exit 3", tmp_path, stdin=b"\xff input")
    assert (done.exit_code, done.stdout, done.stderr, done.timed_out) == (3, b"\xff input", b"complaint\n", False)


def test_input_that_is_never_read_blocks_nothing(tmp_path):
    assert shell("true", tmp_path, stdin=bytes(1 << 20)).ok


@pytest.mark.parametrize(("ending", "timed_out"), [("true", False), ("sleep 60", True)])
def test_no_child_outlives_the_run(tmp_path, ending, timed_out):
    pulse = Pulse(tmp_path)
    done = shell(f"exec 3>pulse; echo >&3; sleep 60 & {ending}", tmp_path, timeout=1 if timed_out else 60)
    assert done.timed_out == timed_out
    assert pulse.started()
    assert pulse.ended()


def test_no_child_outlives_a_killed_autofix(tmp_path):
    pulse = Pulse(tmp_path)
    script = "from autofix.host import process; import os, pathlib, sys\n"
    script += "process.run(sys.argv[1:], cwd=pathlib.Path.cwd(), env=os.environ, timeout=60)"
    argv = [sys.executable, "-c", script, "sh", "-c", "sleep 0.5; exec 3>pulse; echo >&3; sleep 60"]
    with subprocess.Popen(argv, cwd=tmp_path) as autofix:
        assert pulse.started()
        autofix.kill()
    assert pulse.ended()


def test_a_stop_ends_the_run(tmp_path):
    with pytest.raises(Stopped), stop.when(lambda: True):
        shell("sleep 60", tmp_path)


def test_says_whether_the_program_or_the_folder_is_missing(tmp_path):
    with pytest.raises(EnvironmentFault, match=r"no-such-program.*PATH"):
        process.run(["no-such-program"], cwd=tmp_path, env={}, timeout=60)
    with pytest.raises(EnvironmentFault, match=r"folder .*deleted is gone"):
        shell("true", tmp_path / "deleted")


def test_long_output_keeps_head_and_tail():
    lines = []
    capture = Capture(8, lines.append)
    for chunk in (b"head", b"x" * 50, b"\nsecond\nthi", b"rd\ntail"):
        capture.feed(chunk)
    assert capture.finish() == b"head\n[64 bytes cut]\ntail"
    assert lines == [b"head" + b"x" * 50, b"second", b"third", b"tail"]


def test_the_tail_of_an_endless_line_is_no_line_of_its_own():
    lines = []
    capture = Capture(8, lines.append)
    for chunk in (b"x" * (OUTPUT_LIMIT + 1), b"ok 1\nnext\n"):
        capture.feed(chunk)
    assert lines == [b"x" * OUTPUT_LIMIT, b"next"]


def test_a_conversation_goes_both_ways(tmp_path):
    argv = ["sh", "-c", 'echo ready >&2; while read -r line; do echo "got $line"; done']
    with process.talk(argv, cwd=tmp_path, env=dict(os.environ), timeout=60) as program:
        for word in (b"one\n", b"two\n"):
            program.send(word)
            assert program.stdout.readline() == b"got " + word
    done = program.finish()
    assert (done.stderr, done.timed_out) == (b"ready\n", False)


def test_a_silent_program_cannot_block_its_reader(tmp_path):
    with process.talk(["sleep", "60"], cwd=tmp_path, env=dict(os.environ), timeout=0.2) as program:
        program.send(bytes(1 << 20))
        assert program.stdout.readline() == b""
        assert program.finish().timed_out


def test_a_stop_ends_a_conversation(tmp_path):
    started = time.monotonic()
    talking = process.talk(["sleep", "60"], cwd=tmp_path, env=dict(os.environ), timeout=60)
    with pytest.raises(Stopped), stop.when(lambda: True), talking as program:
        program.stdout.read()
    assert time.monotonic() - started < 50


def test_an_attached_program_gets_keys_and_size_on_a_terminal_of_its_own(tmp_path):
    program = (
        "import os; print('size', *os.get_terminal_size(), os.ttyname(0)); print('got', open('/dev/tty').readline())"
    )
    script = "from autofix.host import process; import pathlib, sys\n"
    script += "sys.exit(process.attach(sys.argv[1:], cwd=pathlib.Path.cwd(), env={}, timeout=60).exit_code)"
    user, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (33, 111))
    settings = termios.tcgetattr(terminal)
    argv = [sys.executable, "-c", script, sys.executable, "-c", f"{program}; exit(7)"]
    with subprocess.Popen(argv, cwd=tmp_path, stdin=terminal, stderr=terminal) as autofix:
        greeting = read_until(user, b"\n").split()
        os.write(user, b"hello\r")
        assert b"got hello" in read_until(user, b"got hello")
    assert greeting[:3] == [b"size", b"111", b"33"]
    assert greeting[3].decode() != os.ttyname(terminal)
    assert (autofix.returncode, termios.tcgetattr(terminal)) == (7, settings)
    os.close(user)
    os.close(terminal)


def test_attaching_needs_a_terminal(tmp_path, capfd):
    with pytest.raises(InputError, match="needs a terminal"):
        process.attach(["true"], cwd=tmp_path, env={}, timeout=60)
