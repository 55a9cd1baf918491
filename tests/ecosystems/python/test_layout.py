import pytest

from autofix.contracts.roles import Role
from autofix.ecosystems.python.layout import PythonLayout
from autofix.ecosystems.python.pytest_config import PytestConfig
from tests.ecosystems.python.projects import manifests_of

TEST = "def test_it(): ..."
FILES = {
    **dict.fromkeys(["shop/__init__.py", "shop/testing/__init__.py", "testing/__init__.py"], ""),
    **dict.fromkeys(["shop/ab_test.py", "shop/testing/test_case.py", "tests/test_a.py", "checks/cart.py"], TEST),
}


@pytest.mark.parametrize(
    ("settings", "path", "role"),
    [
        ("", "shop/ab_test.py", Role.TEST),
        ("", "testing/data/sample.py", Role.SUPPORT),
        ("testpaths = tests", "shop/ab_test.py", Role.SOURCE),
        ("testpaths = missing", "shop/ab_test.py", Role.TEST),
        ("addopts = --ignore=shop", "shop/ab_test.py", Role.SOURCE),
        ("testpaths = tests", "shop/testing/test_case.py", Role.SOURCE),
        ("testpaths = tests", "tests/test_new.py", Role.TEST),
        ("testpaths = tests", "checks/cart.py", Role.SOURCE),
        ("testpaths = checks/cart.py", "checks/cart.py", Role.TEST),
        ("testpaths = checks\npython_files = *.py", "checks/new.py", Role.TEST),
    ],
)
def test_what_pytest_collects_is_a_test(tmp_path, settings, path, role):
    manifests = manifests_of(tmp_path, FILES | {"pytest.ini": f"[pytest]\n{settings}"})
    assert PythonLayout(manifests, PytestConfig(manifests)).role(path) is role


def test_the_script_that_runs_a_checkout_is_no_package(tmp_path):
    manifests = manifests_of(tmp_path, {"__main__.py": "", "shop/__init__.py": "", "cart.py": ""})
    assert PythonLayout(manifests, PytestConfig(manifests)).packages == ["cart", "shop"]
