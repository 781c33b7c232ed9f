"""Which reports mention each term of a revision, as arrays."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
from typing import Self

import msgspec
import numpy as np
from numpy.typing import NDArray

from extractors.extraction import Span
from kg.snapshot import Snapshot, quote_span
from kg.store import Document
from kg.terminology.cache import Arrays, load_arrays
from kg.terms import Term
from ontology.normalization import normalize_term
from queries.counts import EVIDENCE_COUNT, Evidence
from queries.graph import Graph
from queries.keys import Keys, is_member, sort_distinct

type Indexes = NDArray[np.int64]
type Mask = NDArray[np.bool_]

_REPORT_BITS = 32
# A quote is looked for in at most this many reports of a row.
_MAX_QUOTED_REPORT_COUNT = 10


@dataclass(frozen=True)
class ReportSets:
    """Sets of reports in compressed sparse row form; a report is its index in `Graph.keys`."""

    offsets: Indexes
    reports: Indexes

    @classmethod
    def from_pairs(cls, set_indexes: Indexes, reports: Indexes, set_count: int) -> Self:
        pairs = sort_distinct(set_indexes << _REPORT_BITS | reports)
        return cls(pairs.searchsorted(np.arange(set_count + 1) << _REPORT_BITS), pairs & (1 << _REPORT_BITS) - 1)

    def count_reports(self, mask: Mask | None = None) -> Indexes:
        """Return the size of each set, within the reports of `mask`."""
        return np.diff(self.offsets if mask is None else np.flatnonzero(mask[self.reports]).searchsorted(self.offsets))

    def get_reports(self, index: int, mask: Mask | None = None) -> Indexes:
        start, stop = self.offsets[index : index + 2].tolist()
        reports = self.reports[start:stop]
        return reports if mask is None else reports[mask[reports]]

    def unite_groups(self, groups: Sequence[Sequence[int]]) -> Self:
        """Return the union of the sets in each of `groups`."""
        members = np.fromiter(chain.from_iterable(groups), np.int64)
        starts, lengths = self.offsets[members], np.diff(self.offsets)[members]
        # The concatenation of range(start, start + length) for every member.
        items = np.repeat(starts - (lengths.cumsum() - lengths), lengths) + np.arange(lengths.sum())
        group_indexes = np.repeat(np.arange(len(groups)), list(map(len, groups))).astype(np.int64)
        return self.from_pairs(np.repeat(group_indexes, lengths), self.reports[items], len(groups))


def rank_counts(counts: Indexes) -> list[int]:
    """Return the indexes of the non-zero `counts`, largest first; ties keep their order."""
    return list(np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)].tolist())


class MentionIndex:
    """The terms of one revision, in order of id, and the reports that mention each."""

    def __init__(self, arrays: Arrays) -> None:
        self.keys: Keys = arrays["keys"]
        self.terms = msgspec.msgpack.decode(arrays["terms"].tobytes(), type=list[Term])
        self.term_reports = ReportSets(arrays["offsets"], arrays["reports"])

    def create_mask(self, keys: Keys | None) -> Mask | None:
        """Return the mask of the reports with `keys`; None stands for all reports."""
        return None if keys is None else is_member(self.keys, keys)

    @cached_property
    def indexes_by_text(self) -> dict[str, list[int]]:
        """The terms of each text, which differ in type or language, commonest first."""
        indexes = defaultdict(list)
        for index in rank_counts(self.term_reports.count_reports()):
            indexes[self.terms[index].text].append(index)
        return dict(indexes)

    def find_term(self, text: str) -> Term | None:
        """Return the commonest term with `text`."""
        indexes = self.indexes_by_text.get(normalize_term(text))
        return self.terms[indexes[0]] if indexes else None


def _query_mentions(graph: Graph) -> Arrays:
    concept_ids = {record["id"]: record["concept"] for record in graph.run("term_concepts")}
    keys_by_id = {record["id"]: record["keys"] for record in graph.run("term_reports")}
    terms = []
    for term_id in sorted(keys_by_id):
        language, term_type, text = term_id.split(":", 2)
        terms.append(Term(term_id, text, term_type, language, concept_ids.get(term_id)))
    key_lists = [keys_by_id[term.id] for term in terms]
    term_indexes = np.repeat(np.arange(len(terms)), list(map(len, key_lists))).astype(np.int64)
    reports = graph.keys.searchsorted(np.fromiter(chain.from_iterable(key_lists), np.int64))
    sets = ReportSets.from_pairs(term_indexes, reports, len(terms))
    encoded_terms = np.frombuffer(msgspec.msgpack.encode(terms), np.uint8)
    return {"keys": graph.keys, "terms": encoded_terms, "offsets": sets.offsets, "reports": sets.reports}


def get_mention_index(snapshot: Snapshot) -> MentionIndex:
    revision, name = snapshot.revision, f"term-mentions-{snapshot.graph.engine.name}"
    query_mentions = partial(_query_mentions, snapshot.graph)
    if snapshot.graph.engine.name != "embedded":
        # A server's graph can change during a query, so its results are cached for one `Graph` and never on disk.
        return revision.get_cached(f"{name}/{id(snapshot.graph)}", lambda: MentionIndex(query_mentions()))
    return revision.get_cached(name, lambda: MentionIndex(load_arrays(revision, name, query_mentions)))


def list_undecided_terms(snapshot: Snapshot) -> list[list[int]]:
    """Return the indexes of the unlinked terms of each text that has no decision and is mostly unlinked.

    A decision applies to every sense of a text, so one that is mostly linked in another sense is not for review.
    """
    index, decided_texts = get_mention_index(snapshot), snapshot.revision.vocabulary.overrides
    return [
        [i for i in indexes if not index.terms[i].concept]
        for text, indexes in index.indexes_by_text.items()
        if not index.terms[indexes[0]].concept and text not in decided_texts
    ]


def quote_terms(snapshot: Snapshot, groups: Sequence[Sequence[int]], mask: Mask | None) -> list[Evidence]:
    """Quote up to three reports in `mask`, round-robin over `groups`; each holds the term indexes of one text."""
    index = get_mention_index(snapshot)
    candidates = []
    for position, group in enumerate(groups[:EVIDENCE_COUNT]):
        reports = np.concatenate([index.term_reports.get_reports(i, mask)[:_MAX_QUOTED_REPORT_COUNT] for i in group])
        candidates += [(rank, position, report, index.terms[group[0]].text) for rank, report in enumerate(reports)]
    quotes: dict[int, Evidence] = {}
    for _, _, report, term_text in sorted(candidates):
        if report not in quotes:
            document = snapshot.get_document(int(index.keys[report]))
            if spans := find_spans(document, [term_text])[0]:
                quotes[report] = quote_span(document, *spans[0])
        if len(quotes) == EVIDENCE_COUNT:
            break
    return list(quotes.values())


def find_spans(document: Document, term_texts: Sequence[str]) -> list[list[Span]]:
    """Return where `document` mentions each of `term_texts`; a term from segmentation is found by its text alone."""
    text, spans = document.report.text, defaultdict(list)
    for entity in document.extraction.entities:
        spans[normalize_term(text[entity.start : entity.end])].append((entity.start, entity.end))
    return [
        spans[term_text] or [match.span() for match in re.finditer(re.escape(term_text), text, re.IGNORECASE)]
        for term_text in term_texts
    ]
