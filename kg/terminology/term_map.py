"""The frequent terms with their nearest neighbours, under the general and the adapted embeddings."""

import numpy as np
from msgspec import Struct

from kg.answers.answer import Answer, build_answer
from kg.answers.terms import resolve_type
from kg.snapshot import Snapshot
from kg.terminology.embeddings import TermEmbeddings, get_term_embeddings
from ontology.context_vectors import Vectors
from ontology.errors import SafetyKgError

TERM_COUNT = 10
NEIGHBOUR_COUNT = 15


class Neighbour(Struct, frozen=True):
    """A term near another; `similarity` is their cosine."""

    text: str
    concept: str | None
    similarity: float


class MapRow(Struct, frozen=True):
    """A frequent term, and its nearest terms of the same language under each embedding, nearest first."""

    term: str
    concept: str | None
    report_count: int
    general: list[Neighbour]
    adapted: list[Neighbour]


def _find_neighbours(embeddings: TermEmbeddings, vectors: Vectors, row: int) -> list[Neighbour]:
    term, similarities = embeddings.terms[row], vectors @ vectors[row]
    neighbours: dict[str, Neighbour] = {}
    for index in np.argsort(-similarities, kind="stable").tolist():
        other = embeddings.terms[index]
        if other.text != term.text and other.language == term.language and len(neighbours) < NEIGHBOUR_COUNT:
            similarity = round(float(similarities[index]), 2)
            neighbours.setdefault(other.text, Neighbour(other.text, other.concept, similarity))
    return list(neighbours.values())


def map_terms(snapshot: Snapshot, *, type: str | None = None, language: str | None = None) -> Answer[MapRow]:
    """Return the ten most frequent terms, of one entity type or language or of all; `draw_term_map` draws them."""
    term_type = resolve_type(type, snapshot.ontology.entity_types) if type else None
    languages = list(snapshot.revision.manifest.language_counts)
    if language and language not in languages:
        raise SafetyKgError(f"No report has the language {language!r}. Use one of: {', '.join(sorted(languages))}.")
    embeddings = get_term_embeddings(snapshot)
    rows: dict[str, MapRow] = {}
    for row, term in enumerate(embeddings.terms):
        is_selected = term_type in (None, term.type) and (not language or language == term.language)
        if is_selected and len(rows) < TERM_COUNT and term.text not in rows:
            general = _find_neighbours(embeddings, embeddings.general, row)
            adapted = _find_neighbours(embeddings, embeddings.adapted, row)
            rows[term.text] = MapRow(term.text, term.concept, int(embeddings.report_counts[row]), general, adapted)
    notes = [
        "General embeddings come from the extraction model. "
        "Adapted embeddings also reflect the words around each term in your reports."
    ]
    return build_answer("Frequent terms and their nearest neighbours", MapRow, list(rows.values()), notes)
