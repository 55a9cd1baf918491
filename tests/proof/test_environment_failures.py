import pytest

from autofix.proof.environment_failures import is_out_of_reach


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ('connection to server at "127.0.0.1", port 5432 failed: Connection refused', True),
        ("Error 111 connecting to localhost:6379. Connection refused.", True),
        ("connect ECONNREFUSED 127.0.0.1:27017", True),
        ("getaddrinfo ENOTFOUND example.com", True),
        ("connect ECONNREFUSED 127.0.0.1:43211", False),  # the tests' own server, which a new package may have broken
        ("assert 5432 == 1", False),
    ],
)
def test_a_missing_host_or_database_is_told_from_other_failures(message, expected):
    assert is_out_of_reach(message) is expected
