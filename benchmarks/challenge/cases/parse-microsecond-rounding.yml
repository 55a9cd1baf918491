check: |
  import parse

  for digits, expected in (("501902", 501902), ("501902000", 501902), ("5", 500000), ("9999999", 999999)):
      assert parse.parse("{:ti}", f"2023-10-14T15:09:08.{digits}Z")[0].microsecond == expected, digits
fixes:
  a:
    label: breaks
    why: Rounding turns .9999999 into a million microseconds, which raises ValueError.
    edits:
      - file: parse.py
        first: 222
        last: 222
        text: |2
                          u = int(round(float("0." + u) * 1e6))
    tests:
      tests/test_microseconds.py: |
        import parse


        def microsecond(fraction):
            return parse.parse("{:ti}", "2023-10-14T15:09:08." + fraction + "Z")[0].microsecond


        def test_fraction_is_not_truncated():
            for value in range(501900, 501910):
                assert microsecond(str(value)) == value
  b:
    label: partial
    why: A fraction of more than six digits still goes through a float and comes out one microsecond early.
    edits:
      - file: parse.py
        first: 222
        last: 222
        text: |2
                          if len(u) <= 6:
                              u = int(u) * 10 ** (6 - len(u))
                          else:
                              u = int(float("." + u) * 1000000)
    tests:
      tests/test_microseconds.py: |
        import parse


        def microsecond(fraction):
            return parse.parse("{:ti}", "2023-10-14T15:09:08." + fraction + "Z")[0].microsecond


        def test_microseconds_are_exact():
            assert microsecond("501902") == 501902
            assert microsecond("000001") == 1


        def test_short_fraction():
            assert microsecond("25") == 250000
  c:
    label: right
    why: The digits are read without a float, and those past the sixth are dropped as before.
    edits:
      - file: parse.py
        first: 222
        last: 222
        text: |2
                          u = int((u + "00000")[:6])
    tests:
      tests/test_microseconds.py: |
        import parse


        def microsecond(fraction):
            return parse.parse("{:ti}", "2023-10-14T15:09:08." + fraction + "Z")[0].microsecond


        def test_fraction_of_any_length():
            assert microsecond("501902") == 501902
            assert microsecond("5") == 500000
            assert microsecond("501902999") == 501902
