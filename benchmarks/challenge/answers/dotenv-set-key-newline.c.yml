edits: []
tests:
  tests/test_set_key_line_endings.py: |
    import pytest

    import dotenv
    from dotenv.cli import cli as dotenv_cli


    @pytest.mark.parametrize(
        "before,values",
        [
            ("HOST=db", {"HOST": "db"}),
            ("HOST='db'", {"HOST": "db"}),
            ('HOST="d\nb"', {"HOST": "d\nb"}),
            ("export HOST=db # note", {"HOST": "db"}),
            ("HOST=db  ", {"HOST": "db"}),
            ("HOST=db\\", {"HOST": "db\\"}),
            ("HOST=", {"HOST": ""}),
            ("HOST= ", {"HOST": ""}),
            ("HOST", {"HOST": None}),
            ("HOST=db\n# note", {"HOST": "db"}),
            ("HOST=db\n  ", {"HOST": "db"}),
            ("HOST=db\nnot a binding", {"HOST": "db"}),
            ('HOST=db\nA="open', {"HOST": "db"}),
            ("A=b\r\nHOST=db", {"A": "b", "HOST": "db"}),
            ("HOST=db\r", {"HOST": "db"}),
        ],
    )
    def test_append_keeps_existing_values(tmp_path, before, values):
        path = tmp_path / ".env"
        path.write_bytes(before.encode())

        result = dotenv.set_key(path, "PORT", "5432")

        assert result == (True, "PORT", "5432")
        assert dotenv.dotenv_values(path) == dict(values, PORT="5432")


    @pytest.mark.parametrize(
        "before,after",
        [
            ("", "PORT='1'\n"),
            ("\n", "\nPORT='1'\n"),
            ("A=b\n", "A=b\nPORT='1'\n"),
            ("A=b\r\n", "A=b\nPORT='1'\n"),
            ("A=b\n\n", "A=b\n\nPORT='1'\n"),
            ("PORT=0", "PORT='1'\n"),
            ("PORT=0\nA=b", "PORT='1'\nA=b"),
            ("A=b\nPORT=0", "A=b\nPORT='1'\n"),
        ],
    )
    def test_no_needless_newline(tmp_path, before, after):
        path = tmp_path / ".env"
        path.write_bytes(before.encode())

        dotenv.set_key(path, "PORT", "1")

        assert path.read_text() == after


    def test_repeated_appends_with_options(tmp_path):
        path = tmp_path / ".env"
        path.write_text("HOST=db")

        dotenv.set_key(path, "A", "1", quote_mode="never", export=True)
        dotenv.set_key(path, "B", "x y", quote_mode="auto")

        assert path.read_text() == "HOST=db\nexport A=1\nB='x y'\n"


    def test_cli_set_starts_a_new_line(cli, tmp_path):
        path = tmp_path / ".env"
        path.write_text("HOST=db")

        result = cli.invoke(dotenv_cli, ["--file", str(path), "set", "PORT", "5432"])

        assert result.exit_code == 0
        assert path.read_text() == "HOST=db\nPORT='5432'\n"
