edits: []
tests:
  tests/test_add_rows_empty_keeps_dividers.py: |
    from __future__ import annotations

    from prettytable import PrettyTable


    def test_no_rows_with_divider_leaves_table_unchanged() -> None:
        # "add_rows() crashes when a query returned nothing"
        # "Expected the table to stay as it is."
        table = PrettyTable(["name"])
        table.add_row(["ann"])

        table.add_rows([], divider=True)

        assert table.rows == [["ann"]]
        assert table.dividers == [False]

        # A divider is only drawn once another row follows it
        table.add_row(["bob"])
        expected = PrettyTable(["name"])
        expected.add_rows([["ann"], ["bob"]])
        assert table.get_string() == expected.get_string()
  tests/test_add_rows_inputs.py: |
    from __future__ import annotations

    import sqlite3
    from contextlib import closing

    import pytest

    from prettytable import PrettyTable


    @pytest.mark.parametrize("divider", [False, True])
    def test_no_rows_on_blank_table(divider: bool) -> None:
        table = PrettyTable()
        table.add_rows([], divider=divider)
        assert table.field_names == []
        assert table.rows == []
        assert table.dividers == []


    @pytest.mark.parametrize("divider", [False, True])
    def test_empty_query_keeps_existing_rows(divider: bool) -> None:
        table = PrettyTable(["name"])
        table.add_row(["ann"], divider=divider)
        with closing(sqlite3.connect(":memory:")) as connection:
            table.add_rows(connection.execute("SELECT 1 WHERE 0"))
            table.add_rows(connection.execute("SELECT 1 WHERE 0").fetchall())
        assert table.rows == [["ann"]]
        assert table.dividers == [divider]


    def test_divider_follows_last_row_of_each_block() -> None:
        table = PrettyTable(["name"])
        table.add_rows([["ann"], ["bob"]], divider=True)
        table.add_rows((["cat"],), divider=True)
        table.add_rows([["dan"]])
        assert table.dividers == [False, True, True, False]


    def test_wrong_row_length_adds_no_divider() -> None:
        table = PrettyTable(["name"])
        with pytest.raises(ValueError, match="incorrect number of values"):
            table.add_rows([["ann"], ["bob", 1]], divider=True)
        assert table.rows == [["ann"]]
        assert table.dividers == [False]
