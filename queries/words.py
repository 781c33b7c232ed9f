"""Text as a sequence of words, for exact-wording search in any of the four languages."""

import re

from ontology.normalization import normalize_term

_CJK = "\u3040-\u30fa\u30fc-\u30ff\u3400-\u9fff"
_WORD_PATTERN = re.compile(rf"[{_CJK}]|[^\W_{_CJK}]+")


def join_words(text: str) -> str:
    """Return the normalised words of `text` with a space on each side; each CJK character is one word."""
    return f" {' '.join(_WORD_PATTERN.findall(normalize_term(text)))} "
