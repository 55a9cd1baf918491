edits: []
tests:
  tests/test_filesize_gnu_one_byte.py: |
    """Tests for a single byte in GNU style."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize(
        "value, expected",
        [(1, "1B"), (1.0, "1B"), ("1", "1B"), (-1, "-1B")],
    )
    def test_gnu_one_byte_keeps_short_suffix(value: float | str, expected: str) -> None:
        assert humanize.naturalsize(value, gnu=True) == expected
  tests/test_filesize_small_values.py: |
    """Tests for sizes below the first unit."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize("binary", [False, True])
    @pytest.mark.parametrize(
        "value, expected",
        [
            (1, "1 Byte"),
            (1.0, "1 Byte"),
            ("1", "1 Byte"),
            ("1.0", "1 Byte"),
            (-1.0, "-1 Byte"),
            ("-1", "-1 Byte"),
            (0, "0 Bytes"),
            (2.0, "2 Bytes"),
            (999, "999 Bytes"),
        ],
    )
    def test_small_values(value: float | str, expected: str, binary: bool) -> None:
        assert humanize.naturalsize(value, binary=binary) == expected


    @pytest.mark.parametrize("value, expected", [(0, "0B"), (2.0, "2B"), (1023, "1023B")])
    def test_small_values_gnu(value: float, expected: str) -> None:
        assert humanize.naturalsize(value, gnu=True) == expected
