edits: []
tests:
  tests/test_time_formats.py: |
    import parse


    def test_time_without_offset_stays_naive():
        assert str(parse.parse("{:%H:%M:%S}", "08:15:00")[0]) == "08:15:00"


    def test_time_with_zero_offset_keeps_microseconds():
        value = parse.parse("{:%H:%M:%S.%f%z}", "08:15:00.123456+0000")[0]
        assert str(value) == "08:15:00.123456+00:00"


    def test_datetime_keeps_offset():
        value = parse.parse("{:%Y-%m-%d %H:%M:%S%z}", "2023-11-21 08:15:00+0200")[0]
        assert str(value) == "2023-11-21 08:15:00+02:00"


    def test_tt_keeps_offset():
        assert str(parse.parse("{:tt}", "08:15:00 +0200")[0]) == "08:15:00+02:00"
  tests/test_time_keeps_written_offset.py: |
    import pytest

    import parse


    # "A time without a date loses its UTC offset"
    # "Expected `08:15:00+02:00`."
    @pytest.mark.parametrize(
        "text, expected",
        [
            ("08:15:00+0200", "08:15:00+02:00"),
            ("23:30:00-05:30", "23:30:00-05:30"),
        ],
    )
    def test_time_keeps_written_clock_and_offset(text, expected):
        assert str(parse.parse("{:%H:%M:%S%z}", text)[0]) == expected
  tests/test_time_offset_copy.py: |
    import copy
    import pickle

    import parse


    def test_time_with_offset_can_be_deep_copied():
        r = parse.parse("{at:%H:%M:%S%z}", "08:15:00+0200")
        assert copy.deepcopy(r.named) == r.named


    def test_time_with_offset_can_be_pickled():
        value = parse.parse("{:%H:%M:%S%z}", "08:15:00+0200")[0]
        assert pickle.loads(pickle.dumps(value)) == value
