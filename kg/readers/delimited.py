"""Reads CSV and other delimited text."""

import csv
import io
import re
from collections import Counter
from itertools import islice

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
    # Without `strict`, a stray quote would swallow the following rows silently.
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=skip_padding, strict=True)
    rows = []
    line_number = 1
    try:
        for row in reader:
            rows.append(row)
            line_number = reader.line_num + 1
    except csv.Error as error:
        raise FileError(
            f'the row at line {line_number} has an unbalanced quote ({error}); enclose the cell in " and double each " in it'
        ) from error
    return create_table(rows, options, is_delimited=True)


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
            is_punctuation = all(cell.startswith(" ") for row in rows for cell in row[1:2])
            if not has_header and (is_one_column or is_punctuation or row_count <= len(rows) / 2):
                continue
            score = (has_header, row_count / len(rows), width)
            if score > best_score:
                best_dialect, best_score = (delimiter, skip_padding), score
    return best_dialect
