edits: []
tests:
  tests/test_key_backslash_round_trip.py: |
    import pytest

    import tomlkit


    @pytest.mark.parametrize(
        "key", ["C:\\Users", "\\", "\\\\host\\share", 'a\\"b', "a\\\nb", "\\u0041", "é\\.x"]
    )
    def test_backslash_key_round_trips_in_every_position(key):
        for data in (
            {key: 1},
            {key: {"a": 1}},
            {key: {key: {key: 1}}},
            {key: [{key: 1}, {key: {key: 2}}]},
            {"a": [1, {key: 1}]},
        ):
            assert tomlkit.loads(tomlkit.dumps(data)) == data


    def test_backslash_is_escaped_once():
        assert tomlkit.dumps({"C:\\Users": 1}) == '"C:\\\\Users" = 1\n'


    def test_dotted_key_with_backslash():
        doc = tomlkit.document()
        doc.append(tomlkit.key(["a\\b", "c\\d"]), 1)

        assert tomlkit.loads(tomlkit.dumps(doc)) == {"a\\b": {"c\\d": 1}}


    @pytest.mark.parametrize("raw", ["'C:\\Users'", '"C:\\\\Users"'])
    @pytest.mark.parametrize("template", ["{} = 1\n", "[{}]\na = 1\n", "[[{}]]\na = 1\n"])
    @pytest.mark.parametrize("value", [2, {"b": 2}, {"b": {"c": 2}}, [{"b": 2}]])
    def test_parsed_backslash_key_is_preserved_and_replaceable(raw, template, value):
        text = template.format(raw)
        doc = tomlkit.loads(text)
        assert tomlkit.dumps(doc) == text

        doc["C:\\Users"] = value

        assert tomlkit.loads(tomlkit.dumps(doc)) == {"C:\\Users": value}
  tests/test_literal_key_backslash.py: |
    from tomlkit import document
    from tomlkit import dumps
    from tomlkit import loads
    from tomlkit.items import KeyType
    from tomlkit.items import SingleKey


    def test_literal_key_keeps_its_backslash_verbatim():
        # Literal keys have no escapes: doubling a backslash changes the key's name.
        doc = document()
        doc.add(SingleKey("C:\\Users", t=KeyType.Literal), 1)

        text = dumps(doc)

        assert loads(text) == {"C:\\Users": 1}
        assert text == "'C:\\Users' = 1\n"
