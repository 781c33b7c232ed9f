"""Converts cell values to text, and measures that text."""

import datetime
import re
import unicodedata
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
        case float():
            return "" if value != value else str(int(value)) if value.is_integer() else str(value)
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case _:
            return str(value)


def replace_unstorable(text: str) -> str:
    """Replace NUL and lone surrogates, which SQLite and Arrow cannot hold, with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def has_unstorable(cells: Sequence[str]) -> bool:
    for cell in cells:
        if "\0" in cell:
            return True
        if not cell.isascii():
            try:
                cell.encode()
            except UnicodeEncodeError:
                return True
    return False


def count_words(text: str) -> int:
    """Count the words at the start of `text`; two CJK characters count as one."""
    return len(_WORD.findall(text, 0, 400))


def is_sentence(text: str) -> bool:
    text = text.rstrip()
    is_company = text.lower().endswith((" ltd.", " inc.", " co.", " corp.", " s.p.a.", " s.r.l."))
    return text.endswith((".", "!", "。", "．", "！")) and not is_company and count_words(text) >= 2


def fold_name(name: str) -> str:
    """Return the form in which column and sheet names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())
