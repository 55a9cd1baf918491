check: |
  import pathlib
  import sys
  import tempfile

  sys.path.insert(0, "src")
  import dotenv

  with tempfile.TemporaryDirectory() as folder:
      env = pathlib.Path(folder, "demo.env")
      for before, values in (("HOST=db", {"HOST": "db"}), ("HOST=", {"HOST": ""}), ('NOTE="a\n\nb"\n', {"NOTE": "a\n\nb"})):
          env.write_text(before)
          dotenv.set_key(str(env), "PORT", "5432")
          assert dict(dotenv.dotenv_values(env)) == {**values, "PORT": "5432"}, before
          assert env.read_text().startswith(before)
fixes:
  a:
    label: breaks
    why: Adding a key drops blank lines, even those inside a quoted value.
    edits:
      - file: src/dotenv/main.py
        first: 170
        last: 177
        text: |2
                  chunks = []
                  for mapping in with_warn_for_invalid_lines(parse_stream(source)):
                      matches = mapping.key == key_to_set
                      chunks.append(line_out if matches else mapping.original.string)
                      replaced = replaced or matches
                  if not replaced:
                      # Terminate every existing line before appending the new one.
                      lines = "".join(chunks).split("\n")
                      chunks = [line + "\n" for line in lines if line] + [line_out]
                  dest.writelines(chunks)
    tests:
      tests/test_set_key_append.py: |
        import dotenv


        def test_set_key_keeps_last_entry(tmp_path):
            path = tmp_path / ".env"
            for content in ("HOST=db", "HOST=db\n"):
                path.write_text(content)

                dotenv.set_key(str(path), "PORT", "5432")

                assert dotenv.dotenv_values(path) == {"HOST": "db", "PORT": "5432"}
  b:
    label: partial
    why: A last entry with an empty value is still joined to the new key.
    edits:
      - file: src/dotenv/main.py
        first: 170
        last: 169
        text: |2
                  last = None
      - file: src/dotenv/main.py
        first: 176
        last: 176
        text: |2
                          last = mapping
                  if not replaced:
                      if last and last.value and not last.original.string.endswith("\n"):
                          dest.write("\n")
    tests:
      tests/test_set_key_append.py: |
        import dotenv


        def test_set_key_after_unterminated_line(tmp_path):
            path = tmp_path / ".env"
            path.write_text("USER=ann\nHOST=db")

            dotenv.set_key(str(path), "PORT", "5432")

            assert path.read_text() == "USER=ann\nHOST=db\nPORT='5432'\n"
  c:
    label: right
    why: A line break is added only when the file has text that does not end in one.
    edits:
      - file: src/dotenv/main.py
        first: 170
        last: 169
        text: |2
                  tail = ""
      - file: src/dotenv/main.py
        first: 176
        last: 176
        text: |2
                          tail = mapping.original.string or tail
                  if not replaced:
                      if tail and not tail.endswith("\n"):
                          dest.write("\n")
    tests:
      tests/test_set_key_append.py: |
        import dotenv


        def test_new_key_starts_on_its_own_line(tmp_path):
            path = tmp_path / ".env"
            for content in ("HOST=db", "# settings"):
                path.write_text(content)

                dotenv.set_key(str(path), "PORT", "5432")

                assert path.read_text() == content + "\nPORT='5432'\n"
