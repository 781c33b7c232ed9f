"""Converts cell values to text, and measures that text."""

import datetime
import math
import re
from collections.abc import Sequence

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_WORD = re.compile(r"[ぁ-ヿｦ-ﾟ㐀-鿿]{1,2}|[^\W\d_ぁ-ヿｦ-ﾟ㐀-鿿]+")


def format_cell(value: object) -> str:
    """Return `value` as a spreadsheet shows it: 7.0 is "7", and a missing value is ""."""
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return str(value).lower()
        case float() if math.isnan(value):
            return ""
        case float() if value.is_integer():
            return str(int(value))
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case _:
            return str(value)


def replace_unstorable(text: str) -> str:
    """Replace NUL and lone surrogates, which SQLite and Arrow cannot hold, with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def has_unstorable(cells: Sequence[str]) -> bool:
    return any(_UNSTORABLE.search(cell) for cell in cells if "\0" in cell or not cell.isascii())


def count_words(text: str) -> int:
    """Count the words in the first 400 characters of `text`; two CJK characters count as one."""
    return len(_WORD.findall(text, 0, 400))


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def is_sentence(text: str) -> bool:
    text = text.rstrip()
    is_company = text.lower().endswith((" ltd.", " inc.", " co.", " corp.", " s.p.a.", " s.r.l."))
    return text.endswith((".", "!", "。", "．", "！")) and not is_company and count_words(text) >= 2
