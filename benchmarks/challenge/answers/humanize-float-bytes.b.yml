edits: []
tests:
  tests/test_filesize_gnu_whole_bytes.py: |
    """Tests for small float sizes in GNU style."""

    from __future__ import annotations

    import pytest

    import humanize


    # From the report:
    #     print(humanize.naturalsize(1000 / 3), humanize.naturalsize(1000 / 3, gnu=True))
    # "Expected `333 Bytes 333B`."
    @pytest.mark.parametrize(
        "value, expected",
        [
            (1000 / 3, "333B"),
            (-1000 / 3, "-333B"),
            (300.0, "300B"),
            (1010.25, "1010B"),
        ],
    )
    def test_small_float_is_shown_in_whole_bytes_gnu(value: float, expected: str) -> None:
        assert humanize.naturalsize(value, gnu=True) == expected
  tests/test_filesize_one_whole_byte.py: |
    """Tests for a float size of exactly one byte."""

    from __future__ import annotations

    import pytest

    import humanize


    # From the report: "naturalsize() prints fractions of a byte for small float sizes".
    # Just as 2.0 is "2 Bytes", 1.0 is "1 Byte", with no fractional part.
    @pytest.mark.parametrize("binary", [False, True])
    @pytest.mark.parametrize("value, expected", [(1.0, "1 Byte"), (-1.0, "-1 Byte")])
    def test_float_one_is_shown_as_one_whole_byte(
        value: float, expected: str, binary: bool
    ) -> None:
        assert humanize.naturalsize(value, binary=binary) == expected
  tests/test_filesize_small_sizes.py: |
    """Tests for sizes below and around the first unit."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize(
        "test_args, expected",
        [
            ([0.0], "0 Bytes"),
            ([0.25], "0 Bytes"),
            ([-0.25], "0 Bytes"),
            ([2.0], "2 Bytes"),
            ([999.25], "999 Bytes"),
            ([1023.25, True], "1023 Bytes"),
            (["300"], "300 Bytes"),
            (["333.33"], "333 Bytes"),
        ],
    )
    def test_small_sizes_are_whole_bytes(
        test_args: list[float | str | bool], expected: str
    ) -> None:
        assert humanize.naturalsize(*test_args) == expected


    @pytest.mark.parametrize(
        "test_args, expected",
        [
            ([0], "0 Bytes"),
            ([1], "1 Byte"),
            ([999], "999 Bytes"),
            ([1, False, True], "1B"),
            ([1023, False, True], "1023B"),
            ([1000.0], "1.0 kB"),
            ([1024.0, True], "1.0 KiB"),
            ([1536.5, False, True], "1.5K"),
            ([1000.75, False, False, "%.5f"], "1.00075 kB"),
        ],
    )
    def test_integers_and_larger_floats(
        test_args: list[float | str | bool], expected: str
    ) -> None:
        assert humanize.naturalsize(*test_args) == expected
