import pytest

from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.doctests import with_doctests_of
from autofix.ecosystems.python.interpreter import required_python
from autofix.ecosystems.python.known_packages import plugins_for
from autofix.ecosystems.python.plan import InstallPlan
from autofix.ecosystems.python.pytest_config import PytestConfig
from autofix.ecosystems.python.requirements import specifier
from tests.ecosystems.python.projects import manifests_of

PROJECT = "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['attrs']\n"
DECLARATIONS = {
    "group": {"pyproject.toml": PROJECT + "[dependency-groups]\na = ['mock']\ntest = [{include-group = 'a'}]"},
    "extra": {
        "pyproject.toml": PROJECT + "[project.optional-dependencies]\na = ['mock']\ntests = ['shop[a]']\nb = ['six']"
    },
    "pdm": {"pyproject.toml": PROJECT + "[tool.pdm.dev-dependencies]\ntest = ['mock']"},
    "hatch": {"pyproject.toml": PROJECT + "[tool.hatch.envs.default]\ndependencies = ['mock']"},
    "poetry": {
        "pyproject.toml": "[tool.poetry.dependencies]\npython = '^3.9'\nattrs = '*'\n"
        "[tool.poetry.group.dev.dependencies]\nmock = '*'\nsphinx = '*'"
    },
    "pipenv": {"Pipfile": "[packages]\nattrs = '*'\n[dev-packages]\nmock = '*'"},
    "files": {"requirements/base.txt": "attrs # why", "requirements/test.txt": "-r base.txt\nmock"},
    "utf-16": {"requirements.txt": "attrs\r\nmock\r\n".encode("utf-16")},
    "bom": {"requirements.txt": "attrs\r\nmock\r\n".encode("utf-8-sig")},
    "tox": {"pyproject.toml": PROJECT, "tox.ini": "[testenv]\ndeps =\n  py{310,311}: mock\n  py27: six"},
    "nox": {
        "pyproject.toml": PROJECT,
        "noxfile.py": "def unit(session):\n    session.install('mock', '-e', '.')\n    session.run('pytest')",
    },
    "setup.py": {"setup.py": "MORE = ['mock']\nsetup(name='shop', install_requires=['attrs'], tests_require=MORE)"},
    "setup.cfg": {"setup.cfg": "[options]\ninstall_requires = attrs\n[options.extras_require]\ntesting =\n  mock"},
}
LOCKS = {
    "uv.lock": "[[package]]\nname = 'attrs'\nversion = '23.1.0'\nsource = {registry = 'https://example.com'}\n"
    "[[package]]\nname = 'shop'\nversion = '1'\nsource = {editable = '.'}",
    "poetry.lock": "[[package]]\nname = 'Attrs'\nversion = '23.1.0'",
    "pdm.lock": "[[package]]\nname = 'attrs'\nversion = '23.1.0'\ngroups = ['default']",
    "pylock.toml": "[[packages]]\nname = 'attrs'\nversion = '23.1.0'",
    "Pipfile.lock": '{"default": {"attrs": {"version": "==23.1.0"}}}',
}


def plan_of(folder, files, requested=(), root="."):
    return InstallPlan(Declarations(manifests_of(folder, files, root)), 11, requested)


@pytest.mark.parametrize("files", DECLARATIONS.values(), ids=DECLARATIONS)
def test_test_dependencies_are_found_wherever_they_stand(tmp_path, files):
    assert sorted(plan_of(tmp_path, files).attempts(set())[0]) == ["attrs", "mock"]


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_pins_versions(tmp_path, name):
    assert plan_of(tmp_path, {"pyproject.toml": PROJECT, name: LOCKS[name]}).constraints == ["attrs==23.1.0"]


def test_a_request_is_an_extra_or_replaces_a_requirement(tmp_path):
    plan = plan_of(tmp_path, DECLARATIONS["extra"], ["b", "attrs==22.1.0"])
    assert sorted(plan.attempts(set())[0]) == ["attrs==22.1.0", "mock", "six"]


def test_a_workspace_sibling_never_comes_from_an_index(tmp_path):
    files = {
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['*']",
        "shop/pyproject.toml": PROJECT.replace("attrs", "till") + "[tool.uv.sources]\ntill = {workspace = true}",
        "till/pyproject.toml": "[project]\nname = 'till'",
    }
    assert plan_of(tmp_path, files, root="shop").attempts(set()) == [["-e ../till"]]


def test_only_a_change_of_dependencies_changes_the_summary(tmp_path):
    def summary(text):
        return Declarations(manifests_of(tmp_path, {"pyproject.toml": text})).summary()

    assert summary(PROJECT) == summary(PROJECT.replace("'1'", "'2'")) != summary(PROJECT.replace("attrs", "attrs<20"))


@pytest.mark.parametrize(
    ("poetry", "standard"), [("^1.2", ">=1.2,<2"), ("^0.2.3", ">=0.2.3,<0.3"), ("~1.2", ">=1.2,<1.3"), ("1.*", "==1.*")]
)
def test_poetry_constraints(poetry, standard):
    assert specifier(poetry) == standard


def test_poetry_names_the_python(tmp_path):
    assert required_python(Declarations(manifests_of(tmp_path, DECLARATIONS["poetry"]))) == "<4,>=3.9"


def test_the_pytest_configuration_names_its_plugins(tmp_path):
    files = {"tox.ini": "[pytest]\naddopts = --cov=shop -nauto\nasyncio_mode = auto"}
    config = PytestConfig(manifests_of(tmp_path, files))
    assert plugins_for(config, [], "def test(mocker): ...") == [
        *("pytest-cov", "pytest-xdist", "pytest-asyncio", "pytest-mock")
    ]


def test_a_doctest_is_split_from_the_fix_beside_it():
    before, after = b"def one():\n    return 2\n", b'def one():\n    """>>> one()\n    1"""\n    return 1\n'
    assert with_doctests_of(before, after) == after.replace(b"return 1", b"return 2")
    assert with_doctests_of(before, before.replace(b"2", b"1")) is None
