"""Rows as CSV that a spreadsheet shows as text."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any, TextIO

import msgspec

_FORMULA_PREFIXES = ("=", "+", "-", "@", "＝", "＋", "－", "＠")


def format_cell(value: Any) -> Any:
    """Encode a nested value as JSON, and put an apostrophe before text that a spreadsheet would evaluate."""
    if isinstance(value, dict | list | tuple):
        return msgspec.json.encode(value).decode()
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_PREFIXES):
        return f"'{value}"
    return value


def write_csv(file: TextIO, columns: Sequence[str], rows: Iterable[Any]) -> None:
    """Write `rows`, which are structs or dicts, under a header of `columns`."""
    writer = csv.writer(file)
    writer.writerow(map(format_cell, columns))
    for row in map(msgspec.to_builtins, rows):
        writer.writerow(format_cell(row[column]) for column in columns)
