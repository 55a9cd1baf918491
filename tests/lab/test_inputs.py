"""A cache never changes an answer: what set-up builds follows the tree and the toolchain."""

import json
import os
import random
import shutil
import subprocess

import pytest

from autofix.config.settings import Grants
from autofix.ecosystems.kit import file_reads
from tests.lab.scripted import FILES, SETTINGS, shell
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo
from tests.support.tools import need

GENERATING = FILES | {"setup.sh": FILES["setup.sh"] + "cat rates/* > deps/rates\n", "rates/a": "20\n"}
STAMP = "cat deps/stamp"
SETUPTOOLS = '[build-system]\nrequires = ["setuptools"]\nbuild-backend = "setuptools.build_meta"\n'


def printed(lab, script, changes=None):
    return shell(lab, tree_with(lab, changes or {}), script)[0]


def place(lab, changes=None):
    """The folder of the copy that serves the changed tree."""
    return lab.execute(tree_with(lab, changes or {}), lambda checkout: checkout.tree)[0]


def test_generated_files_follow_the_tree_and_other_changes_share_the_copy(tmp_path):
    lab = open_lab(Repo(tmp_path, GENERATING).path, SETTINGS)
    assert printed(lab, "cat deps/rates", {"rates/a": "99\n"}) == "99"
    assert printed(lab, "cat deps/rates", {"rates/b": "7\n"}) == "20\n7"
    assert printed(lab, "cat deps/rates") == "20"
    assert printed(lab, STAMP, {"code.txt": "changed", "tests/test_new.sh": ""}) == printed(lab, STAMP)
    assert printed(lab, STAMP, {".changeset/fix.md": "Fixed."}) == printed(lab, STAMP)


def test_a_later_base_gets_its_own_history_and_is_set_up_only_if_it_builds_otherwise(tmp_path):
    repo = Repo(tmp_path, GENERATING)
    first = printed(open_lab(tmp_path, SETTINGS), STAMP)
    repo.commit({"code.txt": "later"})
    lab = open_lab(tmp_path, SETTINGS)
    assert printed(lab, f"{STAMP}; git rev-parse HEAD").split() == [first, lab.base_commit]
    repo.commit({"rates/a": "21\n"})
    assert printed(open_lab(tmp_path, SETTINGS), "cat deps/rates") == "21"


def test_a_committed_file_that_set_up_writes_anew_stays_as_written(tmp_path):
    files = GENERATING | {"setup.sh": "cp rates/a rates.txt", "rates.txt": "outdated\n"}
    lab = open_lab(Repo(tmp_path, files).path, SETTINGS)
    assert printed(lab, "cat rates.txt; echo spoilt > rates.txt") == "20"
    assert printed(lab, "cat rates.txt", {"code.txt": "changed"}) == "20"


def test_without_access_times_every_file_counts_as_read(tmp_path, monkeypatch):
    monkeypatch.setattr(file_reads, "_records_reads", lambda checkout: False)
    lab = open_lab(Repo(tmp_path, FILES).path, SETTINGS)
    assert printed(lab, STAMP, {"code.txt": "changed"}) != printed(lab, STAMP)


def test_a_changed_script_that_set_up_calls_gets_no_credentials(tmp_path, monkeypatch):
    monkeypatch.setenv("ACME_TOKEN", "letmein-0123456789")
    look = 'echo "${ACME_TOKEN:+has it}" > seen'
    files = FILES | {"setup.sh": "sh helper.sh", "helper.sh": look}
    lab = open_lab(
        Repo(tmp_path, files).path, SETTINGS.model_copy(update={"grants": Grants(registry_env=("ACME_TOKEN",))})
    )
    assert (printed(lab, "cat seen"), printed(lab, "cat seen", {"helper.sh": f"{look}\n"})) == ("has it", "")


def test_a_node_that_is_swapped_or_upgraded_in_place_is_seen(tmp_path, monkeypatch):
    need("npm")
    Repo(tmp_path / "repo", {"package.json": '{"scripts": {"test": "node --test"}}'})
    real, wrapper = shutil.which("node"), tmp_path / "other/bin/node"
    wrapper.parent.mkdir(parents=True)
    open_lab(tmp_path / "repo").pool.environment()
    monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")
    for version in ("v98.0.0", "v99.0.0"):
        wrapper.write_text(f'#!/bin/sh\n[ "$1" = --version ] && echo {version} || exec {os.path.realpath(real)} "$@"\n')
        wrapper.chmod(0o755)
        assert open_lab(tmp_path / "repo").pool.environment().versions["node"] == version


