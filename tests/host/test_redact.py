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
