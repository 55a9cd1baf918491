edits: []
tests:
  tests/test_add_rows_empty_leaves_table_unchanged.py: |
    from __future__ import annotations

    from prettytable import PrettyTable

    # "add_rows() crashes when a query returned nothing"
    # "Expected the table to stay as it is."


    def test_no_rows_leaves_empty_table_unchanged() -> None:
        table = PrettyTable(["name"])
        before = table.get_string()

        table.add_rows([])

        assert table.rows == []
        assert table.get_string() == before


    def test_no_rows_leaves_populated_table_unchanged() -> None:
        table = PrettyTable(["name"])
        table.add_row(["Adelaide"])
        before = table.get_string()

        table.add_rows([])

        assert table.rows == [["Adelaide"]]
        assert table.get_string() == before


    def test_no_rows_leaves_table_without_fields_unchanged() -> None:
        table = PrettyTable()

        table.add_rows([])

        assert table.field_names == []
        assert table.rows == []
  tests/test_add_rows_inputs.py: |
    from __future__ import annotations

    import pytest

    from prettytable import PrettyTable


    @pytest.mark.parametrize("divider", [False, True])
    @pytest.mark.parametrize("count", [1, 3])
    def test_divider_follows_last_row_only(count: int, divider: bool) -> None:
        rows = [[n] for n in range(count)]
        table = PrettyTable(["number"])

        table.add_rows(rows, divider=divider)

        assert table.rows == [[n] for n in range(count)]
        assert table.dividers == [False] * (count - 1) + [divider]
        assert table.rows == rows


    def test_tuple_of_rows_generates_field_names() -> None:
        table = PrettyTable()

        table.add_rows(([1, 2], [3, 4]))

        assert table.field_names == ["Field 1", "Field 2"]
        assert table.rows == [[1, 2], [3, 4]]


    def test_explicit_blank_row_is_kept() -> None:
        table = PrettyTable(["name"])

        table.add_rows([[""]])

        assert table.rows == [[""]]


    def test_row_of_wrong_length_is_rejected() -> None:
        table = PrettyTable(["name"])

        with pytest.raises(ValueError, match="incorrect number of values"):
            table.add_rows([[]])
