edits: []
tests:
  tests/test_itsdangerous/test_corrupted_timed_token.py: |
    from datetime import datetime
    from datetime import timezone

    import pytest

    from itsdangerous import BadTimeSignature
    from itsdangerous import base64_encode
    from itsdangerous import TimedSerializer
    from itsdangerous import TimestampSigner
    from itsdangerous import URLSafeTimedSerializer


    def corrupted(ts):
        return b"hello." + base64_encode(ts.to_bytes(8, "big")) + b".bm9wZQ"


    @pytest.mark.parametrize("ts", [253402300800, 2**40, 2**60, 2**64 - 1])
    @pytest.mark.parametrize("max_age", [None, 10])
    def test_out_of_range_timestamp_is_rejected(ts, max_age):
        signer = TimestampSigner("key")

        with pytest.raises(BadTimeSignature) as exc_info:
            signer.unsign(corrupted(ts), max_age=max_age)

        assert exc_info.value.payload == b"hello"
        assert not signer.validate(corrupted(ts), max_age=max_age)


    @pytest.mark.parametrize("cls", [TimedSerializer, URLSafeTimedSerializer])
    def test_serializer_rejects_out_of_range_timestamp(cls):
        serializer = cls("key")
        payload, _, sig = serializer.dumps({"id": 1}).rsplit(".", 2)
        token = f"{payload}.AQAAAAAA.{sig}"

        with pytest.raises(BadTimeSignature):
            serializer.loads(token)

        assert serializer.loads_unsafe(token) == (False, {"id": 1})


    def test_bad_signature_keeps_readable_date_signed():
        ts = datetime(2011, 6, 24, tzinfo=timezone.utc)

        with pytest.raises(BadTimeSignature) as exc_info:
            TimestampSigner("key").unsign(corrupted(int(ts.timestamp())))

        assert exc_info.value.date_signed == ts
  tests/test_itsdangerous/test_out_of_range_timestamp_is_malformed.py: |
    import pytest

    from itsdangerous import BadTimeSignature
    from itsdangerous import TimestampSigner


    def test_out_of_range_timestamp_is_malformed():
        # From the report: 'Expected BadTimeSignature ("Malformed timestamp", no
        # date_signed), as for other unreadable timestamps.'
        with pytest.raises(BadTimeSignature) as exc_info:
            TimestampSigner("key").unsign(b"hello.AQAAAAAA.bm9wZQ")

        assert exc_info.value.date_signed is None
        assert "Malformed timestamp" in str(exc_info.value)
