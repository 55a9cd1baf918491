from autofix.contracts.roles import Role
from autofix.contracts.runs import TestRef
from tests.ecosystems.contract import Contract, Specimen, Variant

CART = """
    def total(prices):
        return sum(prices) + {surcharge}

    def mean(prices):
        return sum(prices) / len(prices)
"""


def ref(function, file="tests/test_cart.py"):
    return TestRef(file=file, function=function)


def variant(body):
    return Variant({"tests/test_odd.py": body}, ref("test_odd", "tests/test_odd.py"))


class TestPython(Contract):
    specimen = Specimen(
        name="python",
        files={
            "pyproject.toml": "[tool.pytest.ini_options]\naddopts = '-x'\n",
            "src/shop/__init__.py": "",
            "src/shop/cart.py": CART.format(surcharge=1),
            "tests/test_cart.py": """
                import pytest
                from shop import cart

                def test_mean():
                    assert cart.mean([1, 3]) == 2

                def test_total():
                    assert cart.total([1, 2]) == 3

                def test_mean_of_nothing():
                    cart.mean([])

                @pytest.mark.skip
                def test_later():
                    pass

                @pytest.mark.parametrize("price", [1, 2], ids=["same", "same"])
                def test_twice(price):
                    assert price == 1
            """,
        },
        passing=ref("test_mean"),
        assertion=ref("test_total"),
        assertion_text="assert cart.total",
        project_exception=ref("test_mean_of_nothing"),
        skipped=ref("test_later"),
        duplicates=(ref("test_twice"), ref("test_twice")),
        fix={"src/shop/cart.py": CART.format(surcharge=0)},
        unloadable=variant("import no_such_library\n\ndef test_odd():\n    pass\n"),
        crash=variant("import os\n\ndef test_odd():\n    os._exit(0)\n"),
        hang=variant("import time\n\ndef test_odd():\n    time.sleep(600)\n"),
        test_seconds=0.3,
        roles={
            "src/shop/cart.py": Role.SOURCE,
            "tests/test_cart.py": Role.TEST,
            "tests/data/prices.json": Role.SUPPORT,
            "tests/conftest.py": Role.HARNESS,
        },
    )
