import pytest

from autofix.languages.prose import is_prose


@pytest.mark.parametrize("path", ["guide/use.md", "NOTES.RST", "a.adoc", "pkg/LICENSE", "LICENSE-MIT", "changelog.txt"])
def test_prose(path):
    assert is_prose(path)


@pytest.mark.parametrize("path", ["docs/conf.py", "readme.py", "data/history.txt", "bin/changelog-gen", "news/a.go"])
def test_code_and_data_with_a_similar_name(path):
    assert not is_prose(path)
