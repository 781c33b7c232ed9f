"""Word vectors learned from one corpus: positive pointwise mutual information (PPMI), reduced by SVD."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ontology.normalization import normalize_term
from ontology.word_forms import CJK_PATTERN

type Vectors = NDArray[np.float32]

DIMENSION_COUNT = 128
WINDOW_LENGTH = 40
_WINDOW_TOKEN_COUNT = 4
_POWER_ITERATION_COUNT = 3
# Raising context counts to this power keeps rare contexts from dominating.
_SMOOTHING_EXPONENT = 0.75
_TOKEN_PATTERN = re.compile(rf"{CJK_PATTERN.pattern}|\d+|(?:(?!{CJK_PATTERN.pattern})[^\W\d_])+")


def _split_tokens(text: str) -> list[str]:
    """Return the words and CJK characters of `text`; every number becomes "0"."""
    return ["0" if token.isdigit() else token for token in _TOKEN_PATTERN.findall(normalize_term(text))]


def list_contexts(text: str, start: int, end: int) -> list[str]:
    """Return the context features of a span: the nearby tokens, and on each side the nearest one and two."""
    before = _split_tokens(text[max(start - WINDOW_LENGTH, 0) : start])[::-1]
    after = _split_tokens(text[end : end + WINDOW_LENGTH])
    features = []
    for side, tokens in (("<", before), (">", after)):
        features += tokens[:_WINDOW_TOKEN_COUNT]
        features += [side + " ".join(tokens[:length]) for length in (1, 2) if len(tokens) >= length]
    return features


def normalize_rows(vectors: NDArray[np.floating]) -> Vectors:
    """Return unit vectors; a zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


def compute_context_vectors(context_counts: Sequence[Counter[str]]) -> Vectors:
    """Return a unit vector for each term, or a zero vector if it shares no context with another term."""
    from scipy.sparse import coo_array

    term_counts = Counter(context for counts in context_counts for context in counts)
    shared_contexts = [context for context, term_count in term_counts.items() if term_count > 1]
    columns = {context: column for column, context in enumerate(shared_contexts)}
    if not columns:
        return np.zeros((len(context_counts), 1), np.float32)
    cells = [
        (row, columns[context], count)
        for row, counts in enumerate(context_counts)
        for context, count in counts.items()
        if context in columns
    ]
    rows, column_indexes, values = np.array(cells).T
    context_weights = np.bincount(column_indexes, values) ** _SMOOTHING_EXPONENT
    expected = np.bincount(rows, values)[rows] * context_weights[column_indexes] / context_weights.sum()
    ppmi = np.maximum(np.log(values / expected), 0)
    ppmi /= np.maximum(np.sqrt(np.bincount(rows, ppmi**2)), 1e-9)[rows]
    matrix = coo_array((ppmi.astype(np.float32), (rows, column_indexes)), (len(context_counts), len(columns))).tocsr()
    has_context = np.bincount(rows, ppmi, len(context_counts)) > 0
    return normalize_rows(_reduce_dimensions(matrix) * has_context[:, None])


def _reduce_dimensions(matrix: Any) -> NDArray[np.floating]:
    """Return U * sqrt(S) of the sparse `matrix`, by a seeded randomised SVD."""
    basis = np.random.default_rng(0).standard_normal((matrix.shape[0], DIMENSION_COUNT), np.float32)
    for _ in range(_POWER_ITERATION_COUNT):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ (matrix @ (matrix.T @ basis)))
    return np.asarray(basis @ eigenvectors * np.maximum(eigenvalues, 0) ** 0.25)
