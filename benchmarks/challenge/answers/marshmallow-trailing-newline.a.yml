edits: []
tests:
  tests/test_schema_rejects_line_breaks.py: |
    import pytest

    from marshmallow import Schema, ValidationError, fields


    class ContactSchema(Schema):
        email = fields.Email()
        url = fields.URL()


    # From the report: "Email and URL validators let line breaks through",
    # "accepted and returned with the line break still in them".
    # Fields ignore what a validator returns, so only an error stops the value.
    @pytest.mark.parametrize(
        ("name", "value"),
        [
            ("email", "ann@example.com\n"),
            ("email", "ann\n@example.com"),
            ("url", "https://example.com\n"),
        ],
    )
    def test_load_rejects_line_break(name, value):
        with pytest.raises(ValidationError) as excinfo:
            ContactSchema().load({name: value})
        assert list(excinfo.value.messages) == [name]
  tests/test_validate_email_url_edges.py: |
    import pytest

    from marshmallow import ValidationError, validate


    @pytest.mark.parametrize(
        "value", ["ann@example.com", "ann@localhost", "ann@[127.0.0.1]", "ann@bücher.рф"]
    )
    def test_valid_email_is_returned_unchanged(value):
        assert validate.Email()(value) == value


    @pytest.mark.parametrize(
        "value", ["https://ann:pass@example.com", "https://example.com/a%0Ab"]
    )
    def test_valid_url_is_returned_unchanged(value):
        assert validate.URL()(value) == value


    @pytest.mark.parametrize("value", ["a\nnn@example.com", "ann@example.com\r\n"])
    def test_email_rejects_inner_line_feed_and_crlf(value):
        with pytest.raises(ValidationError):
            validate.Email()(value)


    @pytest.mark.parametrize(
        "value", ["https://example.com/a\nb", "https://example.com\r\n"]
    )
    def test_url_rejects_line_feed_in_path_and_crlf(value):
        with pytest.raises(ValidationError):
            validate.URL()(value)
  tests/test_validate_rejects_line_breaks.py: |
    import pytest

    from marshmallow import ValidationError, validate


    # From the report: "Expected a ValidationError for each of the three."
    @pytest.mark.parametrize(
        ("validator", "value"),
        [
            (validate.Email(), "ann@example.com\n"),
            (validate.Email(), "ann\n@example.com"),
            (validate.URL(), "https://example.com\n"),
        ],
    )
    def test_value_with_line_break_is_rejected(validator, value):
        with pytest.raises(ValidationError):
            validator(value)
  tests/test_validate_url_rejects_line_breaks_in_auth.py: |
    import pytest

    from marshmallow import ValidationError, validate


    # From the report: "Email and URL validators let line breaks through",
    # "Expected a ValidationError".
    @pytest.mark.parametrize(
        "value",
        [
            "https://ann\n@example.com",
            "https://ann:pass\n@example.com",
            "https://ann:pass\r\n@example.com",
        ],
    )
    def test_url_rejects_line_break_in_basic_auth(value):
        with pytest.raises(ValidationError):
            validate.URL()(value)
