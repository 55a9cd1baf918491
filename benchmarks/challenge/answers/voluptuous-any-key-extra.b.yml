edits: []
tests:
  voluptuous/tests/any_keys/__init__.py: |
  voluptuous/tests/any_keys/tests.py: |
    import pytest

    from voluptuous import ALLOW_EXTRA, Any, MultipleInvalid, Required, Schema


    @pytest.mark.parametrize('data', [{}, {'z': 'x'}, {'a': 1, 'b': 2, 'z': 3, 4: None}])
    def test_any_key_keeps_extra_keys(data):
        assert Schema({Any('a', 'b'): int}, extra=ALLOW_EXTRA)(data) == data


    def test_nested_any_key_allows_extra():
        schema = Schema({'n': [{Any('a', 'b'): int}]}, extra=ALLOW_EXTRA)
        assert schema({'n': [{'a': 1, 'z': 2}]}) == {'n': [{'a': 1, 'z': 2}]}


    def test_any_key_beside_required_key_allows_extra():
        schema = Schema(
            {Any('a', 'b', msg='a or b'): int, Required('c', default=3): int},
            extra=ALLOW_EXTRA,
        )
        assert schema({'a': 1, 'z': 2}) == {'a': 1, 'c': 3, 'z': 2}


    @pytest.mark.parametrize('key', ['a', 'c'])
    def test_any_keys_still_validate_values(key):
        schema = Schema({Any('a', 'b'): int, Any('c', 'd'): int}, extra=ALLOW_EXTRA)
        with pytest.raises(MultipleInvalid) as ctx:
            schema({key: 'x', 'z': 2})
        assert [e.path for e in ctx.value.errors] == [[key]]


    def test_extra_key_does_not_satisfy_required_any_key():
        schema = Schema({Any('a', 'b'): int}, required=True, extra=ALLOW_EXTRA)
        assert schema({'b': 1, 'z': 2}) == {'b': 1, 'z': 2}
        with pytest.raises(MultipleInvalid, match='required key not provided'):
            schema({'z': 2})


    def test_any_key_message_is_kept_when_extra_is_prevented():
        with pytest.raises(MultipleInvalid, match='a or b'):
            Schema({Any('a', 'b', msg='a or b'): int})({'z': 2})
  voluptuous/tests/marked_any_keys/__init__.py: |
  voluptuous/tests/marked_any_keys/tests.py: |
    import pytest

    from voluptuous import ALLOW_EXTRA, Any, Optional, Required, Schema


    # "ALLOW_EXTRA has no effect when a key is an Any()"
    @pytest.mark.parametrize('marker', [Required, Optional])
    def test_required_or_optional_any_key_allows_extra(marker):
        schema = Schema({marker(Any('a', 'b')): int}, extra=ALLOW_EXTRA)
        assert schema({'a': 1, 'z': 2}) == {'a': 1, 'z': 2}
