edits: []
tests:
  tests/test_filesize_floats.py: |
    """Tests for file sizes given as floats."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize(
        "test_args, expected",
        [
            ([-1.0], "-1 Byte"),
            ([1.0, True], "1 Byte"),
            ([1.0, False, True], "1B"),
            ([0.0], "0 Bytes"),
            ([-0.0], "0 Bytes"),
            ([999.0], "999 Bytes"),
            ([1000.0], "1.0 kB"),
            ([1024.0, True], "1.0 KiB"),
            ([1000.5, False, False, "%.4f"], "1.0005 kB"),
            ([3e34], "30000.0 QB"),
            ([float("inf")], "inf QB"),
        ],
    )
    def test_float_sizes(test_args: list[float | bool | str], expected: str) -> None:
        assert humanize.naturalsize(*test_args) == expected
  tests/test_filesize_singular_string.py: |
    """Tests for a size of one byte given as a string."""

    from __future__ import annotations

    import pytest

    import humanize


    def test_one_byte_is_the_same_for_int_float_and_string() -> None:
        # The report: "Expected `['1 Byte', '1 Byte', '1 Byte', '2 Bytes']`."
        result = [humanize.naturalsize(v) for v in (1, 1.0, "1", 2.0)]

        assert result == ["1 Byte", "1 Byte", "1 Byte", "2 Bytes"]


    @pytest.mark.parametrize("binary", [False, True])
    @pytest.mark.parametrize(
        "value, expected", [("1", "1 Byte"), ("1.0", "1 Byte"), ("-1", "-1 Byte")]
    )
    def test_one_byte_string_has_no_decimal(
        value: str, expected: str, binary: bool
    ) -> None:
        assert humanize.naturalsize(value, binary=binary) == expected
