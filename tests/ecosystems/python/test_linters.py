import pytest

from autofix.config.settings import Commands
from autofix.ecosystems.precommit import CONFIG, read_hooks
from autofix.ecosystems.python.layout import PythonLayout
from autofix.ecosystems.python.linters import Linters
from autofix.ecosystems.python.pytest_config import PytestConfig
from tests.ecosystems.python.projects import manifests_of

HOOKS = f"""
    exclude: ^vendor/
    repos:
      - repo: https://github.com/psf/black
        rev: 22.10
        hooks: [{{id: black}}]
      - repo: https://github.com/PyCQA/flake8.git
        rev: {"a1" * 20}  # frozen: 7.1.1
        hooks: [{{id: flake8, additional_dependencies: [flake8-bugbear], files: ^src/}}]
      - repo: https://example.com/hooks
        rev: v1.0
        hooks: [{{id: unheard-of}}]
      - repo: local
        hooks:
          - {{id: types, entry: uv run mypy src, language: system, pass_filenames: false}}
          - {{id: tests, entry: pytest, language: system}}
          - {{id: later, entry: make all, language: system, stages: [pre-push]}}
"""
NOXFILE = """
    HERE = pathlib.Path(__file__).resolve().parent
    CODE = HERE / "src" / "shop"

    def types(session):
        session.run("mypy", f"--config-file={HERE / 'conf'}/mypy.ini", str(CODE), *session.posargs)

    def style(session):
        folders = session.posargs or ["src", os.path.join(HERE, "tests")]
        session.run("flake8", *folders)
"""


def linters_of(folder, files, **commands):
    manifests = manifests_of(folder, {"src/shop/__init__.py": "", "tests/test_shop.py": "", **files})
    layout = PythonLayout(manifests, PytestConfig(manifests))
    return Linters(manifests, layout, Commands(**commands), read_hooks(manifests.tree)).all


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({"requirements-dev.txt": "ruff\nmypy", "tox.ini": "[testenv]\ndeps =\n  flake8\n  mypy >= 1"}, []),
        ({"pyproject.toml": "[tool.pyright]\nstrict = []"}, []),
        ({"pyproject.toml": "[tool.ruff.lint]\n[tool.mypy]"}, ["ruff check", "mypy src/shop"]),
        ({"setup.cfg": "[flake8]\n[mypy]\nfiles = src"}, ["flake8", "mypy"]),
        (
            {"tox.ini": "[testenv:lint]\ncommands = flake8 --exclude tests {posargs:src}"},
            ["flake8 --exclude tests src"],
        ),
        ({"Makefile": "lint:\n\t@uv run python -m mypy --strict src && echo ok"}, ["mypy --strict src"]),
        ({".github/workflows/ci.yml": "- name: ruff in CI\n  run: ruff format --check ."}, ["ruff format ."]),
        ({"noxfile.py": "def lint(session):\n    session.run('pylint', 'src')"}, ["pylint src"]),
        ({"pyproject.toml": "[tool.black]\n[tool.ruff.format]"}, ["ruff check", "ruff format"]),
        ({"ruff.toml": "", ".flake8": ""}, ["ruff check"]),
        ({"ruff.toml": "", ".flake8": "", "requirements-dev.txt": "flake8"}, ["ruff check", "flake8"]),
        ({CONFIG: HOOKS, "mypy.ini": "[mypy]"}, []),  # the hooks run mypy
        ({CONFIG: "repos: [broken"}, []),
        ({"Makefile": "SRC = $(A) tests\nA := src\nlint:\n\tuv run --group lint mypy $(SRC)"}, ["mypy src tests"]),
        (
            {"Makefile": "tidy:\n\truff check --fix .\nlint:\n\truff check src && mypy"},
            ["ruff check src", "mypy src/shop"],
        ),
        ({"noxfile.py": NOXFILE}, ["flake8 src tests", "mypy --config-file=conf/mypy.ini src/shop"]),
    ],
)
def test_only_what_the_project_uses_is_run(tmp_path, files, expected):
    assert [" ".join([*it.argv, *(it.targets or ())]) for it in linters_of(tmp_path, files)] == expected


def test_a_whole_command_in_one_quoted_word_is_no_call(tmp_path):
    assert linters_of(tmp_path, {"Makefile": "help:\n\t'python -m flake8 src'\n"}) == []


def test_a_configured_command_replaces_its_kind(tmp_path):
    found = linters_of(tmp_path, {"pyproject.toml": "[tool.ruff]\n[tool.mypy]\n[tool.black]"}, lint=("make", "lint"))
    assert [linter.name for linter in found] == ["make lint", "mypy", "black"]


@pytest.mark.parametrize(
    ("files", "name", "reason"),
    [
        ({"noxfile.py": "def types(session):\n    session.run('mypy', *find())"}, "mypy $?", "arguments in noxfile.py"),
        ({"Makefile": "lint:\n\tflake8 $(FROM_OUTSIDE)"}, "flake8 $(FROM_OUTSIDE)", "arguments in Makefile"),
        ({"tox.ini": "[testenv]\ncommands =\n  mypy src\n  mypy tests"}, "mypy tests", "one call"),
        ({"Makefile": "lint:\n\tuv run ty check"}, "ty check", "does not know"),
    ],
)
def test_a_call_that_does_not_run_is_named(tmp_path, files, name, reason):
    [linter] = [linter for linter in linters_of(tmp_path, files) if linter.left_out]
    assert linter.name == name
    assert reason in linter.left_out


def test_hooks_keep_their_pins_and_filters(tmp_path):
    paths = ["src/a.py", "src/a.md", "b.py", "vendor/c.py", "tool"]
    manifests = manifests_of(tmp_path, {CONFIG: HOOKS, **dict.fromkeys(paths, "#!/usr/bin/env python3\n")})
    (tmp_path / "tool").chmod(0o755)
    black, flake8, *others = read_hooks(manifests.tree)
    assert (black.requirements, flake8.requirements) == (("black==22.10",), ("flake8==7.1.1", "flake8-bugbear"))
    assert [path for path in paths if black.covers(tmp_path, path)] == ["src/a.py", "b.py", "tool"]
    assert [path for path in paths if flake8.covers(tmp_path, path)] == ["src/a.py"]
    assert [hook.id for hook in others if hook.left_out] == ["unheard-of", "tests", "later"]
