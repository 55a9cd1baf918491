"""A container image made of this machine's own shell and Python, since tests reach no image registry."""

import functools
import os
import re
import subprocess
import tarfile
from pathlib import Path

import pytest

from tests.support.tools import need

IMAGE = "localhost/autofix-test"
PYTHON = Path("/usr/bin/python3")


def container_image(base, monkeypatch):
    """Points podman at a store of the tests' own that holds the image."""
    folders = [need("podman").parent, need("runc").parent]
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *map(str, folders)]))
    monkeypatch.setenv("CONTAINERS_CONF", str(base / "containers.conf"))
    monkeypatch.setenv("CONTAINERS_STORAGE_CONF", str(base / "storage.conf"))
    if not PYTHON.exists() or os.geteuid():
        pytest.skip("the test image needs root and the system's python3")
    _build(base)
    return IMAGE


@functools.cache
def _build(base):
    (base / "containers.conf").write_text(
        "[containers]\ndefault_ulimits = []\n"
        '[engine]\nruntime = "runc"\ncgroup_manager = "cgroupfs"\nevents_logger = "none"\n'
    )
    (base / "storage.conf").write_text(
        f'[storage]\ndriver = "vfs"\ngraphroot = "{base}/images"\nrunroot = "{base}/r"\n'
    )
    ask = "import json, multiprocessing.synchronize, socket, fcntl, signal, encodings.idna, sys\n"
    ask += "print(*(getattr(module, '__file__', None) or '' for module in sys.modules.values()))"
    modules = subprocess.check_output([PYTHON, "-I", "-S", "-c", ask], text=True).split()
    programs = [str(PYTHON), "/bin/sh", *(module for module in modules if module.endswith(".so"))]
    libraries = re.findall(r"(/\S+) \(0x", subprocess.check_output(["ldd", *programs], text=True))
    with tarfile.open(base / "image.tar", "w", dereference=True) as archive:
        for path in {*programs, *modules, *libraries}:
            archive.add(path)
    subprocess.run(["podman", "import", "--quiet", base / "image.tar", IMAGE], check=True, capture_output=True)
