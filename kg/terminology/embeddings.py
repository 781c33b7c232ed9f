"""General and corpus-adapted embeddings of the frequent terms of a revision."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kg.snapshot import Snapshot
from kg.terminology.cache import Arrays, load_arrays
from kg.terminology.mentions import (
    Indexes,
    MentionIndex,
    find_spans,
    get_mention_index,
    list_undecided_terms,
    rank_counts,
)
from kg.terms import Term
from ontology.context_vectors import Vectors, compute_context_vectors, list_contexts, normalize_rows

# The number of linked terms that get a vector, and of unlinked ones.
MAX_TERM_COUNT = 800
# A term's contexts come from at most this many reports.
MAX_SAMPLE_SIZE = 40
CONTEXT_WEIGHT = 0.3
# With this many reports, a term's contexts have half of their full weight.
_HALF_WEIGHT_REPORT_COUNT = 2
_PRIOR_TERM_COUNT = 10


@dataclass(frozen=True)
class TermEmbeddings:
    """One row for each text, commonest first.

    Attributes:
        terms: The commonest term of each text.
        groups: The indexes in `MentionIndex.terms` of the terms that a row stands for.
        report_counts: The number of reports that mention a term of the group.
        general: Unit vectors from the extraction model, which has not seen the user's reports.
        contextual: Unit vectors from the words around the term in the user's reports.
    """

    terms: list[Term]
    groups: list[list[int]]
    report_counts: Indexes
    general: Vectors
    contextual: Vectors

    @cached_property
    def adapted(self) -> Vectors:
        """Both vectors joined, so that a cosine is a weighted mean of the two cosines."""
        weights = CONTEXT_WEIGHT * self.report_counts / (self.report_counts + _HALF_WEIGHT_REPORT_COUNT)
        parts = (self.general * np.sqrt(1 - weights)[:, None], self.contextual * np.sqrt(weights)[:, None])
        return normalize_rows(np.hstack(parts))


def get_term_embeddings(snapshot: Snapshot) -> TermEmbeddings:
    return snapshot.revision.get_cached("term-embeddings", lambda: _load_embeddings(snapshot))


def _load_embeddings(snapshot: Snapshot) -> TermEmbeddings:
    mentions = get_mention_index(snapshot)
    groups, report_counts = _select_terms(snapshot, mentions)
    terms = [mentions.terms[group[0]] for group in groups]

    def compute_vectors() -> Arrays:
        contextual = compute_context_vectors(_count_contexts(snapshot, mentions, groups))
        return {
            "general": _center_vectors(_embed_terms(snapshot, terms), terms),
            "contextual": _center_vectors(contextual, terms),
        }

    vectors = load_arrays(snapshot.revision, "term-vectors", compute_vectors)
    return TermEmbeddings(terms, groups, report_counts, **vectors)


def _select_terms(snapshot: Snapshot, mentions: MentionIndex) -> tuple[list[list[int]], Indexes]:
    """Group the linked terms of each text, and the undecided ones, and keep the commonest groups of both."""
    linked_groups = [
        group
        for indexes in mentions.indexes_by_text.values()
        if (group := [index for index in indexes if mentions.terms[index].concept])
    ]
    selected = []
    for groups in (linked_groups, list_undecided_terms(snapshot)):
        counts = mentions.term_reports.unite_groups(groups).count_reports()
        selected += [(-int(counts[i]), groups[i]) for i in rank_counts(counts)[:MAX_TERM_COUNT]]
    selected.sort()
    return [group for _, group in selected], np.array([-count for count, _ in selected], np.int64)


def _embed_terms(snapshot: Snapshot, terms: list[Term]) -> Vectors:
    if not terms:
        return np.zeros((0, 1), np.float32)
    tagger = snapshot.models.load_extractor().tagger
    return np.array([tagger.embed(term.text) for term in terms])


def _center_vectors(vectors: Vectors, terms: list[Term]) -> Vectors:
    """Subtract the large component that the terms of one language share; a zero vector stays zero."""
    languages = np.array([term.language for term in terms], str)
    is_known = vectors.any(1)
    centered = vectors.copy()
    for language in np.unique(languages[is_known]):
        rows = is_known & (languages == language)
        # The mean of a few terms is those terms, so it is shrunk towards the mean of all.
        total = vectors[rows].sum(0) + _PRIOR_TERM_COUNT * vectors[is_known].mean(0)
        centered[rows] -= total / (rows.sum() + _PRIOR_TERM_COUNT)
    return normalize_rows(centered)


def _count_contexts(snapshot: Snapshot, mentions: MentionIndex, groups: list[list[int]]) -> list[Counter[str]]:
    report_sets = mentions.term_reports.unite_groups(groups)
    rows_by_report = defaultdict(list)
    for row in range(len(groups)):
        # Keys are hashes of report ids, so the first reports are a random sample.
        for report in report_sets.get_reports(row)[:MAX_SAMPLE_SIZE].tolist():
            rows_by_report[report].append(row)
    counts = [Counter[str]() for _ in groups]
    for report, rows in sorted(rows_by_report.items()):
        document = snapshot.get_document(int(mentions.keys[report]))
        texts = [mentions.terms[groups[row][0]].text for row in rows]
        for row, spans in zip(rows, find_spans(document, texts), strict=True):
            features = [feature for span in spans for feature in list_contexts(document.report.text, *span)]
            # A feature counts once for each report; unlike a set, a dict keeps the order deterministic.
            counts[row].update(dict.fromkeys(features, 1))
    return counts
