"""The bundle check, with a shell script in place of Expo's program."""

from types import SimpleNamespace

import pytest

from autofix.contracts.devices import Platform
from autofix.ecosystems.react_native.bundle import check_bundle
from tests.lab.scripted import FILES, SETTINGS
from tests.support.labs import open_lab
from tests.support.repos import Repo


@pytest.mark.parametrize(("script", "has_run"), [("mkdir -p .expo/export", True), ("echo Install it?", False)])
def test_only_an_export_that_wrote_something_passes(tmp_path, script, has_run):
    lab = open_lab(Repo(tmp_path, FILES).path, SETTINGS)

    def check(checkout):
        checkout.write("node_modules/.bin/expo", f"#!/bin/sh\n{script}\n".encode())
        (checkout.tree / "node_modules/.bin/expo").chmod(0o755)
        return check_bundle(checkout, SimpleNamespace(folder=".", path=str), Platform.ANDROID, expo=True)

    assert lab.execute(lab.base.id, check)[0].problem == (None if has_run else "Install it?")
