from types import SimpleNamespace

import pytest

from autofix.proof.nothing_red import untried_platform


@pytest.mark.parametrize(
    ("report", "platform"),
    [
        ("Fix variable shadowing in py2", "py2"),
        ("Fix the optimiser on 3.14", "Python 3.14"),
        ("Paths lose their drive on Windows", "Windows"),
        ("Crash under Python 3.11", None),
        ("Python 3 drops the last row", None),
        ("Sliding windows drop the last row\n\nSeen with Python 3.9 on Windows.", None),
        ("node 18 of the tree is skipped", None),
    ],
)
def test_only_a_title_about_another_platform_explains_that_nothing_is_red(report, platform):
    environment = SimpleNamespace(versions={"python": "3.11.7"})
    case = SimpleNamespace(issue=report, lab=SimpleNamespace(pool=SimpleNamespace(environment=lambda: environment)))

    assert untried_platform(case) == platform
