edits: []
tests:
  voluptuous/tests/allow_extra_validator_keys/__init__.py: |
  voluptuous/tests/allow_extra_validator_keys/tests.py: |
    import pytest

    from voluptuous import (
        ALLOW_EXTRA, All, Any, Coerce, Extra, In, Match, MultipleInvalid, Object, Optional,
        Remove, Required, RequiredFieldInvalid, Schema,
    )


    @pytest.mark.parametrize(
        'key',
        [
            Any('a', 'b'),
            Any('a', 'b', msg='a or b'),
            Required(Any('a', 'b')),
            Optional(Any('a', 'b')),
            All(str, Any('a', 'b')),
            In(['a', 'b']),
            Match('^[ab]$'),
        ],
    )
    def test_extra_key_is_kept_beside_validator_key(key):
        schema = Schema({key: int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'z': 2}) == {'a': 1, 'z': 2}
        assert schema({None: 'x', 'b': 1}) == {None: 'x', 'b': 1}


    def test_only_the_invalid_value_is_reported():
        schema = Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)
        with pytest.raises(MultipleInvalid) as ctx:
            schema({'a': 'x', 'z': 2})
        assert [e.path for e in ctx.value.errors] == [['a']]


    def test_extra_key_does_not_satisfy_required_key():
        schema = Schema({Required(Any('a', 'b')): int}, extra=ALLOW_EXTRA)
        with pytest.raises(MultipleInvalid) as ctx:
            schema({'z': 2})
        assert [type(e) for e in ctx.value.errors] == [RequiredFieldInvalid]


    def test_nested_and_extended_schemas_keep_extra_keys():
        schema = Schema({'n': [{Any('a', 'b'): Coerce(int)}]}).extend({}, extra=ALLOW_EXTRA)
        assert schema({'n': [{'a': '1', 'z': '2'}]}) == {'n': [{'a': 1, 'z': '2'}]}


    def test_removed_key_is_dropped_and_extra_key_is_kept():
        schema = Schema({Remove(Any('a', 'b')): int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'z': 2}) == {'z': 2}


    def test_extra_token_still_validates_values():
        schema = Schema({Any('a', 'b'): int, Extra: str}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'z': 'x'}) == {'a': 1, 'z': 'x'}
        with pytest.raises(MultipleInvalid):
            schema({'a': 1, 'z': 2})


    def test_object_keeps_extra_attributes():
        class Structure(object):
            def __init__(self, a=None, z=None):
                self.a = a
                self.z = z

        schema = Schema(Object({Any('a', 'b'): int}), extra=ALLOW_EXTRA)
        assert vars(schema(Structure(a=1, z=2))) == {'a': 1, 'z': 2}


    def test_extra_key_is_rejected_by_default():
        schema = Schema({Any('a', 'b', msg='a or b'): int})
        with pytest.raises(MultipleInvalid) as ctx:
            schema({'a': 1, 'z': 2})
        assert str(ctx.value) == "a or b @ data['z']"
