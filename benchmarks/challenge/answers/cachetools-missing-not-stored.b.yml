edits: []
tests:
  tests/test_missing_any_default.py: |
    import unittest

    from cachetools import LFUCache, LRUCache, MRUCache


    class MissingAnyDefaultTest(unittest.TestCase):

        # "KeyError on eviction when __missing__ returns a default without
        # caching it" ... "LFUCache and MRUCache have the same trouble."
        #
        # The default need not be None: the documentation's PepStore example
        # returns 'Not Found' without storing it.

        def check_eviction(self, base):
            class Lookup(base):
                def __missing__(self, key):
                    return 'Not Found'

            cache = Lookup(maxsize=1)
            self.assertEqual('Not Found', cache['nope'])
            cache['a'] = 1
            cache['b'] = 2
            self.assertEqual({'b': 2}, dict(cache))

        def test_lru_evicts_after_uncached_default(self):
            self.check_eviction(LRUCache)

        def test_lfu_evicts_after_uncached_default(self):
            self.check_eviction(LFUCache)

        def test_mru_evicts_after_uncached_default(self):
            self.check_eviction(MRUCache)
  tests/test_missing_eviction.py: |
    import unittest

    from cachetools import LFUCache, LRUCache, MRUCache


    class MissingEvictionMixin(object):

        def lookup(self, maxsize):
            class Lookup(self.Cache):
                def __missing__(self, key):
                    return None

            return Lookup(maxsize=maxsize)

        def test_evict_after_repeated_misses(self):
            cache = self.lookup(1)
            for n in range(3):
                self.assertIsNone(cache['nope'])
                cache[n] = n
                self.assertEqual({n: n}, dict(cache))

        def test_popitem_after_miss(self):
            cache = self.lookup(2)
            self.assertIsNone(cache['nope'])
            cache['a'] = 1
            self.assertEqual(('a', 1), cache.popitem())
            with self.assertRaises(KeyError):
                cache.popitem()

        def test_clear_after_miss(self):
            cache = self.lookup(2)
            self.assertIsNone(cache['nope'])
            cache['a'] = 1
            cache.clear()
            self.assertEqual(0, len(cache))

        def test_evict_value_stored_by_missing(self):
            class Store(self.Cache):
                def __missing__(self, key):
                    self[key] = None
                    return None

            cache = Store(maxsize=1)
            self.assertIsNone(cache['a'])
            self.assertIsNone(cache['b'])
            self.assertEqual(['b'], list(cache))


    class LRUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Cache = LRUCache


    class LFUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Cache = LFUCache


    class MRUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Cache = MRUCache
  tests/test_none_value_use.py: |
    import unittest

    from cachetools import LFUCache, LRUCache, MRUCache
    from cachetools.func import lru_cache


    class NoneValueUseTest(unittest.TestCase):
        """Reading a cached None counts as a use, like any other value."""

        def read_then_evict(self, cache):
            cache['a'] = 1
            cache['none'] = None
            self.assertEqual(1, cache['a'])
            self.assertIsNone(cache['none'])
            self.assertIsNone(cache['none'])
            cache['b'] = 2
            return set(cache)

        def test_lru_keeps_recently_read_none(self):
            self.assertEqual({'none', 'b'}, self.read_then_evict(LRUCache(2)))

        def test_lfu_keeps_frequently_read_none(self):
            self.assertEqual({'none', 'b'}, self.read_then_evict(LFUCache(2)))

        def test_mru_evicts_recently_read_none(self):
            self.assertEqual({'a', 'b'}, self.read_then_evict(MRUCache(2)))

        def test_lru_cache_keeps_recently_used_none_result(self):
            calls = []

            @lru_cache(maxsize=2)
            def find(key):
                calls.append(key)
                return None

            for key in 'a', 'b', 'a', 'c', 'a':
                self.assertIsNone(find(key))
            self.assertEqual(['a', 'b', 'c'], calls)
