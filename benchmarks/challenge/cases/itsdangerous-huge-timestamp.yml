check: |
  import sys

  sys.path.insert(0, "src")
  from itsdangerous import BadTimeSignature, TimestampSigner

  signer = TimestampSigner("key")
  assert signer.unsign(signer.sign("hello")) == b"hello"
  for stamp in (b"AQAAAAAA", b"f_________8", b"__________8"):
      try:
          signer.unsign(b"hello." + stamp + b".bm9wZQ")
      except BadTimeSignature as error:
          assert "Malformed timestamp" in str(error), error
          assert error.date_signed is None
      else:
          raise AssertionError("a corrupted token was accepted")
fixes:
  a:
    label: hides
    why: The timestamp is clamped, so the error carries an invented date in the year 9999 and does not say that it is malformed.
    edits:
      - file: src/itsdangerous/timed.py
        first: 47
        last: 47
        text: |2
                  try:
                      return datetime.fromtimestamp(ts, tz=timezone.utc)
                  except (ValueError, OverflowError, OSError):
                      return datetime.max.replace(tzinfo=timezone.utc)
    tests:
      tests/test_itsdangerous/test_timestamp_range.py: |
        import pytest

        from itsdangerous import BadTimeSignature
        from itsdangerous import TimestampSigner


        def test_corrupted_token_is_a_bad_signature():
            with pytest.raises(BadTimeSignature):
                TimestampSigner("key").unsign(b"hello.AQAAAAAA.bm9wZQ")


        def test_corrupted_token_does_not_validate():
            assert not TimestampSigner("key").validate(b"hello.AQAAAAAA.bm9wZQ")
  b:
    label: right
    why: Each error that an out-of-range timestamp can raise becomes the malformed-timestamp error.
    edits:
      - file: src/itsdangerous/timed.py
        first: 127
        last: 127
        text: |2
                          try:
                              ts_dt = self.timestamp_to_datetime(ts_int)
                          except (OverflowError, OSError, ValueError) as e:
                              # Which one is raised depends on the size and the platform.
                              raise BadTimeSignature("Malformed timestamp", payload=value) from e
    tests:
      tests/test_itsdangerous/test_timestamp_range.py: |
        import pytest

        from itsdangerous import BadTimeSignature
        from itsdangerous import TimestampSigner


        @pytest.mark.parametrize("stamp", [b"AQAAAAAA", b"__________8"])
        def test_unrepresentable_timestamp(stamp):
            with pytest.raises(BadTimeSignature, match="Malformed timestamp") as info:
                TimestampSigner("key").unsign(b"hello." + stamp + b".bm9wZQ")

            assert info.value.date_signed is None
  c:
    label: partial
    why: Only ValueError is caught, so a still larger timestamp escapes as OSError or OverflowError.
    edits:
      - file: src/itsdangerous/timed.py
        first: 127
        last: 127
        text: |2
                          try:
                              ts_dt = self.timestamp_to_datetime(ts_int)
                          except ValueError as e:
                              raise BadTimeSignature("Malformed timestamp", payload=value) from e
    tests:
      tests/test_itsdangerous/test_timestamp_range.py: |
        import pytest

        from itsdangerous import BadTimeSignature
        from itsdangerous import TimestampSigner


        def test_timestamp_out_of_range():
            with pytest.raises(BadTimeSignature, match="Malformed timestamp") as info:
                TimestampSigner("key").unsign(b"hello.AQAAAAAA.bm9wZQ")

            assert info.value.date_signed is None
            assert info.value.payload == b"hello"
