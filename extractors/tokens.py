"""Tokens, segments, windows and character n-grams: the network's inputs, in training and at run time."""

import math
import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer

from extractors.extraction import Span

type Integers = NDArray[np.int64]
type Floats = NDArray[np.float32]

START_TOKEN_ID, PAD_TOKEN_ID, END_TOKEN_ID, UNKNOWN_TOKEN_ID = range(4)
MAX_SEGMENT_LENGTH = 1500
MAX_WINDOW_LENGTH = 512
# Longer text is read in short windows: in a full one, hundreds of routine tokens outweigh the sentence that matters.
WINDOW_STRIDE = 128
WINDOW_MARGIN = 32
MAX_SENTENCE_SEARCH_LENGTH = 200
NGRAM_BUCKET_COUNT = 65_521
MAX_NGRAM_LENGTH = 5
WORD_START = "▁"
LATIN_LETTERS = frozenset(filter(str.isalpha, map(chr, range(0x250))))
SENTENCE_END_PIECES = frozenset({".", "。", "!", "?", ";"})
# The tokenizer rejects lone surrogates; control characters and invisible spaces only separate words.
SEPARATOR_PATTERN = re.compile("[\x00-\x08\x0e-\x1f\x7f\u200b\ufeff\ud800-\udfff]")


@dataclass(frozen=True, slots=True)
class Segment:
    """Consecutive tokens of `text`, between a start token and an end token."""

    text: str
    token_ids: Integers
    pieces: list[str]
    offsets: list[Span]

    def get_span(self, first: int, last: int) -> Span:
        """Return the character span of an inclusive token range, with its combining marks and no edge whitespace."""
        start, end = self.offsets[first][0], self.offsets[last][1]
        while end < len(self.text) and is_combining(self.text[end]):
            end += 1
        return start, end

    def find_word_continuations(self) -> Integers:
        """Return the indexes of the tokens that continue a word in Latin letters."""
        return np.array(
            [
                index
                for index, (previous, piece) in enumerate(pairwise(self.pieces), 1)
                if piece[:1] in LATIN_LETTERS and previous[-1:] in LATIN_LETTERS
            ],
            np.int64,
        )


def is_combining(character: str) -> bool:
    """Tell whether normalisation may merge `character` into the one before it."""
    return character >= "\u0300" and (
        unicodedata.category(character).startswith("M") or character in "ﾞﾟ" or "\u1160" <= character <= "\u11ff"
    )


def split_segments(text: str, tokenizer: Tokenizer) -> Iterator[Segment]:
    """Tokenise `text` into segments of at most MAX_SEGMENT_LENGTH tokens, cut at sentence ends where possible.

    An empty text gives one segment.
    """
    # Unlike `encode`, `encode_batch` releases the GIL.
    (encoding,) = tokenizer.encode_batch([SEPARATOR_PATTERN.sub(" ", text)], add_special_tokens=False)
    token_ids, pieces, offsets = encoding.ids, encoding.tokens, encoding.offsets
    start = 0
    while True:
        # Segments are about equal, so the last one is not short enough to be read as a single window.
        remaining_count = max(len(pieces) - start, 1)
        end = start + math.ceil(remaining_count / math.ceil(remaining_count / MAX_SEGMENT_LENGTH))
        if end < len(pieces):
            candidates = range(end, end - MAX_SENTENCE_SEARCH_LENGTH, -1)
            end = next((index for index in candidates if is_sentence_start(pieces, index)), end)
        yield Segment(
            text,
            np.array([START_TOKEN_ID, *token_ids[start:end], END_TOKEN_ID], np.int64),
            ["", *pieces[start:end], ""],
            [(0, 0), *offsets[start:end], (0, 0)],
        )
        if end >= len(pieces):
            return
        start = end


def is_sentence_start(pieces: Sequence[str], index: int) -> bool:
    previous = pieces[index - 1]
    return previous in SENTENCE_END_PIECES and (previous != "." or pieces[index].startswith(WORD_START))


def split_windows(length: int) -> list[tuple[slice, slice]]:
    """Cover `length` tokens with overlapping windows.

    Each item is the tokens that follow the start token in one encoder call, and the rows of its output to keep.
    """
    if length <= MAX_WINDOW_LENGTH:
        return [(slice(1, length), slice(0, length))]
    windows = []
    for start in range(0, length, WINDOW_STRIDE):
        left = max(start - WINDOW_MARGIN, 1)
        first_row = start - left + 1
        windows.append(
            (slice(left, start + WINDOW_STRIDE + WINDOW_MARGIN), slice(first_row, first_row + WINDOW_STRIDE))
        )
    return windows


def hash_ngrams(span_pieces: Iterable[Iterable[str]]) -> tuple[Integers, Integers]:
    """Return the buckets of the 1- to 5-grams that start at each character of each span, and the spans' row counts."""
    texts = ["".join(pieces).strip(WORD_START) for pieces in span_pieces]
    # The padding keeps a text's n-grams independent of the next text.
    padding = WORD_START * (MAX_NGRAM_LENGTH - 1)
    joined = "".join(chain.from_iterable((WORD_START, text, padding) for text in texts))
    codes = np.frombuffer((joined + padding).encode("utf-32-le"), np.uint32).astype(np.int64)
    row_counts = np.array([len(text) + 1 for text in texts], np.int64)
    rows = np.arange(row_counts.sum()) + np.repeat(np.arange(len(texts)) * len(padding), row_counts)
    buckets = np.empty((len(rows), MAX_NGRAM_LENGTH), np.int64)
    hashes = np.ones(len(rows), np.int64)
    for index in range(MAX_NGRAM_LENGTH):
        buckets[:, index] = hashes = (hashes * 1_000_003 + codes[rows + index]) % 2_147_483_647
    return buckets % NGRAM_BUCKET_COUNT, row_counts
