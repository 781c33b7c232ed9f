"""The unlinked terms that most need a decision."""

from dataclasses import dataclass
from typing import Unpack

import numpy as np
from msgspec import Struct

from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.filters import Filters, select_reports
from kg.answers.terms import resolve_type
from kg.snapshot import Snapshot
from kg.terminology.embeddings import get_term_embeddings
from kg.terminology.mentions import ReportSets, get_mention_index, list_undecided_terms, quote_terms, rank_counts
from kg.terms import Term
from ontology.proposals import Candidate, DistinctionRules, propose_groups
from queries.counts import Evidence

DEFAULT_LIMIT = 20


class ReviewRow(Struct, frozen=True):
    """An unlinked term, with the other unlinked terms that may mean the same.

    Attributes:
        term: The commonest term of the group, normalised.
        synonyms: The other terms.
        type: The commonest entity type of `term`.
        language: The commonest language of its reports.
        report_count: The reports that mention any of the terms.
        total_count: The reports that pass the filters.
        concept: The proposed concept, or None.
        label: Its English label.
        nearest_term: The linked term from which the proposal comes.
        similarity: The cosine to `nearest_term` under the adapted embeddings.
        other_concepts: Concepts that the same words denote as another type. A decision replaces those links too.
        evidence: Up to three example sentences.
    """

    term: str
    synonyms: list[str]
    type: str
    language: str
    report_count: int
    total_count: int
    concept: str | None
    label: str | None
    nearest_term: str | None
    similarity: float | None
    other_concepts: list[str]
    evidence: list[Evidence]


@dataclass(frozen=True)
class _Group:
    """`members` has, for each text, the indexes of its unlinked terms."""

    members: list[list[int]]
    nearest: Term | None = None
    similarity: float | None = None


def _group_terms(snapshot: Snapshot) -> tuple[list[_Group], ReportSets]:
    embeddings, vocabulary = get_term_embeddings(snapshot), snapshot.revision.vocabulary
    candidates = [Candidate(term.text, term.type, term.language, term.concept) for term in embeddings.terms]
    rules = DistinctionRules(vocabulary.ontology, vocabulary.linker.link)
    groups = [
        _Group([embeddings.groups[row] for row in rows], None if nearest is None else embeddings.terms[nearest], score)
        for rows, nearest, score in propose_groups(candidates, embeddings.adapted, rules)
    ]
    embedded_indexes = {indexes[0] for indexes in embeddings.groups}
    groups += [_Group([indexes]) for indexes in list_undecided_terms(snapshot) if indexes[0] not in embedded_indexes]
    term_indexes = [[index for indexes in group.members for index in indexes] for group in groups]
    return groups, get_mention_index(snapshot).term_reports.unite_groups(term_indexes)


def review_terms(
    snapshot: Snapshot, *, type: str | None = None, limit: int | None = DEFAULT_LIMIT, **filters: Unpack[Filters]
) -> Answer[ReviewRow]:
    """Rank the undecided terms, grouped with their likely synonyms, by the number of reports that they affect."""
    check_limit(limit)
    scope, notes = select_reports(snapshot, filters)
    ontology, mentions = snapshot.ontology, get_mention_index(snapshot)
    types = list(dict.fromkeys([*ontology.entity_types, *(term.type for term in mentions.terms)]))
    term_type = resolve_type(type, types) if type else None
    groups, report_sets = snapshot.revision.get_cached("term-review", lambda: _group_terms(snapshot))
    mask = mentions.create_mask(scope.keys)
    counts = report_sets.count_reports(mask)
    if term_type:
        counts *= np.array([mentions.terms[group.members[0][0]].type == term_type for group in groups], bool)
    ranked_indexes = rank_counts(counts)
    rows = []
    for index in ranked_indexes[:limit]:
        group = groups[index]
        terms = [mentions.terms[indexes[0]] for indexes in group.members]
        concept_id = group.nearest.concept if group.nearest else None
        senses = (mentions.terms[i].concept for term in terms for i in mentions.indexes_by_text[term.text])
        rows.append(
            ReviewRow(
                term=terms[0].text,
                synonyms=[term.text for term in terms[1:]],
                type=terms[0].type,
                language=terms[0].language,
                report_count=int(counts[index]),
                total_count=scope.report_count,
                concept=concept_id,
                label=concept_id and ontology.concepts[concept_id].label,
                nearest_term=group.nearest.text if group.nearest else None,
                similarity=group.similarity,
                other_concepts=sorted(set(filter(None, senses))),
                evidence=quote_terms(snapshot, group.members, mask),
            )
        )
    notes.append("Groups and concepts are proposals from embeddings: read the sentences before you accept one.")
    title = f"{len(rows):,} of {format_count(len(ranked_indexes), 'unlinked term')} to review"
    return build_answer(title, ReviewRow, rows, notes)
