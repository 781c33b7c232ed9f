"""Which of the best-ranked reports are close to the query at all.

No threshold on the score can decide this: the embedding of nonsense lies near that of some short report.
"""

import numpy as np

from queries.similarity import BLOCK_WEIGHTS, Mask, Query, Ranking
from queries.similarity_features import HASH_BITS, Block

# A report that holds this share of the query's words is close, whatever the query is about.
EXACT_WORD_COVERAGE = 0.65
# Low, since missing a real incident is worse than showing an irrelevant one.
MIN_TOPICALITY = 0.4
# For a query about safety, one of these suffices.
MIN_COVERAGE = 0.25
MIN_COSINE = 0.6


def is_close(query: Query, topicality: float, ranking: Ranking) -> Mask:
    """Return a mask of `ranking`; `topicality` is the share of the query that names known steps and things."""
    word_coverages = ranking.coverages[Block.WORD]
    blocks = np.setdiff1d(query.features >> HASH_BITS, [Block.WORD])
    if not len(blocks) or topicality + word_coverages.max(initial=0) / 2 < MIN_TOPICALITY:
        return np.asarray(word_coverages >= EXACT_WORD_COVERAGE)
    weights = [BLOCK_WEIGHTS[Block(block)] for block in blocks.tolist()]
    concept_coverages = np.average(ranking.coverages[blocks], axis=0, weights=weights)
    return np.asarray((np.maximum(word_coverages, concept_coverages) >= MIN_COVERAGE) | (ranking.cosines >= MIN_COSINE))
