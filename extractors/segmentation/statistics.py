"""Character and bigram counts of a corpus, as arrays with one element for each position."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.float64]
type Mask = NDArray[np.bool_]

SEPARATOR = "\n"
# The widest fitness function reads three characters ahead; the padding keeps that window inside one run.
PADDING = SEPARATOR * 3
_CODE_POINT_BITS = 21


def shift_array[T: np.generic](values: NDArray[T], offset: int) -> NDArray[T]:
    """Return the array whose element i is `values[i + offset]`; the corpus ends in padding, so wrapping is harmless."""
    return np.roll(values, -offset)


class CharacterStatistics:
    """The counts behind every position of `text`, which is `runs` of Han characters with padding after each.

    Attributes:
        is_character: False at padding.
        is_pair: Whether positions i and i + 1 both hold a character.
        character_counts: The corpus count of the character at each position; 0 at padding.
        pair_counts: The corpus count of the bigram that starts at each position; 0 where `is_pair` is false.
        total_count: The number of characters.
    """

    def __init__(self, runs: Iterable[str]) -> None:
        self.text = "".join(f"{run}{PADDING}" for run in runs)
        self.code_points = np.frombuffer(self.text.encode("utf-32-le"), "<u4").astype(np.int64)
        self.is_character: Mask = self.code_points != ord(SEPARATOR)
        self.is_pair = self.is_character & shift_array(self.is_character, 1)
        self.total_count = int(self.is_character.sum())
        self.character_counts = self.sum_by_character(self.is_character.astype(np.float64))
        pair_keys = self.code_points << _CODE_POINT_BITS | shift_array(self.code_points, 1)
        _, pair_indexes, counts = np.unique(pair_keys, return_inverse=True, return_counts=True)
        self.pair_counts: Floats = np.where(self.is_pair, counts[pair_indexes], 0.0)

    def sum_by_character(self, values: Floats) -> Floats:
        """Return, at each position, the sum of `values` over all positions with the same character."""
        return np.bincount(self.code_points, values)[self.code_points].astype(np.float64)

    def match_characters(self, characters: Iterable[str]) -> Mask:
        return np.isin(self.code_points, list(map(ord, characters)))
