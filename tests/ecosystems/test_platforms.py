import pytest

from autofix.ecosystems.platforms import untried_platform


@pytest.mark.parametrize(
    ("title", "platform"),
    [
        ("Fix variable shadowing in py2", "py2"),
        ("Fix the optimiser on 3.14", "Python 3.14"),
        ("Paths lose their drive on Windows", "Windows"),
        ("Crash under Python 3.11", None),
        ("Python 3 drops the last row", None),
        ("Sliding windows drop the last row", None),
        ("node 18 of the tree is skipped", None),
    ],
)
def test_only_a_title_about_another_platform_explains_that_nothing_is_red(title, platform):
    assert untried_platform(title, {"python": "3.11.7"}) == platform
