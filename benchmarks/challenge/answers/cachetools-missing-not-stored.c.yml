edits: []
tests:
  tests/test_missing_eviction.py: |
    import unittest

    from cachetools import LFUCache, LRUCache


    class MissingEvictionMixin(object):

        Cache = None

        def lookup(self, *args, **kwargs):
            class Lookup(self.Cache):
                def __missing__(self, key):
                    return None

            return Lookup(*args, **kwargs)

        def test_popitem_after_repeated_misses(self):
            cache = self.lookup(maxsize=2)
            for key in 'x', 'y', 'x':
                self.assertIsNone(cache[key])
            cache['a'] = 1
            self.assertEqual(('a', 1), cache.popitem())
            self.assertEqual(0, len(cache))

        def test_clear_after_miss(self):
            cache = self.lookup(maxsize=2)
            cache['nope']
            cache.update(a=1, b=2)
            cache.clear()
            self.assertEqual({}, dict(cache))

        def test_evict_several_items_after_miss(self):
            cache = self.lookup(maxsize=3, getsizeof=len)
            cache['nope']
            cache.update(a='x', b='xx')
            cache['c'] = 'xxx'
            self.assertEqual({'c': 'xxx'}, dict(cache))
            self.assertEqual(3, cache.currsize)

        def test_cached_none_counts_as_use(self):
            cache = self.lookup(maxsize=2)
            cache['a'] = None
            cache['b'] = None
            cache['a']
            cache['c'] = None
            self.assertEqual({'a', 'c'}, set(cache))

        def test_missing_stores_only_some_values(self):
            class Store(self.Cache):
                def __missing__(self, key):
                    try:
                        self[key] = key
                    except ValueError:
                        pass  # value too large
                    return key

            cache = Store(maxsize=1, getsizeof=len)
            for key in 'large', 'a', 'b':
                self.assertEqual(key, cache[key])
            self.assertEqual({'b': 'b'}, dict(cache))


    class LRUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Cache = LRUCache


    class LFUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Cache = LFUCache

        def test_misses_do_not_count_as_use(self):
            cache = self.lookup(maxsize=2)
            for _ in range(5):
                cache['a']
            cache['b'] = 2
            cache['b']
            cache['a'] = 1
            self.assertEqual(('a', 1), cache.popitem())

        def test_read_counts_as_one_use(self):
            cache = self.lookup(maxsize=2)
            cache['a'] = 1
            cache['a']
            cache['a']
            for _ in range(4):
                cache['b'] = 2
            self.assertEqual(('a', 1), cache.popitem())
  tests/test_mru_missing_default.py: |
    import unittest

    from cachetools import MRUCache


    class Lookup(MRUCache):

        def __missing__(self, key):
            return None


    class MRUMissingDefaultTest(unittest.TestCase):

        # From the report: 'Expected "a" to be evicted and "b" kept. Actual:
        # `KeyError: 'nope'`. LFUCache and MRUCache have the same trouble.'
        def test_evicts_cached_item_after_uncached_default(self):
            cache = Lookup(maxsize=1)

            self.assertIsNone(cache['nope'])
            cache['a'] = 1
            cache['b'] = 2

            self.assertEqual({'b': 2}, dict(cache))
