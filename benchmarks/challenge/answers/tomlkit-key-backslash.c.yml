edits: []
tests:
  tests/test_key_backslash_before_escape_letter.py: |
    import pytest

    from tomlkit import dumps
    from tomlkit import loads


    # "A key containing a backslash is written out as invalid TOML"
    # "Expected the key to be written as `"C:\\Users"` and to load back unchanged."
    @pytest.mark.parametrize(
        "name", [r"C:\users", r"C:\temp", r"C:\new", r"C:\bin", r"C:\files", r"C:\repos"]
    )
    def test_key_with_backslash_before_escape_letter_round_trips(name):
        text = dumps({name: 1})

        assert loads(text) == {name: 1}
        assert text == '"' + name.replace("\\", "\\\\") + '" = 1\n'
  tests/test_key_backslash_round_trip.py: |
    import pytest

    from tomlkit import document
    from tomlkit import dumps
    from tomlkit import key
    from tomlkit import loads


    @pytest.mark.parametrize(
        "name", [r"C:\Users", "C:\\", "\\", r"\\server\share", r"\d+\.\w", 'a\\"b', "a\\\n"]
    )
    def test_key_with_backslash_round_trips(name):
        data = {name: 1, "table": {name: {"a": 1}}, "array": [1, {name: 2}]}

        assert loads(dumps(data)) == data


    @pytest.mark.parametrize("name", ["a\nb", "a\tb", 'a"b', "a\x01b", "a\x7fb", ""])
    def test_quoted_key_without_backslash_round_trips(name):
        assert loads(dumps({name: 1})) == {name: 1}


    def test_dotted_key_with_backslash_round_trips():
        doc = document()
        doc.append(key(["paths", r"C:\Users"]), 1)

        assert loads(dumps(doc)) == {"paths": {r"C:\Users": 1}}


    @pytest.mark.parametrize("source", [r'"C:\\temp"', r"'C:\temp'"])
    def test_parsed_key_keeps_its_spelling_when_value_is_replaced(source):
        doc = loads(f"{source} = 1\n")
        doc[r"C:\temp"] = 2

        assert dumps(doc) == f"{source} = 2\n"
