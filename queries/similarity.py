"""Ranking reports by their similarity to a query."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from queries.graph import Graph
from queries.similarity_features import HASH_BITS, Block, Integers
from queries.similarity_index import Floats, SimilarityIndex

type Mask = NDArray[np.bool_]

BLOCK_WEIGHTS = {
    Block.WORD: 1.6,
    Block.ACTION: 0.15,
    Block.CONDITION: 0.35,
    Block.EVENT: 0.25,
    Block.CONSEQUENCE: 0.05,
    Block.LINK: 0.3,
    Block.THING: 0.35,
    Block.OCCURRENCE: 0.35,
    Block.HAZARD: 0.2,
    Block.CONTEXT: 0.1,
}
EMBEDDING_WEIGHT = 0.5
# Pseudo-relevance feedback: the top `HEAD_SIZE` reports are rescored by their similarity to the top `FEEDBACK_SIZE`.
HEAD_SIZE = 50
FEEDBACK_SIZE = 10
FEEDBACK_WEIGHT = 6.0
# A query with this many word features has half of `MAX_BREVITY`.
SHORT_QUERY_LENGTH = 7
MAX_BREVITY = 0.9
SCORE_DECIMALS = 4
# Exceeds the error that an engine's float32 cosine can leave in a score.
SCORE_TOLERANCE = 2e-3
# The number of cosines in memory at a time while every report is a query.
BATCH_CELL_COUNT = 1 << 23


@dataclass(frozen=True)
class Query:
    """`features` are sorted and distinct; `row` is set for a stored report, to exclude it from its own results."""

    features: Integers
    embedding: np.ndarray
    row: int | None = None

    @property
    def brevity(self) -> float:
        """Near 1 for a few words, near 0 for a whole report."""
        word_count = int(np.count_nonzero(self.features >> HASH_BITS == Block.WORD))
        return MAX_BREVITY / (1 + (word_count / SHORT_QUERY_LENGTH) ** 2)


@dataclass(frozen=True)
class Ranking:
    """Reports by falling score, then by id.

    Attributes:
        rows: The reports' rows in the index.
        scores: From 0 to 1.
        coverages: The share of the query's feature weight that each report holds, by block and report.
        cosines: The cosine of each report's embedding with the query's, both centred.
    """

    rows: Integers
    scores: Floats
    coverages: Floats
    cosines: Floats


def get_stored_query(index: SimilarityIndex, row: int) -> Query:
    return Query(index.get_features(row), index.embeddings[row], row)


def search_reports(graph: Graph, index: SimilarityIndex, query: Query, mask: Mask, limit: int | None) -> Ranking:
    """Rank the rows in `mask`, of which there must be one at least, with the cosines that the engine computes."""
    direction = index.centre_embeddings(query.embedding)
    (record,) = graph.run(f"cosines.{graph.engine.name}", embedding=direction.tolist())
    cosines = np.array(record["cosines"])[np.array(record["keys"]).argsort()]
    return rank_reports(index, query, cosines, mask, limit)


def search_all_reports(index: SimilarityIndex, mask: Mask, limit: int | None) -> Iterator[tuple[int, Ranking]]:
    """Rank the rows in `mask` for each of them, in order of id. One matrix product replaces many Cypher queries."""
    rows = np.flatnonzero(mask)
    rows = rows[index.id_ranks[rows].argsort()]
    embeddings = index.embeddings.astype(np.float32)
    batch_size = max(BATCH_CELL_COUNT // max(len(mask), 1), 1)
    for start in range(0, len(rows), batch_size):
        batch = rows[start : start + batch_size]
        directions = index.centre_embeddings(embeddings[batch]).astype(np.float32)
        for row, cosines in zip(batch.tolist(), directions @ embeddings.T, strict=True):
            yield row, rank_reports(index, get_stored_query(index, row), cosines, mask, limit)


def rank_reports(index: SimilarityIndex, query: Query, cosines: Floats, mask: Mask, limit: int | None) -> Ranking:
    """Return the best `limit` rows in `mask`, or the best `HEAD_SIZE` if that is more.

    `cosines` are those of the query's centred embedding with each stored one. They only select candidates, whose
    cosines are computed again here, so the result does not depend on the engine's rounding.
    """
    weights = np.array([BLOCK_WEIGHTS[block] for block in Block])
    squared_norms = np.bincount(query.features >> HASH_BITS, index.get_weights(query.features) ** 2, len(Block))
    total_weight = EMBEDDING_WEIGHT + weights[squared_norms > 0].sum()
    norms, brevity = np.sqrt(squared_norms).clip(1), query.brevity
    products = index.compute_products(query.features)
    # At brevity 0 this is the cosine. At brevity 1 it is the coverage, which does not penalise a long report.
    feature_scores = np.zeros(len(mask))
    for block in np.flatnonzero(squared_norms):
        factor = weights[block] / norms[block] ** (1 + brevity)
        feature_scores += factor * products[block] * index.block_norms[block] ** (brevity - 1)

    def combine_scores(rows: Integers, centred_cosines: Floats) -> Floats:
        return np.asarray((feature_scores[rows] + EMBEDDING_WEIGHT * centred_cosines.clip(0)) / total_weight)

    rows = np.flatnonzero(mask)
    rows = rows[rows != query.row]
    direction = index.centre_embeddings(query.embedding)
    count = len(rows) if limit is None else max(limit, HEAD_SIZE)
    if count < len(rows):
        # `cosines` are with the uncentred report embeddings; this converts them to centred ones.
        estimates = combine_scores(rows, (cosines[rows] - direction @ index.mean_embedding) / index.centred_norms[rows])
        rows = rows[estimates >= np.partition(estimates, -count)[-count] - SCORE_TOLERANCE]
    exact_cosines = (index.centre_embeddings(index.embeddings[rows]) * direction).sum(1)
    scores = combine_scores(rows, exact_cosines)
    order = _sort_scores(index, rows, scores)[:count]

    head, feedback_weight = order[:HEAD_SIZE], FEEDBACK_WEIGHT * (1 - brevity / MAX_BREVITY)
    feedback = feedback_weight * _compute_feedback(index, rows[head], scores[head], weights)
    # Feedback closes part of the gap to 1, so it keeps the scale, and the head stays above the rest.
    scores[head] += (1 - scores[head]) * -np.expm1(-feedback)
    order = order[_sort_scores(index, rows[order], scores[order])]
    coverages = products[:, rows[order]] / norms[:, None] ** 2
    return Ranking(rows[order], scores[order].round(SCORE_DECIMALS), coverages, exact_cosines[order])


def _sort_scores(index: SimilarityIndex, rows: Integers, scores: Floats) -> Integers:
    return np.lexsort((index.id_ranks[rows], -scores.round(SCORE_DECIMALS)))


def _compute_feedback(index: SimilarityIndex, rows: Integers, scores: Floats, weights: Floats) -> Floats:
    """Return each report's similarity to the best other ones of the ranked `rows`, weighted by their `scores`."""
    vectors = index.centre_embeddings(index.embeddings[rows])
    seed_count = FEEDBACK_SIZE + 1
    similarities = index.compare_rows(rows, seed_count, weights)
    similarities += EMBEDDING_WEIGHT * (vectors @ vectors[:seed_count].T).clip(0)
    # Each report uses `FEEDBACK_SIZE` of the seeds: it excludes itself if it is one of them, else the last seed.
    indexes = np.arange(len(rows))
    similarities[indexes, indexes.clip(max=FEEDBACK_SIZE)] = 0
    return np.asarray(similarities @ scores[:seed_count] / FEEDBACK_SIZE / (EMBEDDING_WEIGHT + weights.sum()))
