"""Finds the header of a grid of cells, below any title rows, and converts the grid to a table."""

import statistics
from collections import Counter
from collections.abc import Sequence
from itertools import zip_longest

from kg.readers.cells import count_words, has_digit, is_sentence
from kg.readers.dates import parse_date
from kg.readers.files import check_cell_count
from kg.readers.records import Column, ReadOptions, Table
from kg.readers.vocabulary import IdRank, TextRole, get_id_rank, get_text_role, is_known_header, is_narrative_header
from ontology.normalization import normalize_term

MAX_TITLE_ROW_COUNT = 30
MAX_HEADER_LENGTH = 200
SAMPLE_ROW_COUNT = 200

type Row = Sequence[str]


def create_table(rows: Sequence[Row], options: ReadOptions) -> Table:
    """Convert `rows` to a table. A row longer than the header has shifted cells and is rejected."""
    numbered_rows = [(number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row))]
    sample = [row for _, row in numbered_rows[:SAMPLE_ROW_COUNT]]
    header_index = find_header(sample, options)
    table = Table([], [])
    headers: Row = ()
    groups: Row = ()
    if header_index is not None:
        headers = sample[header_index]
        if header_index and _is_group_row(sample[header_index - 1], headers):
            groups = sample[header_index - 1]
        if header_index:
            table.notes.append(
                f"The header is row {numbered_rows[header_index][0]}; the rows above it are not read as reports."
            )
        numbered_rows = numbered_rows[header_index + 1 :]
    elif sample:
        table.notes.append("No header row was found, so the columns are named 'column 1', 'column 2' and so on.")

    width = max(len(headers), len(groups)) or statistics.mode(map(len, sample or [()]))
    data_rows, locations = [], []
    for number, row in numbered_rows:
        if row in (headers, groups):
            table.rejected_rows.append(("repeats the header", number))
        elif any(map(str.strip, row[width:])):
            reason = "has more cells than the header; quote the text that holds a separator"
            table.rejected_rows.append((reason, number))
        else:
            data_rows.append(row if len(row) == width else [*row[:width], *[""] * (width - len(row))])
            locations.append(number)
        check_cell_count(len(data_rows), width)
    table.locations = locations
    table.columns = create_columns(headers, list(zip(*data_rows, strict=True)) or [()] * width, groups)
    return table


def create_columns(headers: Row, cells: Sequence[Sequence[str]], groups: Row = ()) -> list[Column]:
    """Name each column uniquely; `groups` is the upper of two header rows. Empty, unnamed columns are dropped."""
    columns = []
    header_counts = Counter(map(normalize_term, headers))
    used_names: set[str] = set()
    group = ""
    for number, (header, upper, column_cells) in enumerate(zip_longest(headers, groups, cells, fillvalue=""), 1):
        header, upper = " ".join(header.split()), " ".join(upper.split())
        group = upper or group
        name = f"{group} {header}".strip() if header and header_counts[normalize_term(header)] > 1 else header or upper
        if not name and not any(map(str.strip, column_cells)):
            continue
        name = name or f"column {number}"
        while normalize_term(name) in used_names:
            name = f"{name} ({number})"
        used_names.add(normalize_term(name))
        columns.append(Column(name, header or upper, column_cells))
    return columns


def find_header(rows: Sequence[Row], options: ReadOptions) -> int | None:
    """Return the index of the header among the non-empty `rows`, or None if they start with data."""
    option_names = {normalize_term(name) for name in (*options.text, options.id, options.date) if name}
    filled_rows = [[cell.strip() for cell in row if cell.strip()] for row in rows]
    width = statistics.median_high(map(len, filled_rows or [[]]))
    best_index = None
    for index, cells in enumerate(filled_rows[:MAX_TITLE_ROW_COUNT]):
        is_wide = len(cells) > width / 2
        has_value = any(map(_is_date_or_number, cells))
        if _has_narrative_header(cells, option_names) and (not has_value or (is_wide and best_index is None)):
            if len(cells) >= width:
                return index + 1 if _is_second_header(filled_rows[index : index + 2], option_names) else index
            best_index = index
        elif is_wide and _is_header(rows[index], rows[index + 1 :]):
            if best_index is None or _is_better_header(cells, filled_rows[best_index]):
                best_index = index
        elif is_wide and not _is_title(cells, filled_rows[index + 1 : index + 6], filled_rows[:index]):
            break
    return best_index


