edits: []
tests:
  tests/test_filesize_small_values.py: |
    """Tests for file sizes at and around one byte."""

    from __future__ import annotations

    from decimal import Decimal

    import pytest

    import humanize


    def test_one_byte_is_the_same_for_int_float_and_str() -> None:
        values: tuple[float | str, ...] = (1, 1.0, "1", 2.0)
        result = [humanize.naturalsize(v) for v in values]
        assert result == ["1 Byte", "1 Byte", "1 Byte", "2 Bytes"]


    @pytest.mark.parametrize("value", [1, 1.0, "1.0", "+1", " 1\n", "1e0", Decimal("1.00")])
    def test_one_byte_in_every_mode(value: float | str) -> None:
        assert humanize.naturalsize(value) == "1 Byte"
        assert humanize.naturalsize(value, binary=True) == "1 Byte"
        assert humanize.naturalsize(value, format="%.3f") == "1 Byte"
        assert humanize.naturalsize(value, gnu=True) == "1B"


    @pytest.mark.parametrize("value", [-1, -1.0, "-1", "-1.0"])
    def test_minus_one_byte_keeps_its_sign(value: float | str) -> None:
        assert humanize.naturalsize(value) == "-1 Byte"
        assert humanize.naturalsize(value, binary=True) == "-1 Byte"
        assert humanize.naturalsize(value, gnu=True) == "-1B"


    @pytest.mark.parametrize(
        "value, expected",
        [
            (0.0, "0 Bytes"),
            (-0.0, "0 Bytes"),
            (0.999, "0 Bytes"),
            ("2", "2 Bytes"),
            (999.0, "999 Bytes"),
            (1000.0, "1.0 kB"),
        ],
    )
    def test_other_small_sizes(value: float | str, expected: str) -> None:
        assert humanize.naturalsize(value) == expected
