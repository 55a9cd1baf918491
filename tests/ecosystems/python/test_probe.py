"""The plugin's short cuts leave what real pytest says about a failure as it is."""

import pytest

from autofix.contracts.runs import TestRef
from tests.support.labs import open_lab, tree_with
from tests.support.repos import Repo

FILE = "test_sums.py"
TESTS = """
import pytest

@pytest.fixture
def test_table():
    assert [1] == [2]

def test_called():
    assert 1 + 1 == 3

def test_caller():
    test_called()

def test_with_fixture(request):
    request.getfixturevalue("test_" + "table")

def test_idle():
    assert 2 + 2 == 5

class TestRows:
    @pytest.mark.parametrize("row", [1, 2, 3])
    def test_rows(self, row):
        assert row != 2, "two"
        assert [
            row,
        ] == []
"""


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    return open_lab(Repo(tmp_path_factory.mktemp("probe"), {"pytest.ini": "", FILE: "def test_old(): ..."}).path)


def failures(lab, only=None):
    return {test.id: test.failure for test in lab.test(tree_with(lab, {FILE: TESTS}), only).results}


def test_selected_tests_explain_their_failures_as_in_the_whole_suite(lab):
    names = ("test_caller", "test_with_fixture", "TestRows::test_rows")
    selected, whole = failures(lab, [TestRef(file=FILE, function=name) for name in names]), failures(lab)
    assert [failure.message for failure in selected.values()] == [whole[id].message for id in selected]
    assert "(1 + 1) == 3" in selected[f"{FILE}::test_caller"].message
    assert len(selected) == 5


def test_each_failure_in_one_file_shows_its_own_statement(lab):
    details = [failure.detail for id, failure in failures(lab).items() if "test_rows" in id]
    assert [("] == []" in it, 'assert row != 2, "two"' in it) for it in details] == [
        (True, False),
        (False, True),
        (True, False),
    ]