def _has_narrative_header(cells: Row, option_names: set[str]) -> bool:
    labels = (cell for cell in cells if len(cell) <= MAX_HEADER_LENGTH)
    return any(normalize_term(label) in option_names or is_narrative_header(label) for label in labels)


def _is_second_header(pair: list[list[str]], option_names: set[str]) -> bool:
    """Return whether the second row of `pair` is the lower of two header rows."""
    if len(pair) < 2 or pair[0] == pair[1]:
        return False
    cells = pair[1]
    return (
        _has_narrative_header(cells, option_names)
        and _count_known_headers(cells) == len(cells)
        and not any(map(is_sentence, cells))
    )


def _is_better_header(cells: Row, earlier_cells: Row) -> bool:
    """A row of short values can resemble a header, so it replaces only a title or a row of group names."""
    if len(earlier_cells) > 1 and any(get_text_role(cell) >= TextRole.DETAIL for cell in earlier_cells):
        return False
    return _count_known_headers(cells) > _count_known_headers(earlier_cells) and not any(map(is_sentence, cells))


def _count_known_headers(cells: Row) -> int:
    return sum(map(is_known_header, cells))


def _is_date_or_number(cell: str) -> bool:
    return bool(parse_date(cell)) or (count_words(cell) == 0 and has_digit(cell))


def _is_title(cells: Row, following_rows: list[list[str]], earlier_rows: list[list[str]]) -> bool:
    """Return whether `cells`, although as wide as the data of a narrow table, is a line above its header."""
    return len(cells) <= 2 and any(
        _has_narrative_header(row, set()) and len(row) >= len(cells) and row not in earlier_rows
        for row in following_rows
    )


def _is_header(row: Row, following_rows: Sequence[Row]) -> bool:
    """Return whether `row` differs from the rows below it as a header does."""
    cells = {index: cell.strip() for index, cell in enumerate(row) if cell.strip()}
    is_too_long = any(len(cell) > MAX_HEADER_LENGTH for cell in cells.values())
    if is_too_long or sum(map(_is_date_or_number, cells.values())) > len(cells) // 10:
        return False
    data_rows = [other for other in following_rows if other != row]
    columns = {index: [other[index].strip() for other in data_rows if index < len(other)] for index in cells}
    labels = {index: cell for index, cell in cells.items() if not is_sentence(cell) and not has_digit(cell)}
    has_id_header = any(_is_id_header(label, columns[index]) for index, label in labels.items())
    if len(cells) > 1 and (has_id_header or _count_known_headers(list(labels.values())) == len(cells)):
        return True
    if any(cell in columns[index] for index, cell in cells.items()):
        return False
    filled_columns = {index: values for index, column in columns.items() if (values := list(filter(None, column)))}
    if any(all(map(_is_date_or_number, values[:20])) for values in filled_columns.values()):
        return True
    if not filled_columns or any(map(is_sentence, cells.values())):
        return False
    # The longest column is the narrative: its header is a short label or a question, unlike its values.
    longest = max(filled_columns, key=lambda index: sum(map(len, filled_columns[index])))
    word_count = count_words(cells[longest])
    return (
        word_count == 1
        or cells[longest].endswith(("?", "？", ":"))
        or (word_count <= 5 and get_text_role(cells[longest]) != TextRole.UNKNOWN)
        or (word_count <= 4 and 3 * word_count <= statistics.median(map(count_words, filled_columns[longest])))
    )


def _is_id_header(label: str, values: Row) -> bool:
    """Return whether `label` heads the ids in `values`; a bare `No` can also be an answer in a data row."""
    rank = get_id_rank(label)
    return rank == IdRank.ID or (rank == IdRank.NUMBER and any(map(has_digit, values)))


def _is_group_row(row: Row, headers: Row) -> bool:
    """Return whether `row` is the upper of two header rows, rather than a title."""
    cells = [cell for cell in row if cell.strip()]
    fills_gap = any(upper.strip() and not header.strip() for upper, header in zip(row, headers, strict=False))
    return (len(cells) > 1 or fills_gap) and not any(map(_is_date_or_number, cells))
