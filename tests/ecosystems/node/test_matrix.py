from datetime import UTC, datetime

import pytest

from tests.ecosystems.node.specimens import manifest
from tests.support import tools
from tests.support.labs import open_lab
from tests.support.repos import Repo


@pytest.mark.parametrize(
    ("lines", "cells"),
    [
        ("node-version: [18.x, 98.10.x]", ["Node.js 98"]),
        ("node:\n  - 18\n  - '97'\nsteps:\n  - timeout-minutes: 99", ["Node.js 97"]),
        ("node-version: 10.99", ["Node.js 16"]),
        ("timeout-minutes: 99", []),
    ],
)
def test_the_newest_node_of_ci_is_another_cell(tmp_path, lines, cells):
    tools.need("npm")
    files = {"package.json": manifest("node --test"), ".github/workflows/ci.yml": f"{lines}\n"}
    assert open_lab(Repo(tmp_path, files).path).project.matrix_cells(datetime.now(UTC)) == cells


@pytest.mark.parametrize(
    ("files", "year", "cells"),
    [
        ({}, 2022, ["Node.js 16"]),
        ({".nvmrc": "v18.2.0\n"}, 2022, ["Node.js 18"]),
        ({".node-version": "98\n"}, 2022, []),
        ({".github/workflows/ci.yml": "node-version: lts/*\n"}, 2023, ["Node.js 18"]),
    ],
)
def test_an_older_node_that_the_base_pins_or_had_in_its_day_is_another_cell(tmp_path, files, year, cells):
    tools.need("npm")
    project = open_lab(Repo(tmp_path, {"package.json": manifest("node --test"), **files}).path).project
    assert project.matrix_cells(datetime(year, 6, 1, tzinfo=UTC)) == cells
