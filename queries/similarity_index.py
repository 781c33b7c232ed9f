"""The memory-mapped index of what reports say and state: wording, steps, causal links, things and embeddings."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from queries.keys import is_member
from queries.similarity_features import HASH_BITS, Block, Integers

type Floats = NDArray[np.float64]


def get_array_path(directory: Path, name: str) -> Path:
    return directory / f"similarity-{name}.npy"


def compute_idf(frequencies: Integers, report_count: int) -> Floats:
    return np.log((1 + report_count) / (1 + frequencies)) + 1


def expand_ranges(offsets: Integers, indexes: Integers) -> tuple[Integers, Integers]:
    """Return the concatenated ranges `offsets[i]` to `offsets[i + 1]` for each i of `indexes`, and their lengths."""
    starts = offsets[indexes]
    lengths = offsets[indexes + 1] - starts
    return np.arange(lengths.sum()) + (starts + lengths - lengths.cumsum()).repeat(lengths), lengths


class SimilarityIndex:
    """The arrays of `write_index`. A row is a report's index in the sorted `keys`.

    Features are binary, and weighted by their inverse document frequency.
    """

    def __init__(self, directory: Path) -> None:
        def load_array(name: str) -> np.ndarray:
            # Slices of the memmap subclass are several times slower than those of its plain view.
            return np.asarray(np.load(get_array_path(directory, name), mmap_mode="r"))

        self.keys = load_array("keys")
        self.id_ranks = load_array("id_ranks")
        self.block_norms = load_array("block_norms")
        self.embeddings = load_array("embeddings")
        self.mean_embedding = load_array("mean_embedding")
        self.centred_norms = load_array("centred_norms")
        self._features = load_array("features")
        self._feature_offsets = load_array("feature_offsets")
        self._feature_rows = load_array("feature_rows")
        self._row_offsets = load_array("row_offsets")
        self._row_features = load_array("row_features")

    def get_features(self, row: int) -> Integers:
        start, stop = self._row_offsets[row : row + 2].tolist()
        return np.asarray(self._features.take(self._row_features[start:stop]))

    def get_weights(self, features: Integers) -> Floats:
        """Return the inverse document frequencies of `features`; it is highest for one that no report has."""
        is_known = is_member(features, self._features)
        frequencies = np.zeros(len(features), np.int64)
        frequencies[is_known] = self._get_frequencies(self._features.searchsorted(features[is_known]))
        return compute_idf(frequencies, len(self.keys))

    def compute_products(self, features: Integers) -> Floats:
        """Return the inner product of the distinct `features` with each report, by block and row."""
        indexes = self._features.searchsorted(features[is_member(features, self._features)])
        posting_indexes, frequencies = expand_ranges(self._feature_offsets, indexes)
        row_count = len(self.keys)
        cells = ((self._features[indexes] >> HASH_BITS) * row_count).repeat(frequencies)
        cells += self._feature_rows[posting_indexes]
        weights = (compute_idf(frequencies, row_count) ** 2).repeat(frequencies)
        return np.bincount(cells, weights, len(Block) * row_count).astype(float, copy=False).reshape(len(Block), -1)

    def compare_rows(self, rows: Integers, first_count: int, block_weights: Floats) -> Floats:
        """Return the weighted sum of block cosines between each of `rows` and each of the first `first_count`."""
        indexes, lengths = expand_ranges(self._row_offsets, rows)
        feature_indexes, row_indexes = self._row_features[indexes], np.arange(len(rows)).repeat(lengths)
        columns = np.unique(feature_indexes[row_indexes < first_count])
        is_shared = is_member(feature_indexes, columns)
        feature_indexes, row_indexes = feature_indexes[is_shared], row_indexes[is_shared]
        blocks = self._features[feature_indexes] >> HASH_BITS
        values = compute_idf(self._get_frequencies(feature_indexes), len(self.keys))
        values *= np.sqrt(block_weights)[blocks] / self.block_norms[blocks, rows[row_indexes]]
        vectors = np.zeros((len(rows), len(columns)))
        vectors[row_indexes, columns.searchsorted(feature_indexes)] = values
        return vectors @ vectors[:first_count].T

    def centre_embeddings(self, embeddings: np.ndarray) -> Floats:
        """Return unit vectors from the mean embedding, which takes out what all reports have in common."""
        vectors = embeddings.astype(np.float64) - self.mean_embedding
        return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True))

    def _get_frequencies(self, indexes: Integers) -> Integers:
        return np.asarray(self._feature_offsets[indexes + 1] - self._feature_offsets[indexes])
