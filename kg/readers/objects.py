"""Reads JSON, JSON Lines and DataFrames."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from kg.readers.cells import format_cell
from kg.readers.files import FileError, check_cell_count
from kg.readers.grid import create_columns, create_table
from kg.readers.records import ReadOptions, Table
from kg.readers.vocabulary import is_narrative_header

if TYPE_CHECKING:
    import pandas as pd

# The standard decoder, unlike msgspec's, accepts the NaN and lone surrogates that exports hold.
_DECODER = json.JSONDecoder(strict=False)


def read_json(text: str, options: ReadOptions) -> Table:
    """Read one JSON document, or JSON Lines, in which an invalid line is rejected and the others are read."""
    try:
        try:
            document = _DECODER.decode(text)
        except ValueError as error:
            return _read_json_lines(text, error)
        records = _find_records(document)
        if records and all(isinstance(record, list) for record in records):
            return create_table([list(map(format_cell, record)) for record in records], options)
        return _create_table(records, range(1, len(records) + 1))
    except RecursionError:
        raise FileError("the JSON is nested too deeply; give a list of objects") from None


def read_dataframe(frame: pd.DataFrame) -> Table:
    """Read the columns of `frame` and its named index levels."""
    named_levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    frame = frame.reset_index(named_levels) if named_levels else frame
    rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    headers = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in frame.columns]
    # The placeholder cell keeps a column without a header from being dropped as empty.
    names = [column.name for column in create_columns(headers, [["-"]] * len(headers))]
    return _create_table([dict(zip(names, row, strict=True)) for row in rows], range(1, len(rows) + 1))


def _read_json_lines(text: str, document_error: ValueError) -> Table:
    records, line_numbers, invalid_numbers = [], [], []
    for number, line in enumerate(text.split("\n" if "\n" in text else "\r"), 1):
        if not line.strip():
            continue
        try:
            records.append(_DECODER.decode(line.strip("\ufeff, \r")))
            line_numbers.append(number)
        except ValueError:
            invalid_numbers.append(number)
    # Some lines of a damaged document are valid by themselves.
    if len(invalid_numbers) > sum(isinstance(record, dict) for record in records) or re.match(r"\s*\[", text):
        raise FileError(f"invalid JSON: {document_error}; correct the file or export it again")
    table = _create_table(records, line_numbers)
    table.rejected_rows += [("is not valid JSON", number) for number in invalid_numbers]
    return table


def _find_records(document: Any) -> list[Any]:
    """Return the records of a list, of a wrapper such as {"data": [...]}, of an object keyed by id, or a lone one."""
    if not isinstance(document, dict):
        return document if isinstance(document, list) else [document]
    values = document.values()
    if values and all(isinstance(value, dict) for value in values):
        if any(map(_has_narrative, values)):
            return [{"id": key} | record for key, record in document.items()]
        if any(map(is_narrative_header, document)):
            # The default of `DataFrame.to_json`: column, then row.
            row_keys = dict.fromkeys(key for column in values for key in column)
            return [{name: column.get(key) for name, column in document.items()} for key in row_keys]
    lists = list(_find_lists(document))
    records = [record for items in lists if any(map(_has_narrative, items[:20])) for record in items]
    # A lone report can list its actions, and a wrapper can have a description: the longer text is the narrative.
    if _has_narrative(document) and _get_text_length([document]) >= _get_text_length(records):
        return [document]
    return records or max(lists, key=len, default=[document])


def _get_text_length(records: list[dict[str, Any]]) -> int:
    return sum(len(value) for record in records for value in record.values() if isinstance(value, str))


def _has_narrative(record: dict[str, Any]) -> bool:
    return any(isinstance(value, str) and is_narrative_header(key) for key, value in record.items())


def _find_lists(document: dict[str, Any]) -> Iterator[list[dict[str, Any]]]:
    for value in document.values():
        if isinstance(value, dict):
            yield from _find_lists(value)
        elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
            yield [item if isinstance(item, dict) else {} for item in value]


def _create_table(records: Sequence[Any], locations: Sequence[int]) -> Table:
    cells: dict[str, list[str]] = {}
    list_paths: set[str] = set()
    nested_paths: set[str] = set()

    def add_cells(record: dict[str, Any], prefix: str, index: int) -> None:
        for key, value in record.items():
            path = f"{prefix}{key}"
            if isinstance(value, dict):
                add_cells(value, f"{path}.", index)
                continue
            if isinstance(value, list):
                if any(isinstance(item, dict | list) for item in value):
                    nested_paths.add(path)
                    continue
                list_paths.add(path)
                value = "; ".join(map(format_cell, value))
            if path not in cells:
                check_cell_count(len(records), len(cells) + 1)
                cells[path] = [""] * len(records)
            cells[path][index] = format_cell(value)

    for index, record in enumerate(records):
        add_cells(record if isinstance(record, dict) else {"text": record}, "", index)
    paths = [path for path in cells if path and (path not in nested_paths or any(cells[path]))]
    table = Table(create_columns(paths, [cells[path] for path in paths]), locations)
    for column in table.columns:
        column.holds_lists = column.header in list_paths
    if nested_paths:
        table.notes.append(f"Nested lists are not read: {', '.join(sorted(nested_paths))}.")
    return table
