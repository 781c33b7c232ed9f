"""An inverted index of what reports say and state: wording, steps, causal links and linked terms."""

import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from ontology import Ontology

if TYPE_CHECKING:
    import pyarrow as pa

_ARRAY_NAMES = ("keys", "features", "offsets", "rows", "weights")


def hash_features(names: Sequence[str]) -> NDArray[np.int64]:
    return np.array([zlib.crc32(name.encode()) for name in names], np.int64)


def write_index(directory: Path, tables: Mapping[str, pa.Table], words: Iterable[str], ontology: Ontology) -> None:
    """`words` has the `join_words` form of each row of the Report table."""
    keys = tables["Report"]["key"].to_numpy()
    pairs = [hash_features(text.split()) << 31 | row for row, text in enumerate(words)]
    postings, counts = np.unique(np.concatenate([np.empty(0, np.int64), *pairs]), return_counts=True)
    features, offsets, frequencies = np.unique(postings >> 31, return_index=True, return_counts=True)
    rows = (postings & (2**31 - 1)).astype(np.int32)
    weights = (1 + np.log(counts)) * np.repeat(np.log((1 + len(keys)) / frequencies), frequencies)
    weights /= np.sqrt(np.bincount(rows, weights**2))[rows]
    arrays = (keys, features, np.append(offsets, len(rows)), rows, weights.astype(np.float32))
    for name, array in zip(_ARRAY_NAMES, arrays, strict=True):
        np.save(directory / f"similarity-{name}.npy", array)


class SimilarityIndex:
    """The arrays that `write_index` wrote, memory-mapped; `keys` is sorted."""

    def __init__(self, directory: Path) -> None:
        self.keys, self._features, self._offsets, self._rows, self._weights = (
            np.load(directory / f"similarity-{name}.npy", mmap_mode="r") for name in _ARRAY_NAMES
        )

    def compute_scores(self, words: str) -> NDArray[np.float64]:
        """Return the TF-IDF cosine between `words` and each report."""
        scores, squared_norm = np.zeros(len(self.keys)), 1e-9
        for index in np.flatnonzero(np.isin(self._features, hash_features(words.split()))):
            postings = slice(self._offsets[index], self._offsets[index + 1])
            weight = np.log((1 + len(self.keys)) / (postings.stop - postings.start))
            scores[self._rows[postings]] += weight * self._weights[postings]
            squared_norm += weight**2
        return np.asarray(scores / np.sqrt(squared_norm))
