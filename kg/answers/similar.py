"""Where has this happened before."""

import datetime
from typing import Unpack

import numpy as np
from msgspec import Struct

from extractors.extraction import EMBEDDING_DTYPE
from kg.answers.answer import Answer, build_answer, check_limit
from kg.answers.filters import Filters, select_reports
from kg.snapshot import Snapshot
from ontology.errors import SafetyKgError
from queries.keys import is_member
from queries.words import join_words

DEFAULT_LIMIT = 10


class SimilarRow(Struct, frozen=True):
    """A similar report, and the step concepts that it shares with the query."""

    id: str
    score: float
    shared_concepts: list[str]
    date: datetime.date | None
    text: str


def find_similar_reports(
    snapshot: Snapshot,
    text: str | None = None,
    *,
    report: str | None = None,
    limit: int | None = DEFAULT_LIMIT,
    **filters: Unpack[Filters],
) -> Answer[SimilarRow]:
    """Rank the reports by their similarity to `text`, or to the stored `report`."""
    check_limit(limit)
    scope, notes = select_reports(snapshot, filters)
    query = snapshot.find_document(report) if report else None
    text = query.report.text if query else text
    if not text or not text.strip():
        raise SafetyKgError("Give a text to search for, or --report ID.")
    extraction = query.extraction if query else snapshot.models.load_extractor().extract(text)
    index = snapshot.revision.similarity_index
    embedding = np.frombuffer(extraction.embedding, EMBEDDING_DTYPE).tolist()
    (record,) = snapshot.graph.run(f"cosines.{snapshot.graph.engine.name}", embedding=embedding)
    scores = (np.array(record["cosines"])[np.argsort(record["keys"])] + 2 * index.compute_scores(join_words(text))) / 3
    mask = np.ones(len(scores), bool) if scope.keys is None else is_member(index.keys, scope.keys)
    if query:
        mask &= index.keys != query.key
    concepts, rows = {step.concept for step in extraction.steps}, []
    for row in np.flatnonzero(mask)[np.argsort(-scores[mask].round(4), kind="stable")[:limit]]:
        hit = snapshot.get_document(int(index.keys[row]))
        shared = sorted(concepts & {step.concept for step in hit.extraction.steps})
        rows.append(SimilarRow(hit.id, round(float(scores[row]), 4), shared, hit.report.date, hit.report.text))
    return build_answer("Similar incidents", SimilarRow, rows, notes)
