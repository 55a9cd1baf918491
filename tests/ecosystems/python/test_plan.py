import pytest

from autofix.ecosystems.python.declarations import Declarations
from autofix.ecosystems.python.doctests import with_doctests_of
from autofix.ecosystems.python.interpreter import required_python
from autofix.ecosystems.python.known_packages import plugins_for
from autofix.ecosystems.python.matrix import other_cells
from autofix.ecosystems.python.plan import InstallPlan
from autofix.ecosystems.python.pytest_config import PytestConfig
from autofix.ecosystems.python.requirements import specifier
from autofix.ecosystems.python.tox import Tox
from tests.ecosystems.python.projects import manifests_of

PROJECT = "[project]\nname = 'shop'\nversion = '1'\ndependencies = ['attrs']\n"
DECLARATIONS = {
    "group": {"pyproject.toml": PROJECT + "[dependency-groups]\na = ['mock']\ntest = [{include-group = 'a'}]"},
    "extra": {
        "pyproject.toml": PROJECT + "[project.optional-dependencies]\na = ['mock']\ntests = ['shop[a]']\nb = ['six']"
    },
    "uv's default groups": {
        "pyproject.toml": PROJECT + "[dependency-groups]\na = ['mock']\nb = ['six']\n[tool.uv]\ndefault-groups = ['a']"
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
    "tox, not its mypy cell": {
        "pyproject.toml": PROJECT,
        "tox.ini": "[tox]\nenvlist = py311-{tests,mypy}\n[testenv]\ndeps =\n  tests: mock\n  mypy: six\n"
        "commands =\n  tests: pytest\n  mypy: pytest -k mypy",
    },
    "tox's named section": {
        "pyproject.toml": PROJECT,
        "tox.ini": "[tox]\nenvlist = unit, docs\n[testenv:{unit,slow}]\ndeps = mock\ncommands = pytest {posargs}",
    },
    "nox with a group": {
        "pyproject.toml": PROJECT + "[dependency-groups]\na = ['mock']",
        "noxfile.py": "def unit(session):\n    session.install('--group', 'a')\n    session.run('pytest')",
    },
    "hatch inherits": {
        "pyproject.toml": PROJECT + "[dependency-groups]\na = ['mock']\n[tool.hatch.envs]\n"
        "default.dependency-groups = ['a']\ntest.extra-dependencies = ['attrs']"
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


OPTIONAL = PROJECT + "optional-dependencies = {a = ['mock'], b = ['six']}\n[dependency-groups]\nc = ['idna']\n"


def workflow(*commands, job=""):
    steps = "".join(f"      - run: {command}\n" for command in commands)
    docs = "  docs:\n    steps:\n      - run: pip install pytz && pytest docs\n"
    return {".github/workflows/ci.yml": f"jobs:\n{docs}  unit:\n    {job}\n    steps:\n{steps}"}


def plan_of(folder, files, requested=(), root="."):
    return InstallPlan(Declarations(manifests_of(folder, files, root)), 11, requested)


@pytest.mark.parametrize("files", DECLARATIONS.values(), ids=DECLARATIONS)
def test_test_dependencies_are_found_wherever_they_stand(tmp_path, files):
    assert sorted(plan_of(tmp_path, files).attempts(set())[0]) == ["attrs", "mock"]


@pytest.mark.parametrize("name", LOCKS)
def test_a_lock_pins_versions(tmp_path, name):
    assert plan_of(tmp_path, {"pyproject.toml": PROJECT, name: LOCKS[name]}).constraints == ["attrs==23.1.0"]


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("uv.lock", "sdist = {hash = 'sha256:aa'}\nwheels = [{hash = 'sha256:bb'}]"),
        ("poetry.lock", "files = [{hash = 'sha256:aa'}, {hash = 'sha256:bb'}]"),
        ("poetry.lock", "[metadata.files]\nattrs = [{hash = 'sha256:aa'}, {hash = 'sha256:bb'}]"),
        ("pylock.toml", "sdist.hashes.sha256 = 'aa'\nwheels = [{hashes.sha256 = 'bb'}]"),
    ],
)
def test_a_lock_gives_the_hashes_of_its_files(tmp_path, name, text):
    [pin] = plan_of(tmp_path, {name: f"[[package]]\nname = 'attrs'\nversion = '1'\n{text}"}).constraints
    assert sorted(pin.split()) == ["--hash=sha256:aa", "--hash=sha256:bb", "attrs==1"]


def test_two_locked_versions_for_one_python_pin_neither(tmp_path):
    entry = "[[package]]\nname = 'six'\nversion = '{}'\nresolution-markers = {}\n"
    lock = entry.format(1, ["old", "new"]) + entry.format(2, ["new"])
    assert plan_of(tmp_path, {"uv.lock": lock}).constraints == ["six==1; (old)"]


def test_a_type_checker_gets_the_libraries_that_are_listed_for_it(tmp_path):
    files = {"pyproject.toml": OPTIONAL + "typing = ['mypy', 'pyright', 'pytest-mypy-plugins', 'shop[a]', 'pytz']"}
    assert sorted(plan_of(tmp_path, files).for_type_checks()) == ["mock", "pytz"]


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


@pytest.mark.parametrize(
    ("files", "wanted"),
    [
        (workflow("uv sync --all-extras --group=c", "uv run pytest"), ["idna", "mock", "six"]),
        (workflow("uv run --extra b coverage run -m pytest"), ["six"]),
        (workflow("pip install -U uv -e '.[a]' --only-binary numpy $MORE", "pytest", "pip install six"), ["mock"]),
        (workflow("poetry install -E 'a b' --with c", "poetry run pytest"), ["idna", "mock", "six"]),
        (
            workflow("make check") | {"Makefile": "X = a\ncheck: deps\n\tpytest\ndeps:\n\t@pip install .[$(X)]"},
            ["mock"],
        ),
        (workflow("ci/go") | {"ci/go": 'F="more.txt"\npip install -r "$F"\npytest', "more.txt": "six"}, ["six"]),
        ({"justfile": "install:\n    uv sync --extra a\ndocs:\n    uv sync --extra b"}, ["mock"]),
        ({".github/workflows/ci.yml": "jobs: [not yaml"}, []),
    ],
)
def test_what_ci_installs_for_the_tests_is_installed(tmp_path, files, wanted):
    assert sorted(plan_of(tmp_path, {"pyproject.toml": OPTIONAL} | files).attempts(set())[0]) == ["attrs", *wanted]


@pytest.mark.parametrize(
    "files",
    [
        {"tox.ini": "[tox]\nenvlist = six{1,2,main}\n[testenv]\ncommands=pytest\ndeps =\n six1: six==1\n six2: six==2"},
        workflow("pip install six==${{ matrix.six }}", "pytest", job="strategy: {matrix: {six: [2, 1, main]}}"),
    ],
)
def test_another_cell_of_the_matrix_goes_before_the_lock(tmp_path, files):
    lock = {"poetry.lock": "[[package]]\nname = 'six'\nversion = '2'"}
    declared = Declarations(manifests_of(tmp_path, files | lock))
    [cell] = (it for it in other_cells(declared).values() if not it.minor)
    usual, other = InstallPlan(declared, 11), InstallPlan(declared, 11, cell=cell)
    assert (usual.attempts(set())[0], usual.constraints) == (["six==2"], ["six==2"])
    assert (other.attempts(set()), other.constraints) == ([["six==1"]], [])


def test_a_member_is_set_up_and_run_as_from_the_top(tmp_path):
    files = {
        "tox.ini": "[testenv]\ndeps = -r shop/deps.txt\ncommands = pytest shop/tests",
        "shop/pyproject.toml": PROJECT,
        "shop/deps.txt": "-e till\n-e shop\n./libs/cart[a]\ntill",
        **dict.fromkeys(["shop/tests/test_a.py", "till/setup.py", "libs/cart/pyproject.toml"], ""),
    }
    assert plan_of(tmp_path, files, root="shop").attempts(set()) == [["attrs", "-e ../till", "../libs/cart[a]", "till"]]
    assert PytestConfig(manifests_of(tmp_path, {}, "shop")).calls.folder == ".."


def test_a_backslash_continues_a_requirement(tmp_path):
    files = {"setup.cfg": "[options]\ninstall_requires =\n  attrs>=1, \\\n    <99"}
    assert [line.replace(" ", "") for line in plan_of(tmp_path, files).attempts(set())[0]] == ["attrs>=1,<99"]


def test_the_last_requested_version_replaces_every_other(tmp_path):
    files = {"pyproject.toml": PROJECT + "[tool.uv.sources]\nattrs = {git = 'https://example.com/attrs'}"}
    plan = plan_of(tmp_path, files, ["attrs==20.1", "attrs<20"])
    assert (plan.attempts(set()), plan.overrides) == ([["attrs<20"]], ["attrs<20"])


@pytest.mark.parametrize(
    "files",
    [
        workflow("django-admin test --settings=tests.settings") | {"tests/settings.py": ""},
        {"tox.ini": "[testenv]\nsetenv = DJANGO_SETTINGS_MODULE=tests.settings", "tests/settings/__init__.py": ""},
        {"tests/settings.py": "INSTALLED_APPS = []"},
        workflow("pytest --ds=tests.pg", "pytest --ds=tests.settings") | {"tests/pg.py": "", "tests/settings.py": ""},
    ],
)
def test_django_settings_are_found(tmp_path, files):
    assert PytestConfig(manifests_of(tmp_path, files)).django_settings == "tests.settings"


def test_django_settings_for_the_tests_may_lie_at_the_top(tmp_path):
    files = {"test_settings.py": "INSTALLED_APPS = []", "a/test_settings.py": "assert settings.INSTALLED_APPS"}
    assert PytestConfig(manifests_of(tmp_path, files)).django_settings == "test_settings"


@pytest.mark.parametrize(("module", "roots"), [("settings", ["tests"]), ("tests.settings", [])])
def test_django_settings_can_be_imported_as_from_the_script_beside_them(tmp_path, module, roots):
    script = f"os.environ['DJANGO_SETTINGS_MODULE'] = '{module}'"
    files = {"tests/runtests.py": script, "tests/settings.py": "", "app/settings.py": ""}
    assert PytestConfig(manifests_of(tmp_path, files)).django_import_roots == roots


def test_a_private_module_asks_for_no_package(tmp_path):
    plan = InstallPlan(Declarations(manifests_of(tmp_path, {"docs-requirements.txt": "./core\nmock"})), 11)
    assert plan.requirements_for(["_helpers", "mock"]) == ["mock"]


def test_a_member_that_is_named_from_the_top_with_a_marker_is_found_and_editable(tmp_path):
    files = {
        "pyproject.toml": "[tool.uv.workspace]\nmembers = ['*']\n[tool.uv.sources]\ncore = { workspace = true }",
        "core/pyproject.toml": "[project]\nname = 'core'",
        "shop/pyproject.toml": PROJECT,
        "shop/test-requirements.txt": "./core[fast] ; os_name != 'nt'",
    }
    plan = InstallPlan(Declarations(manifests_of(tmp_path, files, "shop")), 11)
    assert plan.attempts(set())[0] == ["attrs", "-e ../core[fast] ; os_name != 'nt'"]


def test_the_pythons_of_a_matrix_include_its_added_rows(tmp_path):
    job = "strategy: {matrix: {py: ['3.9'], include: [{py: 3.10}, {python-version: 3.14-dev, os: ubuntu-3.2}]}}"
    assert Declarations(manifests_of(tmp_path, workflow("pytest", job=job))).ci.python_minors == {9, 10, 14}


def test_tests_that_prepare_django_themselves_get_no_plugin_for_it(tmp_path):
    config = PytestConfig(manifests_of(tmp_path, {"tests/settings.py": "INSTALLED_APPS = []"}))
    assert plugins_for(config, [], "") == ["pytest-django"]
    assert plugins_for(config, [], "def setUpModule():\n    utils.setup_test_environment()") == []


def test_the_usual_tox_environment_needs_no_database_server(tmp_path):
    settings = "[tox]\nenvlist = py311-{sqlite,postgres}\n[testenv]\ncommands = pytest\n"
    assert Tox(manifests_of(tmp_path, {"tox.ini": settings})).usual_environment(11) == "py311-sqlite"


@pytest.mark.parametrize(
    ("command", "is_wider"), [("pytest", False), ("pytest tests.py", True), ("python -m unittest discover", True)]
)
def test_a_project_that_calls_plain_pytest_collects_only_what_that_does(tmp_path, command, is_wider):
    config = PytestConfig(manifests_of(tmp_path, {"tox.ini": f"[testenv]\ncommands = {command}", "tests.py": ""}))
    assert ("*_tests.py" in config.file_patterns) == is_wider


@pytest.mark.parametrize(("files", "needed"), [({}, ["blist"]), ({"setup.py": "setup(name='shop')"}, [])])
def test_only_a_package_can_do_without_its_requirements_file(tmp_path, files, needed):
    assert plan_of(tmp_path, files | {"requirements.txt": "blist"}).indispensable == needed


def test_a_plugin_of_a_tool_keeps_that_tools_other_packages(tmp_path):
    text = "[project]\nname = 'links'\ndependencies = ['mkdocs']\n[dependency-groups]\ndev = ['mkdocs-material', 'tox']"
    assert plan_of(tmp_path, {"pyproject.toml": text}).attempts(set()) == [["mkdocs", "mkdocs-material"]]
