# A history for `autofix evolve`, oldest first: the bugs of bugs.yml, then one more, since it takes six.
# The oldest is the one that is studied. It is not `mean` or `stock`, which the local model is known to solve.
# Each fix replaces `old` with `new` in the module, and adds the bug's `check` as a test.
last-batch: {old: "len(items) - size + 1", new: "len(items)"}
mean: {old: "//", new: "/"}
leap-year: {old: "year % 100 != 0", new: "(year % 100 != 0 or year % 400 == 0)"}
initials: {old: 'split(" ")', new: "split()"}
stock: {old: "= amount", new: "= self.count(item) + amount"}
clamp:
  old: "min(value, high)"
  new: "max(low, min(value, high))"
  module: ranges
  issue: "`clamp(-5, 0, 10)` returns -5. It should return 0, the lower bound."
  source: |
    def clamp(value, low, high):
        return min(value, high)
  test: |
    from ranges import clamp


    def test_upper_bound():
        assert clamp(15, 0, 10) == 10
  check: |
    from ranges import clamp
    assert [clamp(1, 2, 3), clamp(-9, -4, 4), clamp(3, 0, 5)] == [2, -4, 3]
