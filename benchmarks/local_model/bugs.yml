# Five small bugs, written for this benchmark before the model had seen any. The agent never sees `check`:
# it fails on the bug, and tells whether a proven fix also holds for inputs that the report does not name.
mean:
  module: stats
  issue: "`mean([1, 2])` returns 1. It should return 1.5."
  source: |
    def mean(values):
        """The arithmetic mean."""
        return sum(values) // len(values)


    def spread(values):
        return max(values) - min(values)
  test: |
    from stats import mean, spread


    def test_mean():
        assert mean([2, 4]) == 3


    def test_spread():
        assert spread([3, 9, 4]) == 6
  check: |
    from stats import mean
    assert [mean([1, 2, 3, 4]), mean([-1, -2]), mean([5])] == [2.5, -1.5, 5]

leap-year:
  module: years
  issue: |
    The year 2000 was a leap year, but is_leap(2000) returns False. It should return True,
    as for every year that is divisible by 400.
  source: |
    def is_leap(year):
        return year % 4 == 0 and year % 100 != 0


    def days_in(year):
        return 366 if is_leap(year) else 365
  test: |
    from years import days_in, is_leap


    def test_ordinary_years():
        assert (days_in(2023), days_in(2024)) == (365, 366)


    def test_a_century_is_no_leap_year():
        assert not is_leap(1900)
  check: |
    import calendar
    from years import is_leap
    assert all(is_leap(year) == calendar.isleap(year) for year in range(1500, 2500))

last-batch:
  module: batches
  issue: |
    The last items get lost when a list does not divide evenly.
    batched([1, 2, 3, 4, 5], 2) gives [[1, 2], [3, 4]], and I expected [[1, 2], [3, 4], [5]].
  source: |
    def batched(items, size):
        """Split a list into lists of at most `size` items."""
        return [items[start : start + size] for start in range(0, len(items) - size + 1, size)]


    def flattened(batches):
        return [item for batch in batches for item in batch]
  test: |
    from batches import batched, flattened


    def test_even_batches():
        assert batched([1, 2, 3, 4], 2) == [[1, 2], [3, 4]]


    def test_flattened():
        assert flattened([[1], [2, 3]]) == [1, 2, 3]
  check: |
    from batches import batched
    assert [batched([], 3), batched([1], 3), batched([1, 2, 3, 4], 3)] == [[], [[1]], [[1, 2, 3], [4]]]

initials:
  module: names
  issue: |
    A name with two spaces in a row crashes. initials("grace  hopper") should return "GH".

    Traceback (most recent call last):
      File "names.py", line 2, in initials
    IndexError: string index out of range
  source: |
    def initials(name):
        return "".join(word[0].upper() for word in name.split(" "))


    def surname(name):
        return name.split()[-1]
  test: |
    from names import initials, surname


    def test_initials():
        assert initials("ada lovelace") == "AL"


    def test_surname():
        assert surname("Ada Lovelace") == "Lovelace"
  check: |
    from names import initials
    assert [initials(" a   b c "), initials("")] == ["ABC", ""]

stock:
  module: stock
  issue: |
    Adding an item twice forgets the first amount:

        stock = Stock()
        stock.add("nail", 3)
        stock.add("nail", 4)

    Now stock.count("nail") is 4, but it should be 7.
  source: |
    class Stock:
        def __init__(self):
            self._counts = {}

        def add(self, item, amount):
            self._counts[item] = amount

        def count(self, item):
            return self._counts.get(item, 0)
  test: |
    from stock import Stock


    def test_counts():
        stock = Stock()
        stock.add("screw", 2)
        assert (stock.count("screw"), stock.count("bolt")) == (2, 0)
  check: |
    from stock import Stock
    stock = Stock()
    for item, amount in [("a", 1), ("b", 5), ("a", 2), ("a", 10)]:
        stock.add(item, amount)
    assert [stock.count(item) for item in "abc"] == [13, 5, 0]