def node_files(hook):
    scripts = {hook: "node generate.js", "test": "node --test"}
    return {
        "package.json": json.dumps({"name": "shop", "scripts": scripts}),
        "generate.js": "require('fs').copyFileSync('rate.json', 'made.json')",
        "rate.json": "1",
        "index.js": "module.exports = 1",
    }


@pytest.mark.parametrize("hook", ["postinstall", pytest.param("prepare", marks=pytest.mark.slow)])
def test_what_an_npm_script_generates_follows_the_tree(tmp_path, hook):
    need("npm")
    lab = open_lab(Repo(tmp_path, node_files(hook)).path)
    assert (printed(lab, "cat made.json"), printed(lab, "cat made.json", {"rate.json": "2"})) == ("1", "2")
    assert place(lab, {"index.js": "", "test/new.test.js": ""}) == place(lab)


@pytest.mark.slow
def test_a_packed_npm_dependency_follows_the_tree_and_a_linked_one_needs_no_set_up(tmp_path):
    need("npm")

    def packed(value):
        folder = tmp_path / "package"
        folder.mkdir(exist_ok=True)
        (folder / "package.json").write_text('{"name": "packed", "version": "1.0.0"}')
        (folder / "index.js").write_text(value)
        subprocess.run(["tar", "cf", "packed.tar", "package"], cwd=tmp_path, env={"PATH": os.defpath}, check=True)
        return {"packed.tar": (tmp_path / "packed.tar").read_bytes()}

    wanted = {"packed": "file:packed.tar", "linked": "file:linked"}
    files = {
        "package.json": json.dumps({"dependencies": wanted, "scripts": {"test": "node --test"}}),
        "linked/package.json": '{"name": "linked", "version": "1.0.0"}',
        "linked/index.js": "1",
    }
    repo, show = Repo(tmp_path / "repo", files | packed("1")), "cat node_modules/packed/index.js"
    lab = open_lab(repo.path)
    assert printed(lab, show, packed("2")) == "2"
    assert place(lab, {"linked/index.js": "2", "new.js": ""}) == place(lab)
    repo.commit(packed("3"))
    assert printed(open_lab(repo.path), show) == "3"


@pytest.mark.slow
def test_a_plain_python_package_is_installed_again_only_for_a_new_version(tmp_path):
    project = '[project]\nname = "shop"\ndynamic = ["version"]\nreadme = "README.md"\nscripts = {shop = "shop:main"}\n'
    version = '[tool.setuptools.dynamic]\nversion = {attr = "shop.__version__"}\n'
    module = "src/shop/__init__.py"
    files = {"pyproject.toml": SETUPTOOLS + project + version, module: '__version__ = "1"\n', "README.md": "Shop"}
    lab = open_lab(Repo(tmp_path, files).path)
    ordinary = {module: files[module] + "PRICE = 2\n", "src/shop/new.py": "", "README.md": "", "tests/test_a.py": ""}
    assert place(lab, ordinary) == place(lab)
    ask = "python -c \"from importlib.metadata import version; print(version('shop'))\""
    assert printed(lab, ask, {module: '__version__ = "2"\n'}) == "2"


