import pytest

from autofix.agents.builtin.guided.edits import as_test_file, with_new_function
from autofix.agents.builtin.guided.locate import module_name, suspects
from autofix.agents.builtin.guided.snippets import UnusableAnswer
from tests.support.model_server import Refusal

ISSUE = "double(3) gives 5, but it should be 6."
CALC = "def double(x):\n    return x + 2\n"
TEST = "def test_double():\n    assert double(3) == 6\n"
SHOP = '''"""A shop."""

import os


def _cents(price):
    return int(price * 100)


class Basket:
    @property
    def total(self):
        """In cents."""
        return sum(map(_cents, self.prices))  # as stored

    def receipt(self):
        return os.linesep.join(str(_cents(price)) for price in self.prices)
'''


def suspect(issue, text):
    return suspects(issue, {"calc.py": text})[0]


@pytest.mark.slow
def test_an_endpoint_without_tools_is_guided_through_a_test_and_a_fix(desk, server, scripted):
    agent = scripted(
        Refusal(400, "scripted does not support tools"),
        "assert double(3) == 5",
        f"```python\n{TEST}```",
        "def double(x):\n    return x + 4",
        "def double(x):\n    return x * 2",
    )
    assert agent.work(desk.assign("reproduce", issue=ISSUE)).status == "done"
    assert (desk.workspace / "tests/test_double_regression.py").read_text() == f"from calc import double\n\n\n{TEST}"
    assert "It passed although" in server.requests[2].text

    assert agent.work(desk.assign("repair", task_id="t2", issue=ISSUE, feedback="Mind zero.")).status == "done"
    assert (desk.workspace / "calc.py").read_text() == "def double(x):\n    return x * 2\n"
    assert ["tools" in request.body for request in server.requests] == [True, False, False, False, False]
    assert "Mind zero." in server.requests[3].text
    assert "assert 7 == 6" in server.requests[4].text


def test_a_model_that_never_calls_a_tool_is_guided_and_may_give_up(desk, server, scripted):
    desk.having({"test_calc.py": f"from calc import double\n{TEST}"})
    agent = scripted("Hello!", "Hello!", "def double(x):\n    return x", *["I cannot."] * 4)
    assert agent.work(desk.assign(issue=f"{ISSUE} See test_calc.py.")).status == "gave_up"
    assert (desk.workspace / "calc.py").read_text() == CALC
    assert not server.replies


def test_a_report_that_points_at_no_code_is_a_question(desk, scripted):
    assert scripted(mode="guided").work(desk.assign("reproduce", issue="Nothing works.")).status == "needs_info"


@pytest.mark.parametrize(
    "answer",
    [
        TEST,
        f"Sure! Here it is:\n\n```python\n{TEST}```\n\nThis test checks that it works.",
        f"Here it is:\n{TEST}This test checks that it works.",
        f"<think>def test_no(): assert 0</think>```py\n{TEST}",
        f"```\nimport pytest\nfrom your_module import double\n\n{CALC}\n{TEST}\ntest_double()\n```",
        f"```python\n{TEST}    assert double(4) == 9\n\ndef test_more():\n    assert double(",
        "1. The test:\n   ```python\n   def test_double():\n       assert double(3) == 6\n   ```",
        "`" * 3 + "python\nassert double(3) == 6" + "`" * 3,
        TEST.replace("\n", "\r\n"),
    ],
)
def test_one_clean_test_comes_of_any_wrapping(answer):
    assert as_test_file(answer, ISSUE, suspect(ISSUE, CALC), "calc") == f"from calc import double\n\n\n{TEST}"


def test_a_test_gets_the_import_that_it_forgot():
    answer = "def test_it():\n    with pytest.raises(ValueError):\n        double(None)"
    assert as_test_file(answer, ISSUE, suspect(ISSUE, CALC), "calc").startswith("import pytest\n\nfrom calc import")


@pytest.mark.parametrize(
    "answer", ["", "I am sorry.", "def test_it():\n    double(3)", "def test_it():\n    assert 5 == 6"]
)
def test_an_answer_that_tests_nothing_is_unusable(answer):
    with pytest.raises(UnusableAnswer):
        as_test_file(answer, ISSUE, suspect(ISSUE, CALC), "calc")


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize(
    "answer",
    [
        "def total(self):\n    return math.ceil(self.sum)\n\nprint(Basket().total)",
        "```python\nimport math, os\nclass Basket:\n  def total(self):\n    return math.ceil(self.sum)\n```",
        "    @property\n    def total(self):\n        return math.ceil(self.sum)",
    ],
)
def test_a_method_goes_back_with_its_decorator_docstring_and_imports(answer, newline):
    text = with_new_function(answer, suspect("Basket.total is low", SHOP.replace("\n", newline)))
    expected = SHOP.replace("import os\n", "import os\nimport math\n")
    expected = expected.replace("sum(map(_cents, self.prices))  # as stored", "math.ceil(self.sum)")
    assert text.replace(" ", "") == expected.replace("\n", newline).replace(" ", "")
    compile(text, "calc.py", "exec")


def test_the_same_function_again_is_no_fix():
    with pytest.raises(UnusableAnswer, match="has to change"):
        with_new_function('def double(x):\n    """Fixed."""\n    return (x + 2)', suspect(ISSUE, CALC))


@pytest.mark.parametrize(
    ("issue", "first"),
    [
        ("`receipt()` drops a cent", ["Basket.receipt", "_cents"]),
        ("The total of my basket is too low", ["Basket.total"]),
        ('File "shop.py", line 9, in total\nFile "shop.py", line 7, in _cents\nTypeError', ["_cents"]),
    ],
)
def test_the_code_is_found_from_the_report(issue, first):
    found = suspects(issue, {"calc.py": CALC, "shop.py": SHOP, "broken.py": "def ("})
    assert [function.title for function in found[: len(first)]] == first


def test_a_module_is_named_as_a_test_would_import_it():
    paths = ["lib/shop/__init__.py", "lib/shop/cart/__init__.py"]
    names = [module_name(path, paths) for path in ("calc.py", "src/calc.py", "lib/shop/cart/tax.py", paths[0])]
    assert names == ["calc", "calc", "shop.cart.tax", "shop"]
