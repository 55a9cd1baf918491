"""A real PostgreSQL on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

from tests.support.tools import need

NOBODY = 65534


@contextmanager
def postgres(password):
    """Yields its port. The user is `shop`."""
    packaged = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    programs = need(str(packaged[-1]) if packaged else "initdb").parent
    folder = Path(tempfile.mkdtemp())
    (folder / "password").write_text(password)
    owner = {"user": NOBODY, "group": NOBODY} if os.geteuid() == 0 else {}  # it refuses to run as root
    if owner:
        shutil.chown(folder, **owner)

    def run(program, *arguments):
        subprocess.run([programs / program, "-D", "data", *arguments], cwd=folder, check=True, **owner)

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    settings = f"-p {port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
    try:
        run("initdb", "--username=shop", "--auth=scram-sha-256", "--pwfile=password", "--no-sync", "--encoding=UTF8")
        run("pg_ctl", "start", "--log=log", "-o", settings)
        try:
            yield port
        finally:
            run("pg_ctl", "stop", "--mode=immediate")
    finally:
        shutil.rmtree(folder)
