"""A unigram model of Chinese words, and the likeliest segmentation under it."""

import math
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from extractors.segmentation.characters import NEGATIONS

LEXICON_PATH = Path(__file__).with_name("lexicon.tsv")
MAX_WORD_LENGTH = 5


class Lexicon:
    """`frequencies` are relative; `stop_words` are function words and predicates, which no term contains."""

    def __init__(self, frequencies: Mapping[str, float], stop_words: Collection[str] = ()) -> None:
        total = sum(frequencies.values())
        self.stop_words = frozenset(stop_words)
        self._costs = {word: math.log(total / frequency) for word, frequency in frequencies.items()}
        self._unknown_character_cost = max(self._costs.values())

    def split_run(self, run: str) -> list[str]:
        """Return the words of `run` with the lowest total cost, by the Viterbi algorithm."""
        get_cost, length = self._costs.get, len(run)
        path_costs, word_ends = [0.0] * (length + 1), list(range(1, length + 1))
        for start in reversed(range(length)):
            best_cost = get_cost(run[start], self._unknown_character_cost) + path_costs[start + 1]
            # A negation governs a verb or an adjective, and those have at most two characters.
            max_length = 2 if start and run[start - 1] in NEGATIONS else MAX_WORD_LENGTH
            for end in range(start + 2, min(start + max_length, length) + 1):
                if (cost := get_cost(run[start:end])) is not None and cost + path_costs[end] < best_cost:
                    best_cost, word_ends[start] = cost + path_costs[end], end
            path_costs[start] = best_cost
        words, start = [], 0
        while start < length:
            words.append(run[start : word_ends[start]])
            start = word_ends[start]
        return words


def write_lexicon(path: Path, frequencies: Mapping[str, int], stop_words: Collection[str]) -> None:
    """Write one line for each word: the word, its frequency, and 1 for a stop word or else 0."""
    lines = (f"{word}\t{frequency}\t{word in stop_words:d}\n" for word, frequency in sorted(frequencies.items()))
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


@cache
def load_lexicon(path: Path = LEXICON_PATH) -> Lexicon:
    fields = path.read_text(encoding="utf-8").split()
    words = fields[::3]
    stop_words = [word for word, flag in zip(words, fields[2::3], strict=True) if flag == "1"]
    return Lexicon(dict(zip(words, map(int, fields[1::3]), strict=True)), stop_words)
