edits: []
tests:
  tests/test_boolean_serialization.py: |
    from collections import OrderedDict, UserList, defaultdict, deque
    from decimal import Decimal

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
            ([[]], True),
            ({"apple": 0}, True),
            ({}, False),
            ({"apple"}, True),
            (set(), False),
            ((["apple"],), True),
            ((), False),
            (OrderedDict(apple=1), True),
            (defaultdict(list), False),
            (deque(["apple"]), True),
            (UserList(), False),
            (bytearray(b"0"), True),
            ({}.keys(), False),
        ],
    )
    def test_containers_are_dumped_by_truthiness(value, expected):
        assert Cart().dump({"filled": value})["filled"] is expected


    @pytest.mark.parametrize(
        ("value", "expected"),
        [
            (None, None),
            (True, True),
            (False, False),
            ("yes", True),
            ("false", False),
            ("0", False),
            ("", False),
            ("apple", True),
            (2, True),
            (Decimal(0), False),
            (object(), True),
        ],
    )
    def test_scalars_are_dumped(value, expected):
        assert Cart().dump({"filled": value})["filled"] is expected


    @pytest.mark.parametrize(
        ("value", "expected"), [("", True), ("nope", False), (["nope"], True), ([], False)]
    )
    def test_custom_truthy_and_falsy(value, expected):
        field = fields.Boolean(truthy={""}, falsy={"nope"})
        assert field.serialize("filled", {"filled": value}) is expected


    def test_boolean_inside_container_fields():
        class Shop(Schema):
            flags = fields.List(fields.Boolean())
            stock = fields.Dict(values=fields.Boolean())
            carts = fields.Nested(Cart, many=True)
            fallback = fields.Boolean(default=list)

        data = {
            "flags": [[], ["apple"], "no"],
            "stock": {"apple": {}},
            "carts": [{"filled": ["apple"]}, {"filled": []}],
        }
        assert Shop().dump(data) == {
            "flags": [False, True, False],
            "stock": {"apple": False},
            "carts": [{"filled": True}, {"filled": False}],
            "fallback": False,
        }


    @pytest.mark.parametrize("value", [["apple"], [], {"apple": 1}, {}])
    def test_loading_a_container_is_invalid(value):
        with pytest.raises(ValidationError, match="Not a valid boolean"):
            Cart().load({"filled": value})
