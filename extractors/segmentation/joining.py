"""Joins Han characters into words. A mask of joins is true at i where characters i and i + 1 are in one word."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from extractors.segmentation.characters import FUNCTION_CHARACTERS, NEGATIONS, NOUN_SUFFIXES, STOP_CHARACTERS
from extractors.segmentation.fitness import FITNESS_FUNCTIONS, compute_correlation
from extractors.segmentation.lexicon import Lexicon
from extractors.segmentation.methods import Method
from extractors.segmentation.statistics import PADDING, CharacterStatistics, Floats, Mask, shift_array


def _has_even_run_length(mask: Mask) -> Mask:
    """Return whether the run of true elements that ends at each index has an even length, counting 0 as even."""
    indexes = np.arange(len(mask))
    return np.asarray((indexes - np.maximum.accumulate(np.where(mask, -1, indexes))) % 2 == 0)


def select_pairs(fitness: Floats, is_free: Mask) -> Mask:
    """Join pairs of free characters in order of falling `fitness`, skipping a pair that overlaps a joined one.

    Only a better neighbour can block a pair, so joins alternate down each slope from a local maximum. A pair is
    therefore joined if the slopes that rise from it on both sides have even lengths. The left pair wins a tie.
    """
    is_candidate = is_free & shift_array(is_free, 1)
    is_left_better = shift_array(is_candidate, -1) & (shift_array(fitness, -1) >= fitness) & is_candidate
    is_right_better = shift_array(is_candidate, 1) & (shift_array(fitness, 1) > fitness) & is_candidate
    return is_candidate & _has_even_run_length(is_left_better) & _has_even_run_length(is_right_better[::-1])[::-1]


def _find_single_characters(statistics: CharacterStatistics, joins: Mask) -> Mask:
    return statistics.is_character & ~joins & ~shift_array(joins, -1)


def _find_two_character_words(joins: Mask) -> Mask:
    """Return whether a two-character word starts at each position."""
    return joins & ~shift_array(joins, -1) & ~shift_array(joins, 1)


def _join_affixes(statistics: CharacterStatistics, joins: Mask, is_content: Mask, is_kanji: Mask) -> Mask:
    """Attach a single content character to a two-character word, as a suffix or, in Japanese, as a prefix."""
    is_suffix = _find_single_characters(statistics, joins) & is_content
    is_suffix &= is_kanji | statistics.match_characters(NOUN_SUFFIXES)
    is_stem = _find_two_character_words(joins) & ~shift_array(statistics.match_characters(NEGATIONS), -1)
    joins = joins | (shift_array(is_stem, -1) & shift_array(is_suffix, 1))
    is_prefix = _find_single_characters(statistics, joins) & is_content & is_kanji
    return joins | (is_prefix & shift_array(_find_two_character_words(joins), 1))


def _join_negations(statistics: CharacterStatistics, joins: Mask) -> Mask:
    """Prefix each negation that is not in a word yet to the next word, unless that is a stop character."""
    is_single = _find_single_characters(statistics, joins)
    is_stop = is_single & statistics.match_characters(STOP_CHARACTERS)
    is_negation = is_single & statistics.match_characters(NEGATIONS)
    return joins | (is_negation & statistics.is_pair & ~shift_array(is_stop, 1))


def _split_runs(statistics: CharacterStatistics, joins: Mask) -> list[list[str]]:
    code_points = np.insert(statistics.code_points, np.flatnonzero(statistics.is_pair & ~joins) + 1, ord(" "))
    return [run.split() for run in code_points.astype("<u4").tobytes().decode("utf-32-le").split(PADDING)[:-1]]


def segment_by_fitness(runs: Sequence[str], method: Method) -> list[list[str]]:
    """Return the words of each of `runs` by the fitness function of `method`, with statistics from `runs` alone."""
    statistics = CharacterStatistics(runs)
    is_free = statistics.is_character & ~statistics.match_characters(STOP_CHARACTERS | NEGATIONS)
    joins = select_pairs(FITNESS_FUNCTIONS[method](statistics), is_free)
    return _split_runs(statistics, _join_negations(statistics, joins))


def segment_by_lexicon(runs: Sequence[str], is_japanese: Sequence[bool], lexicon: Lexicon) -> list[list[str]]:
    """Return the words of each of `runs`: those of `lexicon`, and pairs of the remaining characters.

    Args:
        runs: Runs of Han characters, which also supply the statistics for the remaining characters.
        is_japanese: For each run, whether it is Japanese; the lexicon and the Chinese word classes then do not apply.
        lexicon: The Chinese words.
    """
    statistics = CharacterStatistics(runs)

    @cache
    def encode_joins(run: str) -> bytes:
        return b"".join(b"\1" * (len(word) - 1) + b"\0" for word in lexicon.split_run(run))

    encoded_runs = (
        (bytes(len(run)) if is_japanese_run else encode_joins(run)) + bytes(len(PADDING))
        for run, is_japanese_run in zip(runs, is_japanese, strict=True)
    )
    joins = np.frombuffer(b"".join(encoded_runs), np.bool_)
    is_kanji = np.repeat(np.array(is_japanese, np.bool_), [len(run) + len(PADDING) for run in runs])
    is_content = ~statistics.match_characters(STOP_CHARACTERS | NEGATIONS) & (
        is_kanji | ~statistics.match_characters(FUNCTION_CHARACTERS)
    )
    is_free = _find_single_characters(statistics, joins) & is_content
    joins = joins | select_pairs(compute_correlation(statistics), is_free)
    joins = _join_affixes(statistics, joins, is_content, is_kanji)
    return _split_runs(statistics, _join_negations(statistics, joins))
