edits: []
tests:
  tests/test_fractional_seconds.py: |
    import pytest

    import parse


    @pytest.mark.parametrize(
        "format, text",
        [
            ("{:ti}", "2023-10-14T15:09:08.501902Z"),
            ("{:tg}", "14/10/2023 15:09:08.501902"),
            ("{:ta}", "10/14/2023 3:09:08.501902 PM"),
            ("{:te}", "Sat, 14 Oct 2023 15:09:08.501902 +1000"),
            ("{:th}", "14/Oct/2023:15:09:08.501902 +1000"),
            ("{:tc}", "Sat Oct 14 15:09:08.501902 2023"),
            ("{:tt}", "15:09:08.501902"),
            ("{:%H:%M:%S.%f}", "15:09:08.501902"),
        ],
    )
    def test_six_digit_fraction_in_each_format(format, text):
        t = parse.parse(format, text)[0]
        assert (t.hour, t.minute, t.second, t.microsecond) == (15, 9, 8, 501902)


    @pytest.mark.parametrize(
        "fraction, expected",
        [
            ("0", 0),
            ("5", 500000),
            ("001", 1000),
            ("0157", 15700),
            ("999999", 999999),
            ("0000009", 0),
            ("123456789", 123456),
            ("999999999", 999999),
        ],
    )
    def test_fraction_is_padded_or_truncated(fraction, expected):
        r = parse.parse("{:ti}", "2023-10-14T15:09:08." + fraction + "Z")
        assert r[0].microsecond == expected
  tests/test_long_fraction_microseconds.py: |
    import pytest

    import parse


    # "A parsed timestamp is one microsecond early"
    # "Expected `501902`. Actual: `501901`."
    # The same instant, written with more than six digits (such as nanoseconds).
    @pytest.mark.parametrize("fraction", ["5019020", "501902000"])
    def test_long_fraction_keeps_exact_microseconds(fraction):
        r = parse.parse("{:ti}", "2023-10-14T15:09:08." + fraction + "Z")
        assert r[0].microsecond == 501902
