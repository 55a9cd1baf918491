edits: []
tests:
  tests/test_missing_eviction.py: |
    import pickle
    import unittest

    import cachetools


    class NoneDefault:

        def __missing__(self, key):
            return None


    class LRULookup(NoneDefault, cachetools.LRUCache):
        pass


    class LFULookup(NoneDefault, cachetools.LFUCache):
        pass


    class MRULookup(NoneDefault, cachetools.MRUCache):
        pass


    class MissingEvictionMixin:

        Lookup = None

        def test_evict_after_miss(self):
            cache = self.Lookup(maxsize=1)
            self.assertIsNone(cache['nope'])
            cache['a'] = 1
            cache['b'] = 2
            self.assertEqual({'b': 2}, dict(cache))
            self.assertEqual(1, cache.currsize)

        def test_popitem_and_clear_after_miss(self):
            cache = self.Lookup(maxsize=2)
            cache['nope']
            cache['a'] = 1
            self.assertEqual(('a', 1), cache.popitem())
            with self.assertRaises(KeyError):
                cache.popitem()
            cache.update(a=1, b=2)
            cache.clear()
            self.assertEqual(0, len(cache))

        def test_miss_on_removed_key(self):
            cache = self.Lookup(maxsize=1)
            cache['a'] = 1
            del cache['a']
            self.assertIsNone(cache['a'])
            cache['b'] = 2
            cache['c'] = 3
            self.assertIsNone(cache['b'])
            cache['d'] = 4
            self.assertEqual({'d': 4}, dict(cache))

        def test_getsizeof(self):
            cache = self.Lookup(maxsize=3, getsizeof=lambda x: x)
            cache['nope']
            cache.update(a=1, b=2)
            cache['c'] = 3
            self.assertEqual({'c': 3}, dict(cache))
            self.assertEqual(3, cache.currsize)

        def test_pickle_after_miss(self):
            cache = self.Lookup(maxsize=1)
            cache['nope']
            cache['a'] = 1
            cache = pickle.loads(pickle.dumps(cache))
            cache['b'] = 2
            self.assertEqual({'b': 2}, dict(cache))

        def test_missing_stores_another_key(self):
            class Lookup(self.Lookup):
                def __missing__(self, key):
                    self[key.lower()] = key
                    return key

            cache = Lookup(maxsize=1)
            for key in 'ABC':
                self.assertEqual(key, cache[key])
            self.assertEqual({'c': 'C'}, dict(cache))

        def test_missing_value_too_large(self):
            class Lookup(self.Lookup):
                def __missing__(self, key):
                    try:
                        self[key] = key
                    except ValueError:
                        pass
                    return key

            cache = Lookup(maxsize=2, getsizeof=lambda x: x)
            for key in 3, 1, 4, 2:
                self.assertEqual(key, cache[key])
            self.assertEqual({2: 2}, dict(cache))

        def test_misses_do_not_change_eviction_order(self):
            def evictions(misses):
                cache = self.Lookup(maxsize=3)
                for key in misses:
                    cache[key]
                cache.update(a=1, b=2, c=3)
                cache['b']
                return [cache.popitem() for _ in range(3)]

            self.assertEqual(evictions(''), evictions('cccxa'))

        def test_cached_none_counts_as_use(self):
            cache = self.Lookup(maxsize=2)
            cache.update(a=None, b=None)
            cache[self.used]
            self.assertEqual((self.evicted, None), cache.popitem())


    class LRUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Lookup = LRULookup
        used, evicted = 'a', 'b'


    class LFUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Lookup = LFULookup
        used, evicted = 'a', 'b'

        def test_read_counts_as_one_use(self):
            cache = self.Lookup(maxsize=2)
            for _ in range(4):
                cache['a'] = 1
            cache['b'] = 2
            cache['b']
            cache['b']
            self.assertEqual(('b', 2), cache.popitem())


    class MRUMissingEvictionTest(unittest.TestCase, MissingEvictionMixin):

        Lookup = MRULookup
        used, evicted = 'b', 'b'
