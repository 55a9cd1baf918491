edits: []
tests:
  tests/test_validate_email_local_part_line_break.py: |
    import pytest

    from marshmallow import ValidationError, validate


    # From the report: validate.Email()("ann\n@example.com")
    # "Expected a ValidationError for each of the three."
    @pytest.mark.parametrize("value", ["ann\n@example.com", '"ann"\n@example.com'])
    def test_email_rejects_line_break_before_at_sign(value):
        with pytest.raises(ValidationError):
            validate.Email()(value)
  tests/test_validate_line_break_edges.py: |
    import pytest

    from marshmallow import ValidationError, fields, validate


    @pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n"])
    @pytest.mark.parametrize(
        "template",
        [
            "ann@example.com{}",
            "ann@localhost{}",
            "ann@exämple.com{}",
            "{}ann@example.com",
            "a{}nn@example.com",
            "ann@example{}.com",
        ],
    )
    def test_email_field_rejects_line_break(template, line_break):
        with pytest.raises(ValidationError, match="Not a valid email address."):
            fields.Email().deserialize(template.format(line_break))


    @pytest.mark.parametrize("line_break", ["\n", "\r", "\r\n"])
    @pytest.mark.parametrize(
        "template, options",
        [
            ("https://example.com{}", {}),
            ("https://example.com/a?b=c{}", {}),
            ("https://example.com/a{}b", {}),
            ("{}https://example.com", {}),
            ("/path{}", {"relative": True}),
            ("{}", {"relative": True}),
            ("http://example{}", {"require_tld": False}),
        ],
    )
    def test_url_field_rejects_line_break(template, options, line_break):
        with pytest.raises(ValidationError, match="Not a valid URL."):
            fields.Url(**options).deserialize(template.format(line_break))


    @pytest.mark.parametrize(
        "value", ["https://example.com/a%0Ab", "https://ann:secret@example.com"]
    )
    def test_url_without_line_break_is_accepted(value):
        assert validate.URL()(value) == value


    @pytest.mark.parametrize("value", ["ann@example.com", '"ann"@exämple.com'])
    def test_email_without_line_break_is_accepted(value):
        assert validate.Email()(value) == value
  tests/test_validate_url_userinfo_line_break.py: |
    import pytest

    from marshmallow import ValidationError, validate


    # From the report: "Email and URL validators let line breaks through"
    @pytest.mark.parametrize(
        "value",
        [
            "https://ann\n@example.com",
            "https://ann:secret\n@example.com",
            "https://example.com\r\nann@example.com",
        ],
    )
    def test_url_rejects_line_break_in_userinfo(value):
        with pytest.raises(ValidationError):
            validate.URL()(value)
