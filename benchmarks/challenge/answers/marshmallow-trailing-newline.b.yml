edits: []
tests:
  tests/test_validate_line_break_positions.py: |
    """Tests for line breaks at any position in URLs and email addresses"""

    import pytest

    from marshmallow import Schema, ValidationError, fields, validate

    LINE_BREAKS = ["\n", "\r", "\r\n"]


    def assert_only_valid_without_line_break(validator, value, line_break):
        assert validator(value) == value
        for index in range(len(value) + 1):
            with pytest.raises(ValidationError):
                validator(value[:index] + line_break + value[index:])


    @pytest.mark.parametrize("line_break", LINE_BREAKS)
    @pytest.mark.parametrize(
        ("options", "url"),
        [
            ({}, "https://example.com"),
            ({}, "https://user:pass@example.com:8000/a?b=c#d"),
            ({}, "https://example.com/?text=a%0D%0Ab"),
            ({}, "http://[2001::1]:8329"),
            ({}, "http://127.0.0.1/"),
            ({"relative": True}, "/foo/bar"),
            ({"relative": True}, "?a=b"),
            ({"require_tld": False}, "http://example"),
            ({"schemes": {"ws"}}, "ws://example.com"),
        ],
    )
    def test_url_rejects_line_break_anywhere(options, url, line_break):
        assert_only_valid_without_line_break(validate.URL(**options), url, line_break)


    @pytest.mark.parametrize("line_break", LINE_BREAKS)
    @pytest.mark.parametrize(
        "email",
        [
            "ann@example.com",
            "ann@localhost",
            "ann@[127.0.0.1]",
            '"ann\\ b@c"@example.com',
            "δοκ.ιμή@παράδειγμα.δοκιμή",
        ],
    )
    def test_email_rejects_line_break_anywhere(email, line_break):
        assert_only_valid_without_line_break(validate.Email(), email, line_break)


    @pytest.mark.parametrize("line_break", LINE_BREAKS)
    def test_relative_url_rejects_lone_line_break(line_break):
        with pytest.raises(ValidationError):
            validate.URL(relative=True)(line_break)


    @pytest.mark.parametrize("line_break", LINE_BREAKS + ["\x85", "\u2028", "\u2029"])
    def test_schema_reports_trailing_line_break(line_break):
        class ContactSchema(Schema):
            email = fields.Email()
            url = fields.Url(error_messages={"invalid": "Bad URL."})

        errors = ContactSchema().validate(
            {
                "email": "ann@example.com" + line_break,
                "url": "https://example.com" + line_break,
            }
        )
        assert errors == {"email": ["Not a valid email address."], "url": ["Bad URL."]}
