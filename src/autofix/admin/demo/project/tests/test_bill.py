import pytest
from bill import split


def test_an_even_bill_splits_evenly():
    assert split(900, 3) == [300, 300, 300]


def test_somebody_has_to_pay():
    with pytest.raises(ValueError, match="somebody"):
        split(900, 0)