@pytest.mark.slow
def test_what_a_hatch_hook_generates_follows_the_tree(tmp_path):
    hook = """
        import shutil
        from hatchling.builders.hooks.plugin.interface import BuildHookInterface
        class Hook(BuildHookInterface):
            def initialize(self, version, build_data):
                shutil.copy("rate.txt", "shop/rate.py")
    """
    project = '[project]\nname = "shop"\nversion = "1"\n[tool.hatch.build.hooks.custom]\n'
    backend = '[build-system]\nrequires = ["hatchling"]\nbuild-backend = "hatchling.build"\n'
    files = {"pyproject.toml": backend + project, "hatch_build.py": hook, "rate.txt": "1", "shop/__init__.py": ""}
    lab = open_lab(Repo(tmp_path, files).path)
    assert printed(lab, "cat shop/rate.py", {"rate.txt": "2"}) == "2"
    assert place(lab, {"shop/__init__.py": "PRICE = 2"}) == place(lab)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("requires", "backend", "settings"),
    [
        (
            '"hatchling", "hatch-vcs"',
            "hatchling.build",
            'dynamic = ["version"]\n[tool.hatch]\nversion.source = "vcs"\n'
            'build.hooks.vcs.version-file = "shop/_version.py"',
        ),
        ('"pdm-backend"', "pdm.backend", 'version = "1"'),
        ('"poetry-core"', "poetry.core.masonry.api", 'version = "1"'),
        ('"flit_core"', "flit_core.buildapi", 'dynamic = ["version", "description"]'),
    ],
)
def test_other_back_ends_share_one_install_too(tmp_path, requires, backend, settings):
    project = f'[build-system]\nrequires = [{requires}]\nbuild-backend = "{backend}"\n[project]\nname = "shop"\n'
    code = '"A shop."\n__version__ = "1"\n'
    lab = open_lab(Repo(tmp_path, {"pyproject.toml": project + settings, "shop/__init__.py": code}).path)
    assert place(lab, {"shop/__init__.py": f"{code}PRICE = 2\n", "shop/new.py": ""}) == place(lab)


@pytest.mark.slow
def test_a_listed_package_is_installed_once_a_test_imports_it(tmp_path):
    project = '[project]\nname = "shop"\nversion = "1"\noptional-dependencies = {old = ["six"]}\n'
    repo = Repo(tmp_path, {"pyproject.toml": project, "tests/test_a.py": "def test_a(): pass"})
    open_lab(tmp_path).pool.environment()
    repo.commit({"tests/test_b.py": "import six"})
    assert printed(open_lab(tmp_path), "python -c 'import six; print(six.PY3)'") == "True"


@pytest.mark.slow
@pytest.mark.parametrize(("output", "is_shared"), [("dist/rate.json", True), ("made.json", False)])
def test_a_build_at_install_needs_no_set_up_if_it_only_makes_the_entry_points(tmp_path, output, is_shared):
    need("npm")
    scripts = {
        "postinstall": "npm run build",
        "build": f"mkdir -p dist && cp rate.json {output}",
        "test": "node --test",
    }
    package = json.dumps({"name": "shop", "main": "dist/rate.json", "scripts": scripts})
    lab = open_lab(Repo(tmp_path, {"package.json": package, "rate.json": "1"}).path)
    assert (place(lab, {"rate.json": "2"}) == place(lab)) is is_shared


# Each of these holds a 1 or a 2, and reaches the tests another way: generated, copied by an install, or as it is.
SOURCES = ("rate.txt", "libs/money/money.py", "shop.py")
SERIES = {
    "pyproject.toml": SETUPTOOLS,
    "setup.py": """
        import setuptools, shutil
        shutil.copy("rate.txt", "rate.py")
        setuptools.setup(name="shop", version="1", py_modules=["shop"])
    """,
    "requirements-test.txt": "./libs/money",
    "libs/money/pyproject.toml": f'{SETUPTOOLS}[project]\nname = "money"\nversion = "1"\n',
    "test_values.py": "import money, rate, shop\n"
    + "".join(f"def test_{name}():\n    assert {name}.VALUE == 1\n" for name in ("rate", "money", "shop")),
}


@pytest.mark.slow
def test_warm_and_cold_caches_give_the_same_verdicts_over_a_series_of_changes(tmp_path, monkeypatch):
    chance, values = random.Random(13), dict.fromkeys(SOURCES, 1)

    def files():
        return {path: f"VALUE = {value}\n" for path, value in values.items()}

    def verdicts(home, changes):
        monkeypatch.setenv("AUTOFIX_HOME", str(tmp_path / home))
        lab = open_lab(repo.path)
        run = lab.test(tree_with(lab, changes))
        assert run.problem is None
        return [result.outcome.value for result in run.results]

    repo = Repo(tmp_path / "repo", SERIES | files())
    verdicts("warm", {})
    for step, path in enumerate(chance.sample(SOURCES, len(SOURCES))):
        values[path] = 3 - values[path]
        expected = ["passed" if value == 1 else "failed" for value in values.values()]
        as_a_change = verdicts("warm", files())
        repo.commit(files())
        assert as_a_change == verdicts("warm", {}) == verdicts(f"cold-{step}", {}) == expected, path
