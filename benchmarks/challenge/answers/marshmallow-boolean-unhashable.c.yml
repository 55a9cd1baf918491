edits: []
tests:
  tests/test_boolean_dump_custom_values.py: |
    import pytest

    from marshmallow import fields


    @pytest.mark.parametrize("value", [("no",), frozenset({"no"})])
    def test_hashable_collection_in_falsy_is_dumped_as_false(value):
        field = fields.Boolean(falsy={value})
        assert field.deserialize(value) is False
        assert field.serialize("flag", {"flag": value}) is False


    def test_empty_tuple_in_truthy_is_dumped_as_true():
        field = fields.Boolean(truthy={()})
        assert field.deserialize(()) is True
        assert field.serialize("flag", {"flag": ()}) is True
  tests/test_boolean_dump_dict.py: |
    import pytest

    from marshmallow import Schema, fields


    class Cart(Schema):
        filled = fields.Boolean()


    # "Dumping a list or dict through a Boolean field crashes"
    @pytest.mark.parametrize(("value", "expected"), [({"apple": 1}, True), ({}, False)])
    def test_dict_is_dumped_by_truthiness(value, expected):
        assert Cart().dump({"filled": value})["filled"] is expected
  tests/test_boolean_dump_truthiness.py: |
    from collections import deque

    import pytest

    from marshmallow import Schema, ValidationError, fields


    class Cart(Schema):
        filled = fields.Boolean()


    @pytest.mark.parametrize(
        ("value", "expected"),
        [
            (["apple"], True),
            ([], False),
            ([False], True),
            ({"apple"}, True),
            (set(), False),
            (([],), True),
            ((), False),
            (deque([1]), True),
            ("false", False),
            ("apple", True),
            (0, False),
            (None, None),
        ],
    )
    def test_dumped_value(value, expected):
        assert Cart().dump({"filled": value})["filled"] is expected


    def test_lists_are_dumped_by_inner_boolean_field():
        field = fields.List(fields.Boolean())
        assert field.serialize("flags", {"flags": [[1], []]}) == [True, False]


    @pytest.mark.parametrize("value", [["apple"], {"apple": 1}])
    def test_loading_a_list_or_dict_is_invalid(value):
        with pytest.raises(ValidationError):
            Cart().load({"filled": value})
