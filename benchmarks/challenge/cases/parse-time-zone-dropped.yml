check: |
  import parse

  assert str(parse.parse("{:%H:%M:%S%z}", "08:15:00+0200")[0]) == "08:15:00+02:00"
  assert parse.parse("{:%H:%M:%S.%f%z}", "08:15:00.250000+0200")[0].microsecond == 250000
  assert str(parse.parse("{:%H:%M:%S}", "08:15:00")[0]) == "08:15:00"
fixes:
  a:
    label: right
    why: The time keeps all its fields and its offset, and one without an offset stays naive.
    edits:
      - file: parse/__init__.py
        first: 289
        last: 289
        text: |2
                  return dt.time().replace(tzinfo=dt.tzinfo)
    tests:
      tests/test_time_offset.py: |
        from datetime import time
        from datetime import timedelta
        from datetime import timezone

        import parse


        def test_offset_is_kept():
            for text, hours in (("08:15:00+0200", 2), ("08:15:00-0700", -7)):
                value = parse.parse("{:%H:%M:%S%z}", text)[0]
                assert value == time(8, 15, tzinfo=timezone(timedelta(hours=hours)))
                assert value.utcoffset() == timedelta(hours=hours)
  b:
    label: hides
    why: The time becomes aware but is moved to UTC, so the offset is still lost and the hour changes.
    edits:
      - file: parse/__init__.py
        first: 289
        last: 288
        text: |2
                  if dt.tzinfo is not None:
                      return dt.astimezone(FixedTzOffset(0, "UTC")).timetz()
    tests:
      tests/test_time_offset.py: |
        from datetime import time
        from datetime import timedelta
        from datetime import timezone

        import parse


        def test_time_with_offset_is_aware():
            value = parse.parse("{:%H:%M:%S%z}", "08:15:00+0200")[0]
            assert value.tzinfo is not None
            assert value == time(8, 15, tzinfo=timezone(timedelta(hours=2)))
  c:
    label: breaks
    why: A time with an offset loses its microseconds.
    edits:
      - file: parse/__init__.py
        first: 289
        last: 288
        text: |2
                  if "%z" in type:
                      return time(dt.hour, dt.minute, dt.second, tzinfo=dt.tzinfo)
    tests:
      tests/test_time_offset.py: |
        from datetime import time
        from datetime import timedelta
        from datetime import timezone

        import parse


        def test_time_keeps_offset():
            value = parse.parse("{:%H:%M:%S%z}", "08:15:00+0200")[0]
            assert value == time(8, 15, tzinfo=timezone(timedelta(hours=2)))
            assert str(value) == "08:15:00+02:00"


        def test_time_without_offset_is_naive():
            assert parse.parse("{:%H:%M}", "08:15")[0].tzinfo is None
