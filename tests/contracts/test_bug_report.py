import pytest

from autofix.contracts.reports import BugReport

PYTHON = """```
Traceback (most recent call last):
  File "app.py", line 3, in load
KeyError: 'rows'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "stats.py", line 2, in mean
    return sum(numbers) / len(numbers)
ZeroDivisionError: division by zero
```"""
NODE = (
    "/app/slug.js:3\n  title.trim();\n        ^\n\nTypeError: title.trim is not a function\n    at slug (slug.js:3:9)"
)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        (PYTHON, "ZeroDivisionError: division by zero in mean()"),
        (NODE, "TypeError: title.trim is not a function"),
        (f"# mean() crashes\n\n{PYTHON}", "mean() crashes"),
        ("at times it hangs\nTimeoutError: 5 s", "at times it hangs"),
    ],
)
def test_a_stack_trace_is_titled_by_its_error(text, title):
    assert BugReport(text=text).title == title
