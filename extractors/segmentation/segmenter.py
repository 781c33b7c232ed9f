"""Splits texts into words: first by script, then each run of Han characters by a segmentation method."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple, get_args

from extractors.segmentation.characters import HAN, HIRAGANA, KATAKANA, PARTICLE_PATTERN
from extractors.segmentation.joining import segment_by_fitness, segment_by_lexicon
from extractors.segmentation.lexicon import load_lexicon
from extractors.segmentation.methods import DEFAULT_METHOD, Method
from ontology.errors import SafetyKgError


class Segmentation(NamedTuple):
    """`words` holds all words of a text; `phrases` holds the words of each of its runs of Han characters."""

    words: list[str]
    phrases: list[list[str]]


@cache
def _compile_token_pattern() -> re.Pattern[str]:
    """Match a run of one script; group 1 is a run of Han characters, which needs further segmentation."""
    # `\w` omits combining marks, which are part of a word in scripts such as Devanagari and Thai.
    marks = "".join(mark for mark in map(chr, range(0x300, 0x2000)) if unicodedata.category(mark).startswith("M"))
    letter = rf"(?:[^\W_{HAN}{KATAKANA}{HIRAGANA}]|[{marks}])"
    kana = f"(?:(?!を)[{HIRAGANA}])"
    inflected_word = f"[{HAN}](?!{PARTICLE_PATTERN}){kana}+"
    # After a compound, these kana start an auxiliary such as する, and leave the compound whole.
    han_run = f"[{HAN}](?:[{HAN}](?![{HIRAGANA}])|[{HAN}](?={PARTICLE_PATTERN}|[しさすせなだ]))*"
    other_word = rf"(?:\d+[.．](?=\d))*{letter}+(?:['’-]{letter}+)*"
    return re.compile(f"{inflected_word}|({han_run})|[{KATAKANA}]+|を|{kana}+|{other_word}")


def _iterate_tokens(text: str, language: str) -> Iterator[tuple[str, bool]]:
    """Yield each token and whether it is a run of Han characters."""
    for match in _compile_token_pattern().finditer(text):
        token, is_han = match[0], match[1] is not None
        # List markers, numbers and measurements are not words in the Chinese annotation scheme.
        if is_han or language != "zh" or (len(token) > 1 and not token[0].isdigit()):
            yield token, is_han


def segment_texts(
    texts: Sequence[str], languages: Sequence[str], method: Method = DEFAULT_METHOD
) -> list[Segmentation]:
    """Segment `texts`, which together supply the statistics; `languages` holds the language code of each."""
    if method not in get_args(Method):
        raise SafetyKgError(f"Unknown segmentation method {method!r}. Use one of: {', '.join(get_args(Method))}.")
    token_lists = [list(_iterate_tokens(text, language)) for text, language in zip(texts, languages, strict=True)]
    runs, is_japanese = [], []
    for tokens, language in zip(token_lists, languages, strict=True):
        for token, is_han in tokens:
            if is_han:
                runs.append(token)
                is_japanese.append(language == "ja")
    if not runs:
        run_words = []
    elif method == "lexicon":
        run_words = segment_by_lexicon(runs, is_japanese, load_lexicon())
    else:
        run_words = segment_by_fitness(runs, method)

    phrases = iter(run_words)
    segmentations = [Segmentation([], []) for _ in texts]
    for tokens, segmentation in zip(token_lists, segmentations, strict=True):
        for token, is_han in tokens:
            if is_han:
                segmentation.phrases.append(next(phrases))
            segmentation.words.extend(segmentation.phrases[-1] if is_han else [token])
    return segmentations
