"""Name the well-known packages that a project may use without declaring them. No other name is ever guessed."""

import re
from collections.abc import Iterable

from autofix.ecosystems.python.pytest_config import PytestConfig

# A plugin, and a pattern for its options, its configuration keys and its name after `-p`.
_CONFIGURED = {
    "pytest-cov": r"--(no-)?cov(-.*)?|pytest_cov",
    "pytest-xdist": r"-n(\d+|auto|logical)?|--(numprocesses|dist|maxprocesses|max-worker-restart)|xdist",
    "pytest-timeout": r"--timeout.*|timeout(_method|_func_only)?",
    "pytest-asyncio": r"--asyncio-mode|asyncio_\w+",
    "pytest-django": r"--(ds|reuse-db|create-db|no-?migrations)|django_\w+",
    "pytest-randomly": r"--randomly-.*",
    "pytest-random-order": r"--random-order.*",
    "pytest-rerunfailures": r"--(reruns.*|only-rerun)",
    "pytest-benchmark": r"--benchmark-.*",
    "pytest-mock": r"mock_(use_standalone_module|traceback_monkeypatch)",
    "pytest-env": r"env",
    "pytest-dotenv": r"env_(files|override_existing_values)",
    "pytest-socket": r"--(disable-socket|allow-hosts|allow-unix-socket)",
    "pytest-html": r"--(html|self-contained-html)",
    "pytest-doctestplus": r"--doctest-(plus|rst)|doctest_plus",
    "pytest-instafail": r"--instafail",
    "pytest-forked": r"--forked",
    "pytest-trio": r"trio_mode",
    "pytest-mypy-plugins": r"--mypy-(ini-file|only-local-stub)",
    "hypothesis": r"--hypothesis-.*",
    "syrupy": r"--snapshot-(warn-unused|details)",
    "typeguard": r"--typeguard-.*",
    "xdoctest": r"--xdoc.*",
}
# A plugin, and how test code uses it.
_USED = {
    "pytest-mock": r"def \w+\([^)]{0,400}\bmocker\b",
    "pytest-asyncio": r"pytest\.mark\.asyncio|import pytest_asyncio",
    "pytest-django": r"pytest\.mark\.django_db",
}
# Such tests do the work of pytest-django themselves, and Django refuses to have it done twice.
_PREPARES_DJANGO = re.compile(r"(?s)def (?:setUpModule|setup_module|setUpClass)\(.{0,500}?setup_test_environment\(")
PLUGIN_WORDS = {"mocker": "pytest-mock", "mark.asyncio": "pytest-asyncio", "mark.django_db": "pytest-django"}
DISTRIBUTIONS = {
    **{name: name for name in ("coverage", "freezegun", "hypothesis", "mock", "parameterized", "pytz", "responses")},
    "attr": "attrs",
    "bs4": "beautifulsoup4",
    "dateutil": "python-dateutil",
    "factory": "factory-boy",
    "jwt": "pyjwt",
    "PIL": "pillow",
    "sklearn": "scikit-learn",
    "yaml": "pyyaml",
    "six": "six",
    "django": "django",
    "rest_framework": "djangorestframework",
    "dotenv": "python-dotenv",
    "setuptools": "setuptools",
    "distutils": "setuptools",
    "pkg_resources": "setuptools<81",
}
"""This maps a module to the package that provides it."""

TOOLING = re.compile(
    r"(sphinx|mkdocs|flake8|tox|types|jupyter)([-_a-z].*)?|.*-stubs|furo|myst-parser|portray|pdoc3?|doc8|towncrier"
    r"|pre-commit.*|nox|poetry|pdm|twine|bump.*version|check-manifest|coveralls|codecov|notebook|ipdb"
    r"|black|isort|ruff|mypy|(based)?pyright|pyrefly|ty|pylint.*|bandit"
)
"""This matches the development packages that tests do not need."""

LINTER_PACKAGES = {
    "ruff": "",
    "black": "",
    "isort": "",
    "flake8": r"flake8[-_].*|pep8-naming",
    "pylint": r"pylint-.*",
    "mypy": r"types-.*|^.*-stubs",
    "pyright": r"types-.*|^.*-stubs",
}
"""This maps each linter to a pattern for the packages that extend it."""


def providing(modules: Iterable[str]) -> list[str]:
    """Return the package of each well-known one among these modules."""
    return [DISTRIBUTIONS[module] for module in modules if module in DISTRIBUTIONS]


def editable_helpers(build_requirements: Iterable[str]) -> list[str]:
    """Return the packages that these build backends ask for only once they run."""
    helpers = {"hatchling": "editables", "setuptools": "wheel"}
    return [helper for backend, helper in helpers.items() if any(backend in line for line in build_requirements)]


def plugins_for(config: PytestConfig, command: list[str], test_code: str) -> list[str]:
    """Return the plugins that pytest needs to start with this configuration and to run these tests."""
    options = [*config.words("addopts"), *command]
    words = [word.partition("=")[0] for word in options if word.startswith("-")]
    words += re.findall(r"-p ?(\w+)(?!\S)", " ".join(options))
    words += [key.lower() for key in config.values]
    words += ["--ds"] if config.django_settings and not _PREPARES_DJANGO.search(test_code) else []
    plugins = [name for name, pattern in _CONFIGURED.items() if any(re.fullmatch(pattern, word) for word in words)]
    plugins += [name for name, pattern in _USED.items() if re.search(pattern, test_code)]
    return [*config.words("required_plugins"), *plugins]


def modules_in(config: PytestConfig) -> list[str]:
    """Return the modules of the warning classes that the filters name, which pytest will import."""
    filters = str(config.values.get("filterwarnings", ""))
    return re.findall(r":(\w+)\.[\w.]*[A-Z]\w+", filters)
