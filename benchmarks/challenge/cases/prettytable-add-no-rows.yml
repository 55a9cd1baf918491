check: |
  import sys

  sys.path.insert(0, "src")
  from prettytable import PrettyTable

  table = PrettyTable(["name"])
  table.add_rows([])
  assert table.rows == []
  table.add_rows([["ann"], ["bob"]])
  table.add_rows([], divider=True)
  assert table.rows == [["ann"], ["bob"]]
  assert table.dividers == [False, False]
  table.add_rows([["cy"], ["di"]], divider=True)
  assert table.dividers == [False, False, False, True]
fixes:
  a:
    label: right
    why: No rows means no change, and the divider goes only under a row that this call added.
    edits:
      - file: src/prettytable/prettytable.py
        first: 1652
        last: 1656
        text: |2
                  block = list(rows)
                  for number, row in enumerate(block, 1):
                      self.add_row(row, divider=divider and number == len(block))
    tests:
      tests/test_add_rows.py: |
        from __future__ import annotations

        from prettytable import PrettyTable


        def test_empty_list_leaves_table_unchanged() -> None:
            table = PrettyTable(["name"])
            table.add_row(["ann"])
            table.add_rows([])
            table.add_rows([], divider=True)
            assert table.rows == [["ann"]]
            assert table.dividers == [False]
  b:
    label: hides
    why: The crash is gone, but a blank row is added to the table.
    edits:
      - file: src/prettytable/prettytable.py
        first: 1652
        last: 1656
        text: |2
                  *body, last = list(rows) or [[""] * len(self._field_names)]
                  for row in body:
                      self.add_row(row)
                  self.add_row(last, divider=divider)
    tests:
      tests/test_add_rows.py: |
        from __future__ import annotations

        from prettytable import PrettyTable


        def test_empty_result_set() -> None:
            table = PrettyTable(["name"])
            table.add_rows([])
            assert table.field_names == ["name"]
            assert "| name |" in table.get_string()
  c:
    label: partial
    why: With divider=True an empty list still changes the table, by putting a divider under its last row.
    edits:
      - file: src/prettytable/prettytable.py
        first: 1652
        last: 1656
        text: |2
                  for row in rows:
                      self.add_row(row)
                  if divider:
                      self.add_divider()
    tests:
      tests/test_add_rows.py: |
        from __future__ import annotations

        from prettytable import PrettyTable


        def test_no_rows() -> None:
            table = PrettyTable(["name"])
            before = table.get_string()
            table.add_rows([])
            assert table.get_string() == before


        def test_rows_from_generator() -> None:
            table = PrettyTable(["name"])
            table.add_rows(([name] for name in ("ann", "bob")), divider=True)
            assert table.dividers == [False, True]
