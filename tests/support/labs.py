"""A real lab on a real repository, without a job around it."""

import tempfile
from pathlib import Path

from autofix.config.settings import Settings
from autofix.host.home import Home
from autofix.host.sandbox import SANDBOXES, choose_sandbox
from autofix.host.store import FILE, Entry, Store
from autofix.host.tree import Tree
from autofix.lab.copies import CopyInputs
from autofix.lab.detect import find_project
from autofix.lab.lab import Lab
from tests.support.repos import content_of
from tests.support.tools import SANDBOX


def open_lab(repo_path, settings=None, changed=()):
    settings = settings or Settings()
    home = Home.locate()
    home.root.mkdir(parents=True, exist_ok=True)
    folder = Path(tempfile.mkdtemp(dir=home.root))
    store = Store.create(folder / "git")
    store.fetch(repo_path, ["HEAD:refs/heads/base", "refs/tags/*:refs/tags/*"])
    base = store.git.text("rev-parse", "base")
    project = find_project(Tree(store, store.tree_of(base)), settings, changed)
    tools = CopyInputs(store, project, settings, SANDBOXES[choose_sandbox(SANDBOX or "auto").sandbox], repo_path)
    return Lab(tools, base, home=home, source=str(repo_path), folder=folder)


def tree_with(lab, files, start=None):
    """The id of the base's tree with these files written, or for None removed."""
    entries = {
        path: None if content is None else Entry(FILE, lab.store.add_blob(content_of(content)))
        for path, content in files.items()
    }
    return lab.store.overlay(start or lab.base.id, entries)
