"""Where has this happened before."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import Unpack

import numpy as np

from extractors.extraction import EMBEDDING_DTYPE
from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.filters import Filters, select_reports
from kg.answers.similar_profile import PERSON_TYPE, Profile, build_query_profile
from kg.answers.similar_reasons import (
    WordMatch,
    find_shared_concepts,
    list_concept_reasons,
    split_causes_and_effects,
)
from kg.answers.similar_rows import EntityRow, Neighbour, NeighboursRow, SimilarAnswer, SimilarRow
from kg.snapshot import Snapshot
from kg.store import Document
from ontology.errors import SafetyKgError
from queries.counts import Scope
from queries.keys import is_member
from queries.similarity import Mask, Query, get_stored_query, search_all_reports, search_reports
from queries.similarity_closeness import is_close
from queries.similarity_features import OCCURRENCE_TYPES

DEFAULT_LIMIT = 10
DEFAULT_NEIGHBOUR_COUNT = 20
MAX_QUERY_LENGTH = 50_000
ENTITY_COUNT = 8
NOTHING_CLOSE = "There is nothing close"


@dataclass(frozen=True)
class Search:
    """The reports in `scope` that are close to a query: their keys and scores, best first."""

    snapshot: Snapshot
    scope: Scope
    notes: list[str]
    profile: Profile
    query: Query
    scores: dict[int, float]

    def explain_hit(self, document: Document, hit: Profile | None = None) -> SimilarRow:
        snapshot, report = self.snapshot, document.report
        hit = hit or build_profile(snapshot, document)
        match = WordMatch(snapshot.revision.similarity_index, self.query.features, document)
        return SimilarRow(
            document.id,
            self.scores[document.key],
            _list_shared_concepts(self.profile, hit),
            report.date,
            report.text,
            [*list_concept_reasons(self.profile, hit), *match.list_words()],
            match.quote_best_sentence(snapshot.ontology),
            *split_causes_and_effects(document, snapshot.ontology),
        )


def build_profile(snapshot: Snapshot, document: Document) -> Profile:
    return Profile(document.report.text, document.extraction, snapshot.revision.vocabulary)


def _list_shared_concepts(query: Profile, hit: Profile) -> list[str]:
    return list(chain.from_iterable(find_shared_concepts(query, hit).values()))


def _get_mask(snapshot: Snapshot, scope: Scope) -> Mask:
    keys = snapshot.revision.similarity_index.keys
    return np.ones(len(keys), bool) if scope.keys is None else is_member(keys, scope.keys)


def _build_query(snapshot: Snapshot, text: str | None, report: str | None) -> tuple[Profile, float, Query]:
    """Return the profile, the topicality and the query."""
    if text is not None and report is not None:
        raise SafetyKgError(f"Both a text and --report {report} were given. Give one of them.")
    if report is not None:
        document, index = snapshot.find_document(report), snapshot.revision.similarity_index
        row = int(index.keys.searchsorted(document.key))
        return build_profile(snapshot, document), 1.0, get_stored_query(index, row)
    if not text or not text.strip():
        raise SafetyKgError("The text to search for is empty. Describe an incident or a task.")
    if len(text) > MAX_QUERY_LENGTH:
        raise SafetyKgError(f"The text has {len(text):,} characters; the limit is {MAX_QUERY_LENGTH:,}. Shorten it.")
    # A command-line argument that is not valid UTF-8 arrives with lone surrogates, which the tokenizer rejects.
    text = text.encode(errors="replace").decode()
    extraction = snapshot.models.load_extractor().extract(text)
    profile, topicality = build_query_profile(text, extraction, snapshot.revision.vocabulary)
    return profile, topicality, Query(profile.compute_features(), np.frombuffer(extraction.embedding, EMBEDDING_DTYPE))


def search_close_reports(
    snapshot: Snapshot, text: str | None, report: str | None, limit: int | None, filters: Filters
) -> Search:
    check_limit(limit)
    scope, notes = select_reports(snapshot, filters)
    profile, topicality, query = _build_query(snapshot, text, report)
    index, scores = snapshot.revision.similarity_index, {}
    if scope.report_count:
        ranking = search_reports(snapshot.graph, index, query, _get_mask(snapshot, scope), limit)
        kept = np.flatnonzero(is_close(query, topicality, ranking))[:limit]
        scores = dict(zip(index.keys[ranking.rows[kept]].tolist(), ranking.scores[kept].tolist(), strict=True))
    return Search(snapshot, scope, notes, profile, query, scores)


def find_similar_reports(
    snapshot: Snapshot,
    text: str | None = None,
    *,
    report: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
    **filters: Unpack[Filters],
) -> SimilarAnswer:
    """Rank the reports that are close to `text`, or to the stored `report`, and say why each is."""
    search = search_close_reports(snapshot, text, report, limit, filters)
    documents = list(map(snapshot.get_document, search.scores))
    profiles = {document.id: build_profile(snapshot, document) for document in documents}
    rows = [search.explain_hit(document, profiles[document.id]) for document in documents]
    entities, notes = _count_entities(profiles), search.notes
    if not rows:
        notes.append(f"{NOTHING_CLOSE} in the {format_count(search.scope.report_count)} searched.")
    if entities:
        counts = ", ".join(f"{entity.label} {entity.report_count}" for entity in entities)
        notes.append(f"Mentioned most in these {format_count(len(rows))}: {counts}.")
    title = "Similar incidents" if report is None else f"Incidents similar to report {report}"
    return SimilarAnswer(title, SimilarRow.__struct_fields__, rows, notes, entities)


def _count_entities(profiles: dict[str, Profile]) -> list[EntityRow]:
    """Count the things that the hits mention; the spellings and languages of one concept count together."""
    report_ids = defaultdict(list)
    for report_id, profile in profiles.items():
        for entity in set(_list_entities(profile)):
            report_ids[entity].append(report_id)
    ranked = sorted(report_ids.items(), key=lambda item: (-len(item[1]), item[0]))
    return [
        EntityRow(concept_id or None, label, entity_type, len(ids), len(profiles), ids)
        for (label, entity_type, concept_id), ids in ranked[:ENTITY_COUNT]
    ]


def _list_entities(profile: Profile) -> Iterator[tuple[str, str, str]]:
    """Yield the label, type and concept id of each thing that is mentioned; an unlinked term has an empty id."""
    for mention in profile.mentions:
        if mention.concept in profile.things:
            concept = profile.ontology.concepts[mention.concept]
            yield concept.label, concept.kind, concept.id
        elif not mention.concept and mention.type not in (*OCCURRENCE_TYPES, PERSON_TYPE):
            yield mention.text, mention.type, ""


def find_all_neighbours(
    snapshot: Snapshot, *, limit: int | None = DEFAULT_NEIGHBOUR_COUNT, **filters: Unpack[Filters]
) -> Answer[NeighboursRow]:
    """List the `limit` most similar reports of each report, close or not, among those that pass `filters`."""
    check_limit(limit)
    scope, notes = select_reports(snapshot, filters)
    index = snapshot.revision.similarity_index

    @cache
    def load_profile(row: int) -> tuple[str, Profile]:
        document = snapshot.get_document(int(index.keys[row]))
        return document.id, build_profile(snapshot, document)

    rows = []
    for row, ranking in search_all_reports(index, _get_mask(snapshot, scope), limit):
        report_id, profile = load_profile(row)
        neighbours = []
        for hit_row, score in zip(ranking.rows[:limit].tolist(), ranking.scores[:limit].tolist(), strict=True):
            hit_id, hit = load_profile(hit_row)
            neighbours.append(Neighbour(hit_id, score, _list_shared_concepts(profile, hit)))
        rows.append(NeighboursRow(report_id, neighbours))
    return build_answer("The most similar reports of each report", NeighboursRow, rows, notes)
