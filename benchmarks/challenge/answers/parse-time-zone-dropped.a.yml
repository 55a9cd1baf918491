edits: []
tests:
  tests/test_time_offset_variants.py: |
    from datetime import date
    from datetime import datetime
    from datetime import time
    from datetime import timedelta
    from datetime import timezone

    import pytest

    import parse


    @pytest.mark.parametrize(
        "fmt, text, expected",
        [
            ("{:%H:%M:%S%z}", "08:15:00+0200", "08:15:00+02:00"),
            ("{:%H:%M:%S%z}", "08:15:00+02:00", "08:15:00+02:00"),
            ("{:%H:%M:%S%z}", "08:15:00+0000", "08:15:00+00:00"),
            ("{:%H:%M:%S%z}", "08:15:00-0000", "08:15:00+00:00"),
            ("{:%H:%M:%S%z}", "00:00:00-0330", "00:00:00-03:30"),
            ("{:%H:%M:%S%z}", "23:59:59+05:45:30", "23:59:59+05:45:30"),
            ("{:%H:%M:%S.%f%z}", "08:15:00.25+0200", "08:15:00.250000+02:00"),
            ("{:%I:%M %p %z}", "08:15 PM -0700", "20:15:00-07:00"),
            ("{:%z %H:%M}", "+0200 08:15", "08:15:00+02:00"),
            ("{:%z}", "+0200", "00:00:00+02:00"),
            ("{:tt}", "08:15:00 +0200", "08:15:00+02:00"),
            ("{:%H:%M:%S}", "08:15:00", "08:15:00"),
        ],
    )
    def test_time_formats(fmt, text, expected):
        value = parse.parse(fmt, text)[0]
        assert type(value) is time
        assert str(value) == expected


    def test_offset_through_search_findall_and_compile():
        fmt = "<{t:%H:%M%z}>"
        text = "a <08:15+0200> b <09:30-0700>"
        assert str(parse.search(fmt, text)["t"]) == "08:15:00+02:00"
        found = [str(r["t"]) for r in parse.findall(fmt, text)]
        assert found == ["08:15:00+02:00", "09:30:00-07:00"]
        match = parse.compile(fmt).parse("<08:15+0200>", evaluate_result=False)
        assert str(match.evaluate_result()["t"]) == "08:15:00+02:00"


    def test_dates_and_datetimes_are_unchanged():
        assert parse.parse("{:%Y-%m-%d}", "2023-11-21")[0] == date(2023, 11, 21)
        value = parse.parse("{:%Y-%m-%d %H:%M%z}", "2023-11-21 08:15+0200")[0]
        assert value == datetime(2023, 11, 21, 8, 15, tzinfo=timezone(timedelta(hours=2)))
        assert value.utcoffset() == timedelta(hours=2)
