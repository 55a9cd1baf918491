edits: []
tests:
  voluptuous/tests/allow_extra_keeps_keys/__init__.py: |
  voluptuous/tests/allow_extra_keeps_keys/tests.py: |
    from voluptuous import ALLOW_EXTRA, Any, Schema


    def test_allow_extra_keeps_extra_key_beside_any_key():
        # "ALLOW_EXTRA has no effect when a key is an Any()"
        # "Expected `{'a': 1, 'z': 2}`."
        schema = Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'z': 2}) == {'a': 1, 'z': 2}
  voluptuous/tests/allow_extra_validation/__init__.py: |
  voluptuous/tests/allow_extra_validation/tests.py: |
    import pytest

    from voluptuous import (
        ALLOW_EXTRA, Any, MultipleInvalid, Remove, Required, RequiredFieldInvalid, Schema,
    )


    def test_matching_keys_are_kept():
        schema = Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'b': 2}) == {'a': 1, 'b': 2}


    def test_extra_key_is_kept_beside_literal_key():
        schema = Schema({'a': int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'z': 2}) == {'a': 1, 'z': 2}


    def test_extra_key_is_rejected_by_default():
        with pytest.raises(MultipleInvalid) as ctx:
            Schema({Any('a', 'b'): int})({'a': 1, 'z': 2})
        assert [e.path for e in ctx.value.errors] == [['z']]


    def test_only_the_invalid_value_is_reported():
        with pytest.raises(MultipleInvalid) as ctx:
            Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)({'a': 'x', 'z': 2})
        assert [e.path for e in ctx.value.errors] == [['a']]


    def test_extra_key_does_not_satisfy_required_any_key():
        with pytest.raises(MultipleInvalid) as ctx:
            Schema({Required(Any('a', 'b')): int}, extra=ALLOW_EXTRA)({'z': 2})
        assert [type(e) for e in ctx.value.errors] == [RequiredFieldInvalid]


    def test_removed_key_is_still_removed():
        schema = Schema({Any('a', 'b'): int, Remove('c'): int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'c': 2}) == {'a': 1}
