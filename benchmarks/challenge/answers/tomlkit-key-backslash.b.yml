edits: []
tests:
  tests/test_key_backslash_round_trip.py: |
    import copy
    import pickle

    import pytest

    import tomlkit


    KEYS = [
        ("C:\\Users", r'"C:\\Users"'),
        ("\\", r'"\\"'),
        ("dir\\", r'"dir\\"'),
        ("\\\\server\\share", r'"\\\\server\\share"'),
        ('a\\"b', r'"a\\\"b"'),
        ("a\\\n\\t", r'"a\\\n\\t"'),
        ("\\u0041", r'"\\u0041"'),
        ("é\\.\x7f", r'"é\\.\u007f"'),
    ]


    @pytest.mark.parametrize("name, written", KEYS)
    def test_backslash_key_is_escaped(name, written):
        assert tomlkit.key(name).as_string() == written
        assert tomlkit.dumps({name: 1}) == f"{written} = 1\n"


    @pytest.mark.parametrize("name", [name for name, _ in KEYS])
    def test_backslash_key_round_trips_in_every_position(name):
        for data in (
            {name: name},
            {name: {name: {name: 1}}},
            {name: [{name: 1}, {name: {name: 2}}]},
            {"a": [1, {name: 2}]},
        ):
            assert tomlkit.loads(tomlkit.dumps(data)) == data

        doc = tomlkit.document()
        doc.append(tomlkit.key([name, name]), 1)
        assert tomlkit.loads(doc.as_string()) == {name: {name: 1}}


    @pytest.mark.parametrize("written", [r"'C:\Users'", r'"C:\\Users"'])
    @pytest.mark.parametrize(
        "template", ["K = 1\n", "K.a = 1\n", "[K]\na = 1\n", "[[K]]\na = 1\n", "[K.K]\n"]
    )
    def test_parsed_backslash_key_is_preserved_and_editable(written, template):
        content = template.replace("K", written)
        doc = tomlkit.parse(content)

        assert doc.as_string() == content
        assert copy.deepcopy(doc).as_string() == content
        assert pickle.loads(pickle.dumps(doc)).as_string() == content

        for value in (2, [{"c\\": 4}]):
            doc = tomlkit.parse(content)
            doc["C:\\Users"] = value
            assert tomlkit.loads(doc.as_string()) == {"C:\\Users": value}


    def test_backslash_in_string_value_is_escaped_once():
        assert tomlkit.dumps({"a": "b\\c"}) == 'a = "b\\\\c"\n'
        assert tomlkit.string("b\\c", literal=True).as_string() == "'b\\c'"
        assert tomlkit.string("b\\n", escape=False).as_string() == '"b\\n"'
