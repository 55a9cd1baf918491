edits: []
tests:
  tests/test_time_offset_formats.py: |
    from datetime import time

    import pytest

    import parse


    @pytest.mark.parametrize(
        "fmt, text, expected",
        [
            ("{:%H:%M:%S%z}", "08:15:00+0200", "08:15:00+02:00"),
            ("{:%H:%M:%S%z}", "08:15:00+0000", "08:15:00+00:00"),
            ("{:%H:%M:%S%z}", "23:59:59-03:30", "23:59:59-03:30"),
            ("{:%H:%M %z}", "00:15 +0545", "00:15:00+05:45"),
            ("{:%I:%M %p %z}", "08:15 PM -0800", "20:15:00-08:00"),
            ("{:%Y-%m-%d %H:%M%z}", "2023-11-21 08:15+0200", "2023-11-21 08:15:00+02:00"),
        ],
    )
    def test_offset_is_kept(fmt, text, expected):
        assert str(parse.parse(fmt, text)[0]) == expected


    def test_search_keeps_offset():
        r = parse.search("at {t:%H:%M%z}", "meet at 08:15+0200 today")
        assert str(r["t"]) == "08:15:00+02:00"


    def test_findall_keeps_offsets():
        results = parse.findall("<{:%H:%M%z}>", "<08:15+0200> <09:30-0500>")
        assert [str(r[0]) for r in results] == ["08:15:00+02:00", "09:30:00-05:00"]


    def test_naive_time_keeps_microseconds():
        assert parse.parse("{:%H:%M:%S.%f}", "08:15:00.25")[0] == time(8, 15, 0, 250000)
  tests/test_time_offset_microseconds.py: |
    from datetime import time

    import parse


    def test_time_with_offset_keeps_microseconds():
        value = parse.parse("{:%H:%M:%S.%f%z}", "08:15:00.123456+0200")[0]
        assert value.microsecond == 123456
        assert value.replace(tzinfo=None) == time(8, 15, 0, 123456)
