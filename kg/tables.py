"""The node and edge tables of a projection, as Arrow tables and files."""

from collections.abc import Collection, Iterable
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from kg.schema import EDGE_TYPES, REPORT, STEP, TABLE_COLUMNS
from queries.sequences import POSITION_BITS

type Tables = dict[str, pa.Table]

# A report owns its steps, and the edges that start at it or at them. The first column of such a table holds a report
# key or a step id; the value here is the shift that turns it into a report key.
OWNER_SHIFTS = {REPORT.name: 0, STEP.name: POSITION_BITS}
OWNER_SHIFTS |= {edge.name: OWNER_SHIFTS[edge.source.name] for edge in EDGE_TYPES if edge.source in (REPORT, STEP)}


def write_tables(directory: Path, tables: Tables) -> None:
    for name, table in tables.items():
        with (directory / f"{name}.arrow").open("wb") as file, pa.ipc.new_file(file, table.schema) as writer:
            writer.write_table(table)


def read_tables(directory: Path, names: Iterable[str] = TABLE_COLUMNS) -> Tables:
    """Memory-map the tables that `write_tables` wrote."""
    return {name: pa.ipc.open_file(pa.memory_map(str(directory / f"{name}.arrow"))).read_all() for name in names}


def select_rows(table: pa.Table, column: pa.Array | pa.ChunkedArray, values: Collection[Any]) -> pa.Table:
    """Return the rows of `table` at which `column` holds one of `values`."""
    return table.filter(pc.is_in(column, pa.array(values, column.type)))


def select_owned_rows(tables: Tables, name: str, report_keys: Collection[int]) -> pa.Table:
    """Return the rows of the table `name` that belong to the reports `report_keys`."""
    return select_rows(tables[name], pc.shift_right(tables[name].column(0), OWNER_SHIFTS[name]), report_keys)


def find_added_rows(previous: Tables, tables: Tables) -> Tables | None:
    """Return the rows that `tables` adds to `previous`, or None unless it keeps every report of a non-empty one.

    Both must have the same terminology. FOLLOWED_BY is left out, since any new report changes all of it.
    """
    is_kept = pc.is_in(tables["Report"]["digest"], previous["Report"]["digest"])
    kept_count = pc.sum(is_kept, min_count=0).as_py()
    # An empty graph file has the wrong embedding length, so nothing can be appended to it.
    if kept_count == 0 or kept_count != len(previous["Report"]):
        return None
    added_keys = tables["Report"]["key"].filter(pc.invert(is_kept))
    added = {name: select_owned_rows(tables, name, added_keys) for name in OWNER_SHIFTS}
    for name in TABLE_COLUMNS.keys() - {*added, "FOLLOWED_BY"}:
        added[name] = tables[name].filter(pc.invert(pc.is_in(tables[name].column(0), previous[name].column(0))))
    return added


def sort_rows(table: pa.Table) -> pa.Table:
    """Sort `table` by its first column, stably."""
    return table.sort_by(table.column_names[0])


def list_rows(table: pa.Table) -> list[tuple[Any, ...]]:
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))
