check: |
  import tomlkit
  from tomlkit.items import KeyType, SingleKey

  assert tomlkit.dumps({"C:\\Users": 1}) == '"C:\\\\Users" = 1\n'
  for key in ("C:\\Users", "C:\\temp", "a\\new", 'say "hi"', "two\nlines"):
      assert tomlkit.loads(tomlkit.dumps({key: 1})) == {key: 1}, key
  assert SingleKey("C:\\Users", t=KeyType.Literal).as_string() == "'C:\\Users'"
fixes:
  a:
    label: breaks
    why: Backslashes are doubled in literal keys too, where TOML has no escapes.
    edits:
      - file: tomlkit/items.py
        first: 442
        last: 442
        text: |2
                      key_str = k.replace("\\", "\\\\")
                      if t == KeyType.Basic:
                          key_str = escape_string(key_str)
    tests:
      tests/test_key_escaping.py: |
        import tomlkit


        def test_keys_with_backslashes_round_trip():
            for key in ("C:\\Users", "C:\\temp", "end\\"):
                assert tomlkit.loads(tomlkit.dumps({key: 1})) == {key: 1}


        def test_key_is_written_with_doubled_backslash():
            assert tomlkit.key("C:\\Users").as_string() == '"C:\\\\Users"'
  b:
    label: right
    why: Every backslash in a basic key is escaped once, and literal keys are left alone.
    edits:
      - file: tomlkit/_utils.py
        first: 116
        last: 116
        text: |
          _basic_escapes = CONTROL_CHARS | {"\\", '"'}
    tests:
      tests/test_key_escaping.py: |
        import tomlkit


        def test_windows_path_as_key():
            text = tomlkit.dumps({"C:\\Users": 1})

            assert text == '"C:\\\\Users" = 1\n'
            assert tomlkit.loads(text) == {"C:\\Users": 1}


        def test_backslash_before_escape_letter():
            assert tomlkit.loads(tomlkit.dumps({"a\\nb": 1})) == {"a\\nb": 1}
  c:
    label: partial
    why: A backslash that is followed by an escape letter, as in C:\temp, is still written bare and loads back as another key.
    edits:
      - file: tomlkit/items.py
        first: 442
        last: 442
        text: |2
                      key_str = k
                      if t == KeyType.Basic:
                          # Double the backslashes that do not start a valid escape
                          key_str = re.sub(
                              r'(\\[btnfru"])|\\', lambda m: m[1] or "\\\\", escape_string(k)
                          )
    tests:
      tests/test_key_escaping.py: |
        import tomlkit


        def test_backslash_in_key_is_escaped():
            assert tomlkit.dumps({"C:\\Users": 1}) == '"C:\\\\Users" = 1\n'


        def test_backslash_in_table_name_round_trips():
            data = {"D:\\Games\\Saves": {"size": 3}}

            assert tomlkit.loads(tomlkit.dumps(data)) == data
