import pytest

from autofix.ecosystems.python.changed_tests import compare_test_files

OLD = """
from app import price
def cart(): return []
def test_one(basket): assert price(cart())
class TestTwo:
    def test_two(self): assert price(2)
"""
NEW_TEST = "def test_new(): assert total(ROWS)\n"


def compare(after):
    return compare_test_files(OLD.encode(), after.encode())


@pytest.mark.parametrize(
    ("after", "added", "altered"),
    [
        (OLD.replace("import price", "import total, price") + f"ROWS = [1]\n{NEW_TEST}", ["test_new"], []),
        (f"import pytest\n{OLD}    def test_more(self): ...\n", ["TestTwo::test_more"], []),
        (f"{OLD}class TestNew:\n    def test_it(self): ...\n", ["TestNew::test_it"], []),
        (f"{OLD}ROWS = [pytest.param(1)]\ndef total(rows): return sum(rows)\n{NEW_TEST}", ["test_new"], []),
        (OLD.replace("price(2)", "price(3)"), [], ["TestTwo::test_two"]),
        (OLD.replace("price(2)", "price( 2 )  # the same"), [], []),
        (OLD.replace("test_one", "test_1"), ["test_1"], ["test_one"]),
        (f"{OLD}def test_one(): pass\n", [], ["test_one"]),
    ],
)
def test_an_edit_of_single_tests_names_them(after, added, altered):
    edit = compare(after)
    assert (edit.added, edit.altered) == (added, altered)
    assert {*edit.unchanged, *edit.altered} == {"test_one", "TestTwo::test_two"}


@pytest.mark.parametrize(
    "after",
    [
        OLD.replace("return []", "return [1]"),
        OLD.replace("from app", "from fake"),
        f"{OLD}    def setup_method(self): ...\n",
        f"{OLD}from fake import price\n",
        f"{OLD}from fake import *\n",
        f"{OLD}from fixtures import anything\n",
        f"{OLD}from elsewhere import basket\n",
        f"{OLD}price = len\n",
        f"{OLD}pytestmark = []\n",
        f"{OLD}def setup_function(): ...\n",
        f"{OLD}@pytest.fixture(autouse=True)\ndef quiet(): ...\n",
        f"{OLD}@pytest.fixture(autouse=True)\ndef test_data(): ...\n",
        f"{OLD}configure()\n",
        f"{OLD}SETTINGS = configure()\n",
        f"{OLD}class Settings:\n    mode = configure()\n",
        f"{OLD}def helper(mode=configure()): ...\n",
        f"{OLD}class TestThree(TestTwo): ...\n".replace("price(2)", "price(3)"),
        f"{OLD}def (:\n",
    ],
)
def test_an_edit_of_what_tests_share_may_affect_any(after):
    assert compare(after) is None
