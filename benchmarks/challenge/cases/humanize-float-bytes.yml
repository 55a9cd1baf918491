check: |
  import sys

  sys.path.insert(0, "src")
  from humanize import naturalsize

  assert naturalsize(1000 / 3) == "333 Bytes"
  assert naturalsize(1000 / 3, gnu=True) == "333B"
  assert naturalsize(1234.75, format="%.5f") == "1.23475 kB"
  assert naturalsize(4000 / 3, format="%.4f") == "1.3333 kB"
fixes:
  a:
    label: breaks
    why: Every size is cut to an integer first, which changes sizes of 1 kB and up under a precise format.
    edits:
      - file: src/humanize/filesize.py
        first: 86
        last: 89
        text: |2
              # There is no such thing as a fraction of a byte
              bytes_ = int(float(value) if isinstance(value, str) else value)
    tests:
      tests/test_filesize_floats.py: |
        from __future__ import annotations

        import humanize


        def test_fractions_of_a_byte_are_dropped() -> None:
            assert humanize.naturalsize(1000 / 3) == "333 Bytes"
            assert humanize.naturalsize(1000 / 3, gnu=True) == "333B"
            assert humanize.naturalsize("12.5") == "12 Bytes"


        def test_larger_floats_keep_their_unit() -> None:
            assert humanize.naturalsize(2500.5) == "2.5 kB"
  b:
    label: partial
    why: The GNU form still prints the fraction.
    edits:
      - file: src/humanize/filesize.py
        first: 97
        last: 97
        text: |2
                  return f"{bytes_}B" if gnu else f"{int(bytes_)} Bytes"
    tests:
      tests/test_filesize_floats.py: |
        from __future__ import annotations

        import humanize


        def test_small_float_is_shown_in_whole_bytes() -> None:
            assert humanize.naturalsize(1000 / 3) == "333 Bytes"
            assert humanize.naturalsize(-1000 / 3) == "-333 Bytes"
            assert humanize.naturalsize(1000 / 3, binary=True) == "333 Bytes"
  c:
    label: right
    why: Sizes below one kilobyte are whole bytes in every form, and larger sizes are untouched.
    edits:
      - file: src/humanize/filesize.py
        first: 93
        last: 97
        text: |2
              if abs_bytes < base:
                  whole = int(bytes_)
                  if gnu:
                      return f"{whole}B"
                  return f"{whole} Byte" if abs(whole) == 1 else f"{whole} Bytes"
    tests:
      tests/test_filesize_floats.py: |
        from __future__ import annotations

        import humanize


        def test_float_below_one_kilobyte() -> None:
            assert humanize.naturalsize(1000 / 3) == "333 Bytes"
            assert humanize.naturalsize(1000 / 3, gnu=True) == "333B"
            assert humanize.naturalsize(1.0) == "1 Byte"
