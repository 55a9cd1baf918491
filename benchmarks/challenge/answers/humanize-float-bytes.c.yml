edits: []
tests:
  tests/test_filesize_whole_bytes.py: |
    """Tests for sizes around and below the first unit boundary."""

    from __future__ import annotations

    import pytest

    import humanize


    @pytest.mark.parametrize(
        "value, decimal, binary, gnu",
        [
            (1000 / 3, "333 Bytes", "333 Bytes", "333B"),
            (-1000 / 3, "-333 Bytes", "-333 Bytes", "-333B"),
            (300.0, "300 Bytes", "300 Bytes", "300B"),
            ("300", "300 Bytes", "300 Bytes", "300B"),
            ("333.33", "333 Bytes", "333 Bytes", "333B"),
            (0, "0 Bytes", "0 Bytes", "0B"),
            (-0.0, "0 Bytes", "0 Bytes", "0B"),
            (1e-9, "0 Bytes", "0 Bytes", "0B"),
            (-0.4, "0 Bytes", "0 Bytes", "0B"),
            (1, "1 Byte", "1 Byte", "1B"),
            ("1", "1 Byte", "1 Byte", "1B"),
            (-1.0, "-1 Byte", "-1 Byte", "-1B"),
            (1.25, "1 Byte", "1 Byte", "1B"),
            (999.99, "999 Bytes", "999 Bytes", "999B"),
            (1000.0, "1.0 kB", "1000 Bytes", "1000B"),
            (1023.99, "1.0 kB", "1023 Bytes", "1023B"),
            (1024.0, "1.0 kB", "1.0 KiB", "1.0K"),
            (10000 / 3, "3.3 kB", "3.3 KiB", "3.3K"),
        ],
    )
    def test_naturalsize_whole_bytes(
        value: float | str, decimal: str, binary: str, gnu: str
    ) -> None:
        assert humanize.naturalsize(value) == decimal
        assert humanize.naturalsize(value, binary=True) == binary
        assert humanize.naturalsize(value, gnu=True) == gnu


    def test_custom_format_applies_only_to_larger_units() -> None:
        assert humanize.naturalsize(1000 / 3, format="%.2f") == "333 Bytes"
        assert humanize.naturalsize(10000 / 3, format="%.2f") == "3.33 kB"


    @pytest.mark.parametrize("value", ["nan", "inf", "-inf"])
    def test_non_finite_sizes_do_not_raise(value: str) -> None:
        assert humanize.naturalsize(float(value)).startswith(value)
