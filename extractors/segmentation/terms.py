"""Finds the long terms that recur in a corpus. The word lists are model-written."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from extractors.segmentation.characters import (
    FUNCTION_CHARACTERS,
    HAN,
    HIRAGANA,
    KATAKANA,
    NEGATIONS,
    NOUN_SUFFIXES,
    PARTICLE_PATTERN,
)
from extractors.segmentation.lexicon import load_lexicon
from extractors.segmentation.segmenter import Segmentation, segment_texts

type Words = tuple[str, ...]
type TermsByLanguage = dict[str, list[str]]

TERM_LANGUAGES = ("ja", "zh")
MIN_REPORT_COUNT = 8
MIN_LENGTH = 4
# A shorter run of katakana is one loanword, not a compound.
MIN_KATAKANA_LENGTH = 6
MAX_COMPOUND_LENGTH = 16
MAX_WORD_COUNT = 4
# A candidate that has the same extension in this share of its reports is a fragment of a longer term.
MAX_EXTENSION_SHARE = 0.8
# At each of its word boundaries, a term must cover this share of the reports of the rarer side.
MIN_COHESION = 0.1

_CHINESE_MODIFIER_PATTERN = re.compile("临时|可燃|易燃|易爆|有毒|有害|主要|特种|专用|重点|日常|移动|.+式")
_COMPOUND_PATTERN = re.compile(f"[{HAN}{KATAKANA}]{{{MIN_LENGTH},}}")
_KATAKANA_PATTERN = re.compile(f"[{KATAKANA}]+")
_KANA_PAIR_PATTERN = re.compile(f"[{HIRAGANA}]{{2}}")
_INFLECTION_PATTERN = re.compile(f"(?<=[{HAN}])(?!{PARTICLE_PATTERN})[{HIRAGANA}]")
# A determiner or an adverb before a compound, or a relational suffix after it, makes the run a phrase.
_JAPANESE_PHRASE_PATTERN = re.compile(
    "^(?:当該|該当|上記|前記|当日|当時|翌日|一旦|再度|[各同約ー])"
    "|(?:付近|附近|周辺|以下|以外|以降|当日|程度|[等中時後前内上間頃側用的際約製為])$"
)


def _iterate_word_sequences(phrase: Sequence[str], stop_words: Collection[str]) -> Iterator[Words]:
    """Yield each sequence of up to `MAX_WORD_COUNT` + 1 content words; the longest only serve to detect fragments."""
    start = 0
    for end, word in enumerate(phrase, 1):
        if word[0] in NEGATIONS or word in (stop_words if len(word) > 1 else FUNCTION_CHARACTERS):
            start = end
        for index in range(max(start, end - MAX_WORD_COUNT - 1), end):
            yield tuple(phrase[index:end])


def _is_noun_phrase(words: Words) -> bool:
    return (
        1 < len(words) <= MAX_WORD_COUNT
        and len(words[0]) > 1
        and all(len(word) > 1 or word in NOUN_SUFFIXES for word in words)
        and not _CHINESE_MODIFIER_PATTERN.fullmatch(words[-1])
    )


def _select_chinese_terms(segmentations: Iterable[Segmentation]) -> Iterator[str]:
    stop_words = load_lexicon().stop_words
    counts: Counter[Words] = Counter()
    for segmentation in segmentations:
        counts.update({item for phrase in segmentation.phrases for item in _iterate_word_sequences(phrase, stop_words)})
    frequent = {words: count for words, count in counts.items() if count >= MIN_REPORT_COUNT}
    fragments = {
        part
        for words, count in frequent.items()
        for part in (words[1:], words[:-1])
        if count >= MAX_EXTENSION_SHARE * counts[part]
    }
    for words, count in frequent.items():
        if _is_noun_phrase(words) and words not in fragments:
            rarer_side_counts = (min(counts[words[:index]], counts[words[index:]]) for index in range(1, len(words)))
            if count >= MIN_COHESION * max(rarer_side_counts):
                yield "".join(words)


def _iterate_compounds(text: str) -> Iterator[tuple[str, str]]:
    """Yield each whole run of kanji and katakana that is a noun, with the two characters before it."""
    for match in _COMPOUND_PATTERN.finditer(text):
        context = text[max(match.start() - 2, 0) : match.start()]
        # After a digit the run starts with a counter; before an inflection it ends with the stem of a verb.
        if not context[-1:].isdigit() and not _INFLECTION_PATTERN.match(text, match.end()):
            yield match[0], context


def _select_japanese_terms(texts: Iterable[str]) -> Iterator[str]:
    counts: Counter[str] = Counter()
    context_counts: Counter[tuple[str, str]] = Counter()
    for text in texts:
        occurrences = set(_iterate_compounds(text))
        context_counts.update(occurrences)
        counts.update({compound for compound, _ in occurrences})
    # The same kana before nearly every occurrence are part of the word, as in くも膜下出血.
    fragments = {
        compound
        for (compound, context), count in context_counts.items()
        if count >= MAX_EXTENSION_SHARE * counts[compound] and _KANA_PAIR_PATTERN.match(context)
    }
    for compound, count in counts.items():
        if count >= MIN_REPORT_COUNT and compound not in fragments and not _JAPANESE_PHRASE_PATTERN.search(compound):
            min_length = MIN_KATAKANA_LENGTH if _KATAKANA_PATTERN.fullmatch(compound) else MIN_LENGTH
            if min_length <= len(compound) <= MAX_COMPOUND_LENGTH:
                yield compound


def discover_terms(
    texts: Sequence[str], languages: Sequence[str], segmentations: Sequence[Segmentation] | None = None
) -> TermsByLanguage:
    """Return the sorted terms of each of `TERM_LANGUAGES`; the order of `texts` has no effect.

    Args:
        texts: One text for each report.
        languages: The language code of each text.
        segmentations: The words of each text; by default they come from the default method.
    """
    chinese_indexes = [index for index, language in enumerate(languages) if language == "zh"]
    if segmentations is None:
        chinese_segmentations = segment_texts(
            [texts[index] for index in chinese_indexes], ["zh"] * len(chinese_indexes)
        )
    else:
        chinese_segmentations = [segmentations[index] for index in chinese_indexes]
    japanese_texts = (text for text, language in zip(texts, languages, strict=True) if language == "ja")
    chinese_terms = _select_chinese_terms(chinese_segmentations) if chinese_segmentations else ()
    return {
        "ja": sorted(_select_japanese_terms(japanese_texts)),
        "zh": sorted({term for term in chinese_terms if len(term) >= MIN_LENGTH}),
    }
