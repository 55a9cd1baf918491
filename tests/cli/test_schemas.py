from pathlib import Path

from autofix.cli.schemas import schemas


def test_the_exported_schemas_are_current():
    exported = {path.name: path.read_text() for path in (Path(__file__).parents[2] / "schemas").iterdir()}
    assert exported == schemas(), "run `make schemas`"
