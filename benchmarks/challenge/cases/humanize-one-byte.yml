check: |
  import sys

  sys.path.insert(0, "src")
  from humanize import naturalsize

  assert [naturalsize(value) for value in (1, 1.0, "1", 2.0)] == ["1 Byte", "1 Byte", "1 Byte", "2 Bytes"]
  assert naturalsize(-1) == "-1 Byte"
  assert naturalsize("2500.0") == "2.5 kB"
  assert naturalsize(1, gnu=True) == "1B"
fixes:
  a:
    label: partial
    why: A float is mended, but the string "1" still gives "1.0 Byte".
    edits:
      - file: src/humanize/filesize.py
        first: 88
        last: 87
        text: |2
              elif isinstance(value, float) and value.is_integer():
                  bytes_ = int(value)
    tests:
      tests/test_filesize_singular.py: |
        from __future__ import annotations

        import pytest

        import humanize


        @pytest.mark.parametrize(
            "value, expected", [(1, "1 Byte"), (1.0, "1 Byte"), (2.0, "2 Bytes")]
        )
        def test_whole_sizes(value: float, expected: str) -> None:
            assert humanize.naturalsize(value) == expected
  b:
    label: breaks
    why: One byte in the GNU form is now "1 Byte" instead of "1B".
    edits:
      - file: src/humanize/filesize.py
        first: 93
        last: 97
        text: |2
              if abs_bytes < base:
                  count = int(bytes_)
                  if abs_bytes == 1:
                      return f"{count} Byte"
                  return f"{count}B" if gnu else f"{count} Bytes"
    tests:
      tests/test_filesize_singular.py: |
        from __future__ import annotations

        import pytest

        import humanize


        @pytest.mark.parametrize("value", [1, 1.0, "1"])
        def test_one_byte(value: float | str) -> None:
            assert humanize.naturalsize(value) == "1 Byte"


        def test_two_bytes() -> None:
            assert humanize.naturalsize(2.0) == "2 Bytes"
  c:
    label: right
    why: The singular is printed as an integer with its sign, whatever type came in.
    edits:
      - file: src/humanize/filesize.py
        first: 94
        last: 94
        text: |2
                  return f"{bytes_:.0f} Byte"
    tests:
      tests/test_filesize_singular.py: |
        from __future__ import annotations

        import pytest

        import humanize


        @pytest.mark.parametrize(
            "value, expected", [(1.0, "1 Byte"), ("1", "1 Byte"), (-1.0, "-1 Byte")]
        )
        def test_singular_has_no_decimals(value: float | str, expected: str) -> None:
            assert humanize.naturalsize(value) == expected
