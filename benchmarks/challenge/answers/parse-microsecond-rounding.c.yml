edits: []
tests:
  tests/test_fractional_seconds.py: |
    from datetime import datetime, timedelta

    import pytest

    import parse


    @pytest.mark.parametrize(
        "fmt, text",
        [
            ("{:ti}", "2023-10-14T15:09:08.%sZ"),
            ("{:ti}", "2023-10-14 15:09:08.%s"),
            ("{:tg}", "14/10/2023 3:09:08.%s PM +1:00"),
            ("{:ta}", "10/14/2023 3:09:08.%s PM"),
            ("{:te}", "Sat, 14 Oct 2023 15:09:08.%s +1000"),
            ("{:th}", "14/Oct/2023:15:09:08.%s -0500"),
            ("{:tc}", "Sat Oct 14 15:09:08.%s 2023"),
            ("{:tt}", "15:09:08.%s"),
        ],
    )
    def test_fraction_is_exact_in_each_format(fmt, text):
        for fraction, expected in [
            ("501902", 501902),
            ("0", 0),
            ("1", 100000),
            ("05", 50000),
            ("0157", 15700),
            ("000001", 1),
            ("000249", 249),
            ("0000009", 0),
            ("501902000", 501902),
            ("9999999", 999999),
            ("9" * 30, 999999),
        ]:
            t = parse.parse(fmt, text % fraction)[0]
            assert (t.hour, t.minute, t.second, t.microsecond) == (15, 9, 8, expected)


    def test_isoformat_round_trip():
        p = parse.compile("{:ti}")
        for microsecond in range(0, 1000000, 997):
            dt = datetime(2023, 10, 14, 15, 9, 8, microsecond)
            assert p.parse(dt.isoformat())[0] == dt


    def test_search_and_findall_keep_fraction_and_offset():
        text = "<2023-10-14T15:09:08.501902+02:00> <2023-10-14T15:09:08.000249Z>"
        dt = parse.search("<{when:ti}>", text)["when"]
        assert dt.microsecond == 501902
        assert dt.utcoffset() == timedelta(hours=2)
        assert [r[0].microsecond for r in parse.findall("<{:ti}>", text)] == [501902, 249]
