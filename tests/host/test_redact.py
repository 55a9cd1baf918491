import base64

import pytest

from autofix.host import redact


@pytest.fixture(autouse=True)
def no_secrets_yet(monkeypatch):
    monkeypatch.setattr(redact, "_secrets", set())


def test_the_longer_of_two_secrets_goes_whole_and_short_values_stay():
    for secret in ("made-up", "made-up-and-longer", "1"):
        redact.register(secret)
    assert redact.redact("1 made-up-and-longer made-up") == "1 [redacted] [redacted]"


@pytest.mark.parametrize("credentials", ["user:word", ":word", "user:wo@rd", "a-token-alone"])
def test_credentials_in_an_address(credentials):
    assert redact.redact(f"at https://{credentials}@example.com/a@b") == "at https://[redacted]@example.com/a@b"


@pytest.mark.parametrize("address", ["ssh://git@example.com:22/a", "http://example.com:80?to=a@b", "git@example.com:a"])
def test_an_address_without_any_stays(address):
    assert redact.redact(address) == address


def test_a_secret_that_is_a_word_is_masked_only_where_it_stands_alone():
    redact.register("postgres")
    names = "test/postgres.test.js test_postgres postgres://db"
    assert redact.redact(f"password=postgres. {names}") == f"password=[redacted]. {names}"


def test_a_secret_is_masked_as_json_and_urls_spell_it():
    redact.register('a"b/c d')
    assert redact.redact(r'{"key": "a\"b/c d"} ?key=a%22b%2Fc%20d') == '{"key": "[redacted]"} ?key=[redacted]'


@pytest.mark.parametrize("spelled", ["a%2Bb%2Fc+d%21", "a%2bb%2fc%20d%21", "a%2Bb/c%20d%21", "a%2Bb%2Fc%20d!"])
def test_each_encoders_way_to_put_a_secret_in_a_url(spelled):
    redact.register("a+b/c d!")
    assert redact.redact(f"?key={spelled}&page=2") == "?key=[redacted]&page=2"


@pytest.mark.parametrize("encode", [base64.b64encode, base64.urlsafe_b64encode])
@pytest.mark.parametrize("before", ["", "me:", "you:", "user:"])
@pytest.mark.parametrize("after", ["", "\n", "; more"])
def test_a_secret_is_masked_wherever_it_lies_in_base64(encode, before, after):
    redact.register(secret := "made>>>up???key")
    start, mask, end = redact.redact(encode(f"{before}{secret}{after}".encode()).decode()).partition(redact.MASK)
    # A character holds six bits, and one at each end may be shared with the text beside the secret.
    assert mask
    assert len(start) * 6 < len(before) * 8 + 6
    assert len(end.rstrip("=")) * 6 < len(after) * 8 + 12
