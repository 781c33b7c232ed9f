"""Tables of terms that are unchanged by a round trip through a spreadsheet."""

import csv
import io
import re
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from kg.readers.delimited import DELIMITERS
from kg.readers.files import FileError, read_text
from kg.readers.grid import MAX_TITLE_ROW_COUNT
from kg.tabular import format_cell
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_name

type Row = dict[str, str]

MAX_FILE_SIZE = 20_000_000
MAX_LISTED_ERROR_COUNT = 10
# A spreadsheet would save these as a number, a date or a truth value: 007, 1/2, mar-10, true.
_CONVERTIBLE_PATTERN = re.compile(r"'.*|true|false|\W*(?:[a-z]{3,9}\W*)?\d.*", re.IGNORECASE | re.DOTALL)
_LIST_ITEM_PATTERN = re.compile(r"(?:\\[\\|;；\n]|[^|;；\n])+")


class _Header(NamedTuple):
    """A header row; `names` has the column name for each of its `cells`."""

    line_index: int
    delimiter: str
    cells: list[str]
    names: list[str]


def check_file(path: Path) -> None:
    if not path.is_file():
        raise FileError("no such file; check the path")
    if path.stat().st_size > MAX_FILE_SIZE:
        raise FileError(f"the file size exceeds the limit of {MAX_FILE_SIZE:,} bytes; split the file")


def join_terms(terms: Iterable[str]) -> str:
    """Return the cell for a list; a backslash escapes a separator within a term."""
    return " | ".join(re.sub(r"[\\|;；]", r"\\\g<0>", term) for term in terms)


def split_terms(cell: str) -> list[str]:
    """Split a cell at vertical bars, semicolons and line breaks, but not at commas: 1,3-butadiene."""
    return [term for item in _LIST_ITEM_PATTERN.findall(cell) if (term := re.sub(r"\\([\\|;；])", r"\1", item).strip())]


def _escape_cell(cell: object) -> object:
    return f"'{cell}" if isinstance(cell, str) and _CONVERTIBLE_PATTERN.fullmatch(cell) else format_cell(cell)


def format_sheet(columns: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV with the byte-order mark that makes Excel read it as UTF-8."""
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(columns)
    writer.writerows(map(_escape_cell, row) for row in rows)
    return f"\ufeff{output.getvalue()}"


def read_sheet(
    path: Path, columns: Mapping[str, Sequence[str]], key_column: str, encoding: str | None
) -> list[tuple[int, Row]]:
    """Return the number and the cells of each row below the header.

    Args:
        path: A CSV file.
        columns: For each column to read, the other headers that it may have. A missing column is empty,
            and any other column keeps its own header.
        key_column: The column that is required.
        encoding: That of a file with no byte-order mark; by default UTF-8.
    """
    check_file(path)
    if path.suffix.lower() not in (".csv", ".tsv", ".txt"):
        raise FileError(f"the extension {path.suffix!r} is not supported; save the file as CSV (UTF-8)")
    csv.field_size_limit(max(MAX_FILE_SIZE, csv.field_size_limit()))
    lines = io.StringIO(read_text(path, encoding), newline="").readlines()
    header = _find_header(lines, columns, key_column)
    if repeated := [name for name in columns if header.names.count(name) > 1]:
        raise FileError(f"the header has the column {repeated[0]!r} twice; keep one")
    first_index = header.line_index + 1
    rows = []
    for number, cells in enumerate(_parse_rows(lines, first_index, header.delimiter), first_index + 1):
        if any(map(str.strip, cells[len(header.names) :])):
            raise FileError(
                f"row {number} has more cells than the header; quote the text that holds {header.delimiter!r}"
            )
        row = {name: cell.strip().removeprefix("'") for name, cell in zip(header.names, cells, strict=False) if name}
        # Concatenated files repeat the header.
        if any(row.values()) and list(map(normalize_name, cells)) != list(map(normalize_name, header.cells)):
            rows.append((number, dict.fromkeys(columns, "") | row))
    return rows


def _find_header(lines: Sequence[str], columns: Mapping[str, Sequence[str]], key_column: str) -> _Header:
    """Return the first row with the most `columns`. It sets the delimiter, since terms may hold any punctuation."""
    names_by_alias = {alias: column for column, aliases in columns.items() for alias in (column, *aliases)}
    candidates = []
    for index, line in enumerate(lines[:MAX_TITLE_ROW_COUNT]):
        for delimiter in DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
            names = [names_by_alias.get(normalize_name(cell), cell.strip()) for cell in cells]
            if key_column in names:
                candidates.append(_Header(index, delimiter, cells, names))
    if not candidates:
        raise FileError(f"no header row has the column {key_column!r}. The columns are: {', '.join(columns)}")

    def score_header(header: _Header) -> tuple[int, ...]:
        return len(columns.keys() & header.names), -header.line_index, len(header.names), header.delimiter == ","

    return max(candidates, key=score_header)


def _parse_rows(lines: Sequence[str], first_index: int, delimiter: str) -> list[list[str]]:
    # Without `strict`, an unclosed quote would include the following rows in one cell.
    reader = csv.reader(lines[first_index:], delimiter=delimiter, skipinitialspace=True, strict=True)
    rows: list[list[str]] = []
    try:
        rows.extend(reader)
    except csv.Error as error:
        raise FileError(f"row {first_index + len(rows) + 1} has an unbalanced quote ({error})") from error
    return rows


def raise_row_errors(path: Path, errors: Sequence[str]) -> None:
    """Raise one error that names the first few of `errors`, if there are any."""
    if errors:
        lines = list(errors[:MAX_LISTED_ERROR_COUNT])
        if len(errors) > len(lines):
            lines.append(f"and {len(errors) - len(lines):,} more")
        raise SafetyKgError("\n  ".join([f"{path} has invalid entries, so nothing was changed:", *lines]))
