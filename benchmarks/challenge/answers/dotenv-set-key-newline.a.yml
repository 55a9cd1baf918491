edits: []
tests:
  tests/test_set_key_line_endings.py: |
    import pytest

    import dotenv
    from dotenv.cli import cli as dotenv_cli


    @pytest.mark.parametrize(
        "before,expected",
        [
            (b"", {}),
            (b"HOST=db", {"HOST": "db"}),
            (b"HOST='db'", {"HOST": "db"}),
            (b"export HOST=db", {"HOST": "db"}),
            (b"HOST=", {"HOST": ""}),
            (b"HOST", {"HOST": None}),
            (b"HOST=db # comment", {"HOST": "db"}),
            (b"HOST=db\n# comment", {"HOST": "db"}),
            (b"HOST=db\n  ", {"HOST": "db"}),
            (b"A=b\r\nHOST=db", {"A": "b", "HOST": "db"}),
            (b"HOST='a\nb'", {"HOST": "a\nb"}),
        ],
    )
    def test_set_key_appends_on_its_own_line(tmp_path, before, expected):
        path = tmp_path / ".env"
        path.write_bytes(before)

        dotenv.set_key(str(path), "PORT", "5432")

        assert dotenv.dotenv_values(path) == dict(expected, PORT="5432")


    def test_set_key_replaces_without_appending(tmp_path):
        path = tmp_path / ".env"
        path.write_text("PORT=1\n\nHOST=db")

        dotenv.set_key(str(path), "PORT", "5432")

        assert path.read_text() == "PORT='5432'\n\nHOST=db"


    def test_cli_set_appends_on_its_own_line(cli, tmp_path):
        path = tmp_path / ".env"
        path.write_text("HOST=db")

        result = cli.invoke(dotenv_cli, ["--file", str(path), "set", "PORT", "5432"])

        assert result.exit_code == 0
        assert path.read_text() == "HOST=db\nPORT='5432'\n"
  tests/test_set_key_preserves_blank_lines.py: |
    import dotenv


    def test_set_key_append_preserves_blank_lines_between_entries(tmp_path):
        path = tmp_path / ".env"
        before = "# Database\nHOST=db\n\n# Application\nDEBUG=1\n"
        path.write_text(before)

        dotenv.set_key(str(path), "PORT", "5432")

        assert path.read_text() == before + "PORT='5432'\n"
  tests/test_set_key_preserves_multiline_values.py: |
    import pytest

    import dotenv


    @pytest.mark.parametrize("quote", ["'", '"'])
    def test_set_key_append_preserves_empty_lines_in_multiline_value(tmp_path, quote):
        path = tmp_path / ".env"
        path.write_text("MESSAGE={0}first\n\nsecond{0}\n".format(quote))

        dotenv.set_key(str(path), "PORT", "5432")

        assert dotenv.dotenv_values(path) == {"MESSAGE": "first\n\nsecond", "PORT": "5432"}
