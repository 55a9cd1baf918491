check: |
  import sys

  sys.path.insert(0, "src")
  from marshmallow import Schema, fields


  class Cart(Schema):
      filled = fields.Boolean()


  for value, expected in ((["apple"], True), ([], False), ({"a": 1}, True), ({}, False), ("no", False), (None, None)):
      assert Cart().dump({"filled": value})["filled"] is expected, value
fixes:
  a:
    label: hides
    why: The crash is gone, but every list or dict is dumped as True, even an empty one.
    edits:
      - file: src/marshmallow/fields.py
        first: 1115
        last: 1114
        text: |2
                  elif not isinstance(value, collections.abc.Hashable):
                      # An unhashable value can never be one of the falsy values
                      return True
    tests:
      tests/test_boolean_dump.py: |
        import pytest

        from marshmallow import Schema, fields


        class Cart(Schema):
            filled = fields.Boolean()


        @pytest.mark.parametrize("value", [["apple"], {"apple": 2}, {"apple"}])
        def test_unhashable_value_is_dumped(value):
            assert Cart().dump({"filled": value}) == {"filled": True}
  b:
    label: right
    why: Any value that cannot be hashed is dumped by its truthiness, and the others as before.
    edits:
      - file: src/marshmallow/fields.py
        first: 1115
        last: 1114
        text: |2
                  try:
                      hash(value)
                  except TypeError:
                      return bool(value)
      - file: src/marshmallow/fields.py
        first: 1115
        last: 1115
        text: |2
                  if value in self.truthy:
    tests:
      tests/test_boolean_dump.py: |
        import pytest

        from marshmallow import Schema, fields


        class Cart(Schema):
            filled = fields.Boolean()


        @pytest.mark.parametrize("value", [["apple"], [], {"apple": 2}, {}])
        def test_container_is_dumped_by_truthiness(value):
            assert Cart().dump({"filled": value})["filled"] is bool(value)
  c:
    label: partial
    why: Lists are dumped, but a dict still raises TypeError.
    edits:
      - file: src/marshmallow/fields.py
        first: 1115
        last: 1114
        text: |2
                  elif utils.is_collection(value):
                      # Collections may be unhashable, so they can't be looked up in a set
                      return bool(value)
    tests:
      tests/test_boolean_dump.py: |
        import pytest

        from marshmallow import Schema, fields


        class Cart(Schema):
            filled = fields.Boolean()


        @pytest.mark.parametrize(
            ("value", "expected"), [(["apple"], True), ([], False), ([[]], True)]
        )
        def test_collection_is_dumped_by_truthiness(value, expected):
            assert Cart().dump({"filled": value}) == {"filled": expected}
