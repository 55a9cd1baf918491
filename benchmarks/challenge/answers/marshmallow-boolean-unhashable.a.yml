edits: []
tests:
  tests/test_boolean_dump_empty_list_or_dict.py: |
    import pytest

    from marshmallow import Schema, fields


    class Cart(Schema):
        filled = fields.Boolean()


    # "Expected `{'filled': True}` (and False for an empty list), as other objects
    # are dumped by truthiness."
    @pytest.mark.parametrize("value", [[], {}])
    def test_empty_list_or_dict_is_dumped_as_false(value):
        assert Cart().dump({"filled": value})["filled"] is False
  tests/test_boolean_dump_empty_set.py: |
    from marshmallow import Schema, fields


    class Cart(Schema):
        filled = fields.Boolean()


    def test_empty_set_is_dumped_as_false():
        assert Cart().dump({"filled": set()})["filled"] is False
  tests/test_boolean_dump_nested_unhashable.py: |
    import pytest

    from marshmallow import Schema, fields


    class Cart(Schema):
        filled = fields.Boolean()


    # "Dumping a list or dict through a Boolean field crashes"; "other objects are
    # dumped by truthiness."
    @pytest.mark.parametrize("value", [(["apple"],), ({"apple": 2},)])
    def test_tuple_holding_list_or_dict_is_dumped_as_true(value):
        assert Cart().dump({"filled": value})["filled"] is True
  tests/test_boolean_truthiness.py: |
    import pytest

    from marshmallow import Schema, ValidationError, fields


    class Cart(Schema):
        filled = fields.Boolean()


    @pytest.mark.parametrize("value", [["apple"], [False], [[]], {"apple": 0}, {0}])
    def test_non_empty_collection_is_dumped_as_true(value):
        assert Cart().dump({"filled": value})["filled"] is True


    @pytest.mark.parametrize(
        ("value", "expected"),
        [(None, None), ("false", False), ("yes", True), ((), False), ((0,), True)],
    )
    def test_hashable_value_is_dumped(value, expected):
        assert Cart().dump({"filled": value})["filled"] is expected


    def test_custom_falsy_values_are_used_for_dumping():
        field = fields.Boolean(falsy={"nope"})
        assert field.serialize("filled", {"filled": "nope"}) is False
        assert field.serialize("filled", {"filled": ["nope"]}) is True


    @pytest.mark.parametrize("value", [[], ["apple"], {}])
    def test_loading_a_collection_is_invalid(value):
        with pytest.raises(ValidationError, match="Not a valid boolean"):
            Cart().load({"filled": value})
