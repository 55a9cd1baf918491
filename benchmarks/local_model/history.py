"""Make a repository whose history fixes six small bugs, to run `autofix eval` or `autofix evolve` on."""

import argparse
import textwrap
from pathlib import Path

from ruamel.yaml import YAML

from benchmarks.local_model.run import BUGS, git

FIXES = YAML(typ="safe").load(Path(__file__).with_name("fixes.yml"))


def make_history(project: Path) -> None:
    bugs = [BUGS.get(name, {}) | fix for name, fix in FIXES.items()]
    (project / "tests").mkdir(parents=True)
    (project / "pytest.ini").write_text("[pytest]\npythonpath = .\n")
    for bug in bugs:
        (project / f"{bug['module']}.py").write_text(bug["source"])
        (project / "tests" / f"test_{bug['module']}.py").write_text(bug["test"])
    git(project, "init")
    commit(project, "Start the project")
    for bug in bugs:
        (project / f"{bug['module']}.py").write_text(bug["source"].replace(bug["old"], bug["new"]))
        with (project / "tests" / f"test_{bug['module']}.py").open("a") as tests:
            tests.write(f"\n\ndef test_other_inputs():\n{textwrap.indent(bug['check'], '    ')}")
        commit(project, bug["issue"])


def commit(project: Path, message: str) -> None:
    git(project, "add", "--all")
    git(project, "commit", "--message", message)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a new one")
    make_history(parser.parse_args().folder)
