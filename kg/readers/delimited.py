"""Reads CSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from functools import partial
from itertools import islice

from kg.readers.cells import is_sentence
from kg.readers.files import MAX_FILE_SIZE, FileError
from kg.readers.grid import SAMPLE_ROW_COUNT, create_table, find_header
from kg.readers.records import ReadOptions, Table
from kg.readers.vocabulary import is_narrative_header

DELIMITERS = "\t;,|"
SAMPLE_LENGTH = 500_000
# A character that text does not hold, so that each record is one cell.
_NO_DELIMITER = "\uffff"


def read_delimited(text: str, options: ReadOptions) -> Table:
    csv.field_size_limit(MAX_FILE_SIZE)
    delimiter, skip_padding = _detect_dialect(text[:SAMPLE_LENGTH], options)
    rows = _parse_rows(io.StringIO(text, newline="").readlines(), delimiter, skip_padding)
    return create_table(rows, options)


def is_tab_delimited(text: str) -> bool:
    """Return whether a .txt file is a table, as Excel saves one, rather than a report."""
    headers = text[:SAMPLE_LENGTH].partition("\n")[0].split("\t")
    return len(headers) > 1 and any(map(is_narrative_header, headers)) and not any(map(is_sentence, headers))


def _parse_rows(lines: list[str], delimiter: str, skip_padding: bool) -> list[list[str]]:
    # Without `strict`, an unclosed quote would swallow the following rows silently.
    parse = partial(csv.reader, delimiter=delimiter, skipinitialspace=skip_padding, strict=True)
    reader = parse(lines)
    rows = []
    while (start := reader.line_num) < len(lines):
        try:
            rows.append(next(reader))
        except csv.Error:
            try:
                # A record of several lines raises ValueError here: its end is unknown, so it cannot be repaired.
                (line,) = lines[start : reader.line_num]
                rows.append(next(parse([_escape_inner_quotes(line, delimiter)])))
            except csv.Error, ValueError:
                raise FileError(
                    f'the row at line {start + 1} has an unbalanced quote; quote the cell and double each " in it'
                ) from None
    return rows


def _escape_inner_quotes(line: str, delimiter: str) -> str:
    """Double the quotes inside each quoted cell, which some exporters do not do."""
    separator = re.escape(delimiter)
    # The last alternative matches the rest of an unclosed cell, which keeps the search linear.
    quoted_cell = rf'(?<![^{separator}])"(?:(.*?)" *(?={separator}(?! )|[\r\n]|$)|.*)'
    return re.sub(quoted_cell, lambda match: '"' + re.sub('""?', '""', match[1]) + '"' if match[1] else match[0], line)


def _detect_dialect(sample: str, options: ReadOptions) -> tuple[str, bool]:
    """Return the delimiter that gives rows of the most even width, and whether spaces follow it.

    `csv.Sniffer` is misled by title rows and by the punctuation of narratives.
    """
    if match := re.match(r'"?sep=([^\r\n"])"?[\r\n]', sample):
        return match[1], False
    best_dialect, best_score = (_NO_DELIMITER, False), (False, 0.0, 0)
    first_line = sample.lstrip().partition("\n")[0][:200]
    is_one_column = is_narrative_header(first_line) and not any(delimiter in first_line for delimiter in DELIMITERS)
    for delimiter in DELIMITERS:
        for skip_padding in (False, True) if f'{delimiter} "' in sample else (False,):
            reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, skipinitialspace=skip_padding)
            rows = list(islice((row for row in reader if any(map(str.strip, row))), SAMPLE_ROW_COUNT))
            widths = Counter(len(row) for row in rows if len(row) > 1)
            if not widths:
                continue
            header_index = find_header(rows, options)
            has_header = header_index is not None and len(rows[header_index]) > 1
            width, row_count = widths.most_common(1)[0]
            # A comma or semicolon in prose is followed by a space.
            is_punctuation = all(cell.startswith(" ") for row in rows for cell in row[1:2])
            if not has_header and (is_one_column or is_punctuation or row_count <= len(rows) / 2):
                continue
            score = (has_header, row_count / len(rows), width)
            if score > best_score:
                is_padded = header_index is not None and all(cell[:1] == " " for cell in rows[header_index][1:])
                best_dialect, best_score = (delimiter, skip_padding or is_padded), score
    return best_dialect
