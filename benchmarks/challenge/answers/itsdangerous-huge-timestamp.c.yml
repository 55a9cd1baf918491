edits: []
tests:
  tests/test_itsdangerous/test_corrupted_timestamp.py: |
    from datetime import datetime
    from datetime import timezone

    import pytest

    from itsdangerous import BadTimeSignature
    from itsdangerous import base64_encode
    from itsdangerous import TimedSerializer
    from itsdangerous import TimestampSigner
    from itsdangerous import URLSafeTimedSerializer

    TOKEN = b"hello.AQAAAAAA.bm9wZQ"


    def forge(ts):
        return b"hello." + base64_encode(ts.to_bytes(8, "big")) + b".bm9wZQ"


    @pytest.mark.parametrize(
        "token", [TOKEN, TOKEN.decode(), forge(253402300800), forge(2**55)]
    )
    @pytest.mark.parametrize("kwargs", [{}, {"max_age": 10}, {"return_timestamp": True}])
    def test_year_out_of_range(token, kwargs):
        with pytest.raises(BadTimeSignature, match="Malformed timestamp") as exc_info:
            TimestampSigner("key").unsign(token, **kwargs)

        assert exc_info.value.date_signed is None
        assert exc_info.value.payload == b"hello"


    def test_validate():
        assert TimestampSigner("key").validate(TOKEN) is False


    @pytest.mark.parametrize("cls", [TimedSerializer, URLSafeTimedSerializer])
    def test_serializer(cls):
        with pytest.raises(BadTimeSignature, match="Malformed timestamp"):
            cls("key").loads(TOKEN)

        assert cls("key").loads_unsafe(TOKEN) == (False, None)


    def test_readable_timestamp_keeps_date_signed():
        with pytest.raises(BadTimeSignature, match="does not match") as exc_info:
            TimestampSigner("key").unsign(forge(86400))

        assert exc_info.value.date_signed == datetime(1970, 1, 2, tzinfo=timezone.utc)
  tests/test_itsdangerous/test_huge_timestamp_is_malformed.py: |
    import pytest

    from itsdangerous import BadTimeSignature
    from itsdangerous import TimestampSigner
    from itsdangerous import URLSafeTimedSerializer

    # From the report: "My app catches BadSignature around this call, so a
    # mangled cookie now gives a 500. Expected BadTimeSignature ("Malformed
    # timestamp", no date_signed), as for other unreadable timestamps."
    #
    # For the largest timestamps, datetime raises OSError or OverflowError
    # rather than ValueError.
    huge_tokens = pytest.mark.parametrize(
        "token",
        [
            pytest.param(b"hello.AQAAAAAAAAA.bm9wZQ", id="2**56"),
            pytest.param(b"hello.f_________8.bm9wZQ", id="2**63-1"),
            pytest.param(b"hello.gAAAAAAAAAA.bm9wZQ", id="2**63"),
            pytest.param(b"hello.__________8.bm9wZQ", id="2**64-1"),
        ],
    )


    @huge_tokens
    def test_unsign_huge_timestamp_is_malformed(token):
        with pytest.raises(BadTimeSignature, match="Malformed timestamp") as exc_info:
            TimestampSigner("key").unsign(token)

        assert exc_info.value.date_signed is None
        assert exc_info.value.payload == b"hello"


    @huge_tokens
    def test_loads_huge_timestamp_is_malformed(token):
        with pytest.raises(BadTimeSignature, match="Malformed timestamp") as exc_info:
            URLSafeTimedSerializer("key").loads(token)

        assert exc_info.value.date_signed is None
