edits: []
tests:
  tests/test_add_rows_inputs.py: |
    from __future__ import annotations

    import sqlite3
    from contextlib import closing

    import pytest

    from prettytable import PrettyTable
    from prettytable.colortable import ColorTable


    @pytest.mark.parametrize("table_class", [PrettyTable, ColorTable])
    @pytest.mark.parametrize("divider", [False, True])
    @pytest.mark.parametrize("container", [list, tuple, iter])
    def test_no_rows_leaves_output_unchanged(table_class, divider, container) -> None:
        table = table_class(["name"])
        before = table.get_string()
        table.add_rows(container([]), divider=divider)
        assert table.get_string() == before
        assert table.rows == []
        assert table.dividers == []


    def test_no_rows_does_not_create_fields() -> None:
        table = PrettyTable()
        table.add_rows([])
        assert table.field_names == []
        table.add_rows([[1, 2]])
        assert table.field_names == ["Field 1", "Field 2"]
        assert table.rows == [[1, 2]]


    @pytest.mark.parametrize("existing", [False, True])
    @pytest.mark.parametrize("divider", [False, True])
    def test_no_rows_keeps_existing_divider(existing: bool, divider: bool) -> None:
        table = PrettyTable(["name"])
        table.add_row(["a"], divider=existing)
        table.add_rows([], divider=divider)
        assert table.dividers == [existing]


    def test_query_results() -> None:
        table = PrettyTable(["name"])
        with closing(sqlite3.connect(":memory:")) as connection:
            table.add_rows(connection.execute("SELECT 'a' WHERE 0").fetchall())
            table.add_rows(connection.execute("SELECT 'a' WHERE 0"))
            assert table.rows == []
            table.add_rows(connection.execute("VALUES ('a'), ('b')"), divider=True)
        assert table.rows == [["a"], ["b"]]
        assert table.dividers == [False, True]


    @pytest.mark.parametrize("count", [1, 2, 3])
    @pytest.mark.parametrize("divider", [False, True])
    def test_divider_follows_last_row_only(count: int, divider: bool) -> None:
        table = PrettyTable(["name"])
        row = ["a"]
        table.add_rows([row] * count, divider=divider)
        assert table.rows == [row] * count
        assert table.dividers == [False] * (count - 1) + [divider]


    @pytest.mark.parametrize("row", [[], ["a", "b"]])
    def test_row_of_wrong_length_is_rejected(row: list[str]) -> None:
        table = PrettyTable(["name"])
        with pytest.raises(ValueError, match="incorrect number of values"):
            table.add_rows([row])
        assert table.rows == []
