check: |
  from voluptuous import ALLOW_EXTRA, Any, Invalid, Required, Schema

  for key in (Any("a", "b"), Required(Any("a", "b"))):
      assert Schema({key: int}, extra=ALLOW_EXTRA)({"a": 1, "z": 2}) == {"a": 1, "z": 2}
  for schema, data in ((Schema({Any("a", "b"): int}), {"z": 2}), (Schema({Any("a", "b"): int}, extra=ALLOW_EXTRA), {"a": "x"})):
      try:
          schema(data)
      except Invalid:
          continue
      raise AssertionError(f"{data} was accepted")
fixes:
  a:
    label: right
    why: A key that matches nothing is passed through under ALLOW_EXTRA, whatever kind the schema's keys are.
    edits:
      - file: voluptuous/schema_builder.py
        first: 366
        last: 366
        text: |2
                              elif error and self.extra != ALLOW_EXTRA:
    tests:
      voluptuous/tests/extra_keys/tests.py: |
        import pytest

        from voluptuous import ALLOW_EXTRA, Any, MultipleInvalid, Schema


        def test_unmatched_key_is_kept():
            schema = Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)
            assert schema({'b': 1, 'z': 2}) == {'b': 1, 'z': 2}
            with pytest.raises(MultipleInvalid):
                schema({'b': 'x'})
  b:
    label: partial
    why: An Any() key that is wrapped in Required() or Optional() still refuses extra keys.
    edits:
      - file: voluptuous/schema_builder.py
        first: 322
        last: 321
        text: |2
                                  # Matching none of the alternatives makes it an extra key
                                  if self.extra == ALLOW_EXTRA and hasattr(skey, 'validators'):
                                      continue
    tests:
      voluptuous/tests/extra_keys/tests.py: |
        import pytest

        from voluptuous import ALLOW_EXTRA, Any, MultipleInvalid, Schema


        def test_any_key_allows_extra():
            schema = Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)
            assert schema({'a': 1, 'z': 2}) == {'a': 1, 'z': 2}


        def test_any_key_prevents_extra_by_default():
            with pytest.raises(MultipleInvalid):
                Schema({Any('a', 'b'): int})({'a': 1, 'z': 2})
  c:
    label: hides
    why: The error is gone, but the extra key is dropped from the result.
    edits:
      - file: voluptuous/schema_builder.py
        first: 367
        last: 367
        text: |2
                                  if self.extra != ALLOW_EXTRA:
                                      errors.append(error)
    tests:
      voluptuous/tests/extra_keys/tests.py: |
        import pytest

        from voluptuous import ALLOW_EXTRA, Any, MultipleInvalid, Schema


        def test_extra_key_is_accepted():
            schema = Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)
            assert schema({'a': 1, 'z': 2})['a'] == 1


        def test_values_are_still_validated():
            with pytest.raises(MultipleInvalid):
                Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)({'a': 'x', 'z': 2})
