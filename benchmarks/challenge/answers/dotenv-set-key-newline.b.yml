edits: []
tests:
  tests/test_set_key_last_line_without_value.py: |
    import pytest

    import dotenv


    # Report: "set_key() corrupts the last entry of a hand-edited .env file".
    # The last entry must survive and the new key must be readable, as in
    # "Expected `{'HOST': 'db', 'PORT': '5432'}`", whatever the last line holds.
    @pytest.mark.parametrize(
        "before,expected",
        [
            ("HOST=", {"HOST": "", "PORT": "5432"}),
            ("HOST=''", {"HOST": "", "PORT": "5432"}),
            ('HOST=""', {"HOST": "", "PORT": "5432"}),
            ("HOST", {"HOST": None, "PORT": "5432"}),
            ("HOST=db\n# comment", {"HOST": "db", "PORT": "5432"}),
        ],
    )
    def test_set_key_starts_new_line_after_last_line_without_value(dotenv_file, before, expected):
        with open(dotenv_file, "w") as f:
            f.write(before)

        dotenv.set_key(dotenv_file, "PORT", "5432")

        assert dotenv.dotenv_values(dotenv_file) == expected
  tests/test_set_key_line_endings.py: |
    import pytest

    import dotenv
    from dotenv.cli import cli as dotenv_cli


    @pytest.mark.parametrize(
        "before",
        [
            b"HOST=db",
            b"HOST='db'",
            b'HOST="db"',
            b"export HOST=db",
            b"HOST=db # comment",
            b"HOST=db  ",
            b"HOST=db\n  ",
            b"HOST=db\r",
            b"# comment\r\nHOST=db",
        ],
    )
    def test_set_key_keeps_last_entry(tmp_path, before):
        path = tmp_path / ".env"
        path.write_bytes(before)

        dotenv.set_key(path, "PORT", "5432")

        assert dotenv.dotenv_values(path) == {"HOST": "db", "PORT": "5432"}


    @pytest.mark.parametrize(
        "before,after",
        [
            ("", "PORT='5432'\n"),
            ("HOST=db\n", "HOST=db\nPORT='5432'\n"),
            ("HOST=db\n\n", "HOST=db\n\nPORT='5432'\n"),
            ("PORT=1", "PORT='5432'\n"),
            ("PORT=1\nHOST=db", "PORT='5432'\nHOST=db"),
        ],
    )
    def test_set_key_adds_no_needless_newline(tmp_path, before, after):
        path = tmp_path / ".env"
        path.write_text(before)

        dotenv.set_key(path, "PORT", "5432")

        assert path.read_text() == after


    def test_cli_set_after_unterminated_line(cli, tmp_path):
        path = tmp_path / ".env"
        path.write_text("HOST=db")

        result = cli.invoke(dotenv_cli, ["--file", str(path), "set", "PORT", "5432"])

        assert result.exit_code == 0
        assert path.read_text() == "HOST=db\nPORT='5432'\n"
