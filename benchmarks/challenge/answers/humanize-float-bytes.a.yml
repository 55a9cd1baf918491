edits: []
tests:
  tests/test_filesize_large_float_rounding.py: |
    """Tests for rounding float file sizes of 1 kB and up."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize(
        "test_args, expected",
        [
            ([1250.9], "1.3 kB"),
            ([1075.5, True], "1.1 KiB"),
            ([1075.5, False, True], "1.1K"),
            ([5000 / 3, False, False, "%.3f"], "1.667 kB"),
        ],
    )
    def test_large_floats_round_to_nearest(
        test_args: list[float | bool | str], expected: str
    ) -> None:
        # "Sizes of 1 kB and up look fine": they are not truncated before scaling.
        assert humanize.naturalsize(*test_args) == expected
  tests/test_filesize_non_finite.py: |
    """Tests for humanizing non-finite file sizes."""

    from __future__ import annotations

    import math

    import pytest

    import humanize


    @pytest.mark.parametrize("gnu", [False, True])
    @pytest.mark.parametrize(
        "value, expected",
        [
            (math.nan, "nan"),
            (math.inf, "inf"),
            (-math.inf, "-inf"),
            ("nan", "nan"),
            ("inf", "inf"),
        ],
    )
    def test_non_finite_sizes_are_formatted(
        value: float | str, expected: str, gnu: bool
    ) -> None:
        # A missing size (NaN) or an unlimited quota (inf) must not raise.
        result = humanize.naturalsize(value, gnu=gnu)

        assert result.lower().lstrip("+").startswith(expected)
  tests/test_filesize_small_floats.py: |
    """Tests for humanizing float file sizes below 1 kB."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize(
        "test_args, expected",
        [
            ([1000 / 3], "333 Bytes"),
            ([1000 / 3, True], "333 Bytes"),
            ([1000 / 3, False, True], "333B"),
            ([-1000 / 3], "-333 Bytes"),
            (["300"], "300 Bytes"),
            (["333.3", False, True], "333B"),
            ([1.0], "1 Byte"),
            ([1.2], "1 Byte"),
            ([-1.2], "-1 Byte"),
            ([1.2, False, True], "1B"),
            ([0.2], "0 Bytes"),
            ([-0.2], "0 Bytes"),
            ([999.4], "999 Bytes"),
            ([1023.4, True], "1023 Bytes"),
            ([1000.0], "1.0 kB"),
            ([1024.0, True], "1.0 KiB"),
        ],
    )
    def test_small_floats_show_whole_bytes(
        test_args: list[float | bool | str], expected: str
    ) -> None:
        assert humanize.naturalsize(*test_args) == expected
