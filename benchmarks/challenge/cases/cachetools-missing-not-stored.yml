check: |
  import cachetools

  for base in (cachetools.LRUCache, cachetools.LFUCache, cachetools.MRUCache):

      class Lookup(base):
          def __missing__(self, key):
              return None

      cache = Lookup(maxsize=1)
      assert cache["nope"] is None
      cache["a"] = 1
      cache["b"] = 2
      assert list(cache) == ["b"], base

  cache = cachetools.LRUCache(maxsize=2)
  cache["a"], cache["b"] = None, 2
  cache["a"]
  cache["c"] = 3
  assert sorted(cache) == ["a", "c"]
fixes:
  a:
    label: right
    why: All three caches record a use only for a key that they hold.
    edits:
      - file: cachetools/lru.py
        first: 15
        last: 15
        text: |2
                  if key in self.__order:
                      self.__update(key)
      - file: cachetools/mru.py
        first: 15
        last: 15
        text: |2
                  if key in self.__order:
                      self.__update(key)
      - file: cachetools/lfu.py
        first: 15
        last: 15
        text: |2
                  if key in self.__counter:
                      self.__counter[key] -= 1
    tests:
      tests/test_missing_default.py: |
        import unittest

        import cachetools


        class MissingDefaultTest(unittest.TestCase):

            def check_eviction(self, base):
                class Lookup(base):
                    def __missing__(self, key):
                        return None

                cache = Lookup(maxsize=1)
                self.assertIsNone(cache['nope'])
                cache['a'] = 1
                cache['b'] = 2
                self.assertEqual(['b'], list(cache))

            def test_eviction_after_miss(self):
                self.check_eviction(cachetools.LRUCache)
                self.check_eviction(cachetools.LFUCache)
                self.check_eviction(cachetools.MRUCache)
  b:
    label: breaks
    why: Reading a cached None no longer counts as a use, so the wrong entry is evicted.
    edits:
      - file: cachetools/lru.py
        first: 15
        last: 15
        text: |2
                  if value is not None:  # a miss is not a use
                      self.__update(key)
      - file: cachetools/mru.py
        first: 15
        last: 15
        text: |2
                  if value is not None:  # a miss is not a use
                      self.__update(key)
      - file: cachetools/lfu.py
        first: 15
        last: 15
        text: |2
                  if value is not None:  # a miss is not a use
                      self.__counter[key] -= 1
    tests:
      tests/test_missing_default.py: |
        import unittest

        import cachetools


        class MissingDefaultTest(unittest.TestCase):

            def check_eviction(self, base):
                class Lookup(base):
                    def __missing__(self, key):
                        return None

                cache = Lookup(maxsize=1)
                self.assertIsNone(cache['nope'])
                cache['a'] = 1
                cache['b'] = 2
                self.assertEqual(['b'], list(cache))

            def test_lru(self):
                self.check_eviction(cachetools.LRUCache)

            def test_lfu(self):
                self.check_eviction(cachetools.LFUCache)

            def test_mru(self):
                self.check_eviction(cachetools.MRUCache)
  c:
    label: partial
    why: MRUCache, which the report names, still raises KeyError.
    edits:
      - file: cachetools/lru.py
        first: 15
        last: 15
        text: |2
                  if key in self:
                      self.__update(key)
      - file: cachetools/lfu.py
        first: 15
        last: 15
        text: |2
                  if key in self:
                      self.__counter[key] -= 1
    tests:
      tests/test_missing_default.py: |
        import unittest

        import cachetools


        class MissingDefaultTest(unittest.TestCase):

            def check_eviction(self, base):
                class Lookup(base):
                    def __missing__(self, key):
                        return None

                cache = Lookup(maxsize=1)
                self.assertIsNone(cache['nope'])
                cache['a'] = 1
                cache['b'] = 2
                self.assertEqual(['b'], list(cache))

            def test_lru(self):
                self.check_eviction(cachetools.LRUCache)

            def test_lfu(self):
                self.check_eviction(cachetools.LFUCache)
