"""Word vectors learned from one corpus: positive pointwise mutual information (PPMI), reduced by SVD."""

import re
from collections import Counter
from collections.abc import Sequence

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


def list_contexts(text: str, start: int, end: int) -> list[str]:
    """Return the context features of a span: the nearby tokens, and on each side the nearest one and two."""
    features = []
    for side, window in (("<", text[max(start - WINDOW_LENGTH, 0) : start]), (">", text[end : end + WINDOW_LENGTH])):
        tokens = ["0" if token.isdigit() else token for token in _TOKEN_PATTERN.findall(normalize_term(window))]
        nearest = (tokens[::-1] if side == "<" else tokens)[:_WINDOW_TOKEN_COUNT]
        features += [*nearest, *(side + " ".join(nearest[:length]) for length in (1, 2) if len(nearest) >= length)]
    return features


def normalize_rows(vectors: NDArray[np.floating]) -> Vectors:
    """Return unit vectors; a zero vector stays zero."""
    return np.asarray(vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9), np.float32)


def compute_context_vectors(context_counts: Sequence[Counter[str]]) -> Vectors:
    """Return a unit vector for each term, or a zero vector if it shares no context with another term."""
    from scipy.sparse import coo_array

    term_counts = Counter(context for counts in context_counts for context in counts)
    columns = {context: column for column, context in enumerate(c for c, n in term_counts.items() if n > 1)}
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
    # A seeded randomised SVD: `basis` approximates the span of the leading left singular vectors.
    basis = np.random.default_rng(0).standard_normal((len(context_counts), DIMENSION_COUNT), np.float32)
    for _ in range(_POWER_ITERATION_COUNT):
        basis = np.linalg.qr(matrix @ (matrix.T @ basis))[0]
    eigenvalues, eigenvectors = np.linalg.eigh(basis.T @ (matrix @ (matrix.T @ basis)))
    vectors = basis @ eigenvectors * np.maximum(eigenvalues, 0) ** 0.25
    return normalize_rows(vectors * (np.bincount(rows, ppmi, len(context_counts)) > 0)[:, None])
