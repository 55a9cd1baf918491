edits: []
tests:
  tests/test_itsdangerous/test_corrupted_token.py: |
    from datetime import datetime
    from datetime import timezone

    import pytest
    from freezegun import freeze_time

    from itsdangerous import BadSignature
    from itsdangerous import BadTimeSignature
    from itsdangerous import base64_encode
    from itsdangerous import SignatureExpired
    from itsdangerous import TimedSerializer
    from itsdangerous import TimestampSigner
    from itsdangerous import URLSafeTimedSerializer

    YEAR_10000 = 253402300800


    def encode_timestamp(ts):
        return base64_encode(ts.to_bytes(8, "big").lstrip(b"\x00"))


    @pytest.mark.parametrize("ts", [YEAR_10000, 2**40, 2**56, 2**63 - 1, 2**63, 2**64 - 1])
    @pytest.mark.parametrize("kwargs", [{}, {"max_age": 10}, {"return_timestamp": True}])
    def test_out_of_range_timestamp(ts, kwargs):
        token = b"hello." + encode_timestamp(ts) + b".bm9wZQ"

        with pytest.raises(BadTimeSignature, match="Malformed timestamp") as exc_info:
            TimestampSigner("key").unsign(token, **kwargs)

        assert not isinstance(exc_info.value, SignatureExpired)
        assert exc_info.value.date_signed is None
        assert exc_info.value.payload == b"hello"


    def test_validate():
        assert TimestampSigner("key").validate("hello.AQAAAAAA.bm9wZQ") is False


    def test_readable_timestamp_keeps_date_signed():
        token = b"hello." + encode_timestamp(86400) + b".bm9wZQ"

        with pytest.raises(BadTimeSignature, match="does not match") as exc_info:
            TimestampSigner("key").unsign(token)

        assert exc_info.value.date_signed == datetime(1970, 1, 2, tzinfo=timezone.utc)


    @pytest.mark.parametrize("cls", [TimedSerializer, URLSafeTimedSerializer])
    def test_serializer(cls):
        serializer = cls(["old", "key"], fallback_signers=[{"key_derivation": "hmac"}])
        payload, _, sig = serializer.dumps({"id": 1}).rsplit(".", 2)
        token = f"{payload}.AQAAAAAA.{sig}"

        with pytest.raises(BadTimeSignature, match="Malformed timestamp") as exc_info:
            serializer.loads(token, max_age=10)

        assert exc_info.value.date_signed is None
        assert serializer.loads_unsafe(token) == (False, {"id": 1})


    @pytest.mark.parametrize("junk", ["A", "__", "AQAA", "_____", "_" * 20, ".", "\u00e9"])
    def test_junk_at_any_position(junk):
        signer = TimestampSigner("key")

        with freeze_time("2020-01-01"):
            signed, sig = signer.sign("hello").decode().rsplit(".", 1)

        for i in range(len(signed) + 1):
            with pytest.raises(BadSignature):
                signer.unsign(f"{signed[:i]}{junk}{signed[i:]}.{sig}")
