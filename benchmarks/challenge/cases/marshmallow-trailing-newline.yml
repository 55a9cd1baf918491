check: |
  import sys

  sys.path.insert(0, "src")
  from marshmallow import ValidationError, validate

  email, url = validate.Email(), validate.URL()
  assert email("ann@example.com") == "ann@example.com"
  assert url("https://example.com") == "https://example.com"
  for validator, value in ((email, "ann@example.com\n"), (email, "ann\n@example.com"), (url, "https://example.com\n")):
      try:
          validator(value)
      except ValidationError:
          continue
      raise AssertionError(f"{value!r} was accepted")
fixes:
  a:
    label: hides
    why: The validators return the value without its line break and raise no error, so the bad input is still accepted.
    edits:
      - file: src/marshmallow/validate.py
        first: 126
        last: 126
        text: |2
                  return value.replace("\n", "")
      - file: src/marshmallow/validate.py
        first: 182
        last: 182
        text: |2
                                  return value.replace("\n", "")
      - file: src/marshmallow/validate.py
        first: 185
        last: 185
        text: |2
                  return value.replace("\n", "")
    tests:
      tests/test_validate_line_breaks.py: |
        import pytest

        from marshmallow import ValidationError, validate


        @pytest.mark.parametrize("value", ["ann@example.com\n", "ann\n@example.com"])
        def test_email_does_not_let_line_break_through(value):
            assert "\n" not in validate.Email()(value)


        def test_url_does_not_let_line_break_through():
            assert "\n" not in validate.URL()("https://example.com\n")


        def test_invalid_email_is_rejected():
            with pytest.raises(ValidationError):
                validate.Email()("ann\n")
  b:
    label: right
    why: Both validators refuse a line break wherever it stands.
    edits:
      - file: src/marshmallow/validate.py
        first: 123
        last: 123
        text: |2
                  if "\n" in value or "\r" in value or not regex.search(value):
      - file: src/marshmallow/validate.py
        first: 169
        last: 168
        text: |2+
                  if "\n" in value or "\r" in value:
                      raise ValidationError(message)

    tests:
      tests/test_validate_line_breaks.py: |
        import pytest

        from marshmallow import ValidationError, validate


        @pytest.mark.parametrize(
            ("validator", "value"),
            [
                (validate.Email(), "ann@example.com\n"),
                (validate.Email(), "ann\n@example.com"),
                (validate.URL(), "https://example.com\n"),
            ],
        )
        def test_line_break_is_rejected(validator, value):
            with pytest.raises(ValidationError):
                validator(value)
  c:
    label: partial
    why: Only a line break at the very end is refused, so one before the @ still passes.
    edits:
      - file: src/marshmallow/validate.py
        first: 112
        last: 112
        text: |2
                  if not value or value.endswith("\n"):
      - file: src/marshmallow/validate.py
        first: 166
        last: 166
        text: |2
                  # "$" also matches just before a final newline
                  if not value or "@" not in value or value.endswith("\n"):
    tests:
      tests/test_validate_line_breaks.py: |
        import pytest

        from marshmallow import ValidationError, validate


        @pytest.mark.parametrize("value", ["ann@example.com\n", "ann@[127.0.0.1]\n"])
        def test_email_rejects_line_break(value):
            with pytest.raises(ValidationError):
                validate.Email()(value)


        def test_url_rejects_line_break():
            with pytest.raises(ValidationError):
                validate.URL()("https://example.com\n")
