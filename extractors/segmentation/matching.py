"""Finding a list of terms in texts, in time linear in their length."""

import re
from collections.abc import Mapping, Sequence

from ahocorasick_rs import AhoCorasick

from extractors.segmentation.characters import KATAKANA

_KATAKANA_BOUNDARY_PATTERN = re.compile(f"(?<=[{KATAKANA}])[{KATAKANA}]")


class TermMatcher:
    """`terms` holds the terms of each language."""

    def __init__(self, terms: Mapping[str, Sequence[str]]) -> None:
        self._automata = {language: AhoCorasick(items) for language, items in terms.items() if items}

    def find_spans(self, text: str, language: str) -> list[tuple[int, int]]:
        """Return the span of each occurrence, nested ones included, except inside a longer katakana word."""
        if (automaton := self._automata.get(language)) is None:
            return []
        splits_word = _KATAKANA_BOUNDARY_PATTERN.match
        return [
            (start, end)
            for _, start, end in automaton.find_matches_as_indexes(text, overlapping=True)
            if not (splits_word(text, start) or splits_word(text, end))
        ]

    def find_terms(self, text: str, language: str) -> list[str]:
        """Return the distinct terms of `text`, in text order."""
        return list(dict.fromkeys(text[start:end] for start, end in sorted(self.find_spans(text, language))))
