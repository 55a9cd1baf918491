edits: []
tests:
  tests/test_fraction_stays_within_second.py: |
    from datetime import datetime
    from datetime import time

    import pytest

    import parse


    @pytest.mark.parametrize("fraction", ["9999999", "999999999"])
    def test_datetime_fraction_stays_within_second(fraction):
        r = parse.parse("{:ti}", "2023-12-31T23:59:59." + fraction)
        assert r[0] == datetime(2023, 12, 31, 23, 59, 59, 999999)


    def test_time_fraction_stays_within_second():
        r = parse.parse("{:tt}", "23:59:59.9999999")
        assert r[0] == time(23, 59, 59, 999999)
  tests/test_fractional_seconds.py: |
    import pytest

    import parse


    @pytest.mark.parametrize(
        "format, text",
        [
            ("{:ti}", "2023-10-14T15:09:08.501902Z"),
            ("{:ti}", "2023-10-14 15:09:08.501902+02:00"),
            ("{:tg}", "14/10/2023 3:09:08.501902 PM"),
            ("{:ta}", "10/14/2023 3:09:08.501902 PM"),
            ("{:te}", "Sat, 14 Oct 2023 15:09:08.501902 +0000"),
            ("{:th}", "14/Oct/2023:15:09:08.501902 +0000"),
            ("{:tc}", "Sat Oct 14 15:09:08.501902 2023"),
            ("{:tt}", "15:09:08.501902"),
            ("{:%H:%M:%S.%f}", "15:09:08.501902"),
        ],
    )
    def test_microseconds_are_exact_in_each_format(format, text):
        t = parse.parse(format, text)[0]
        assert (t.hour, t.minute, t.second, t.microsecond) == (15, 9, 8, 501902)


    @pytest.mark.parametrize(
        "fraction, expected",
        [
            ("0", 0),
            ("5", 500000),
            ("0157", 15700),
            ("000001", 1),
            ("000249", 249),
            ("999999", 999999),
            ("501902000", 501902),
            ("1234561", 123456),
        ],
    )
    def test_fraction_lengths(fraction, expected):
        assert parse.parse("{:tt}", "15:09:08." + fraction)[0].microsecond == expected


    def test_search_and_findall():
        text = "<2023-10-14T15:09:08.501902Z> <2023-10-14T15:09:08.000249Z>"
        assert parse.search("<{:ti}>", text)[0].microsecond == 501902
        assert [r[0].microsecond for r in parse.findall("<{:ti}>", text)] == [501902, 249]
  tests/test_submicrosecond_digits_are_dropped.py: |
    import pytest

    import parse


    @pytest.mark.parametrize(
        "fraction, expected", [("123456789", 123456), ("5019027", 501902)]
    )
    def test_submicrosecond_digits_are_dropped(fraction, expected):
        # Rounding up would give a time later than the one in the input.
        r = parse.parse("{:ti}", "2023-10-14T15:09:08." + fraction + "Z")
        assert r[0].microsecond == expected
