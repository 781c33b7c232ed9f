"""The store as node and edge tables: the one source of every back end and export."""

import hashlib
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import batched, pairwise
from typing import Any

import msgspec
import numpy as np
import pyarrow as pa

from extractors.extraction import EMBEDDING_DTYPE, Link
from kg.schema import TABLE_COLUMNS, PropertyType
from kg.store import Document, Store
from kg.tables import OWNER_SHIFTS, Tables, list_rows, select_owned_rows, select_rows, sort_rows
from kg.terms import TermIndex
from kg.values import index_category_values
from kg.vocabulary import load_vocabulary
from ontology import Ontology
from queries.next_steps import MAX_HISTORY_LENGTH
from queries.sequence_model import count_transitions, smooth_transitions
from queries.sequences import POSITION_BITS, Sequences

type Rows = dict[str, list[tuple[Any, ...]]]

# For each report, a digest of everything in the store that its rows depend on.
INPUTS_TABLE = "inputs"
MAX_HOPS = 3
# Rows are Python objects for only this many reports at a time.
CHUNK_SIZE = 2000
_ARROW_TYPES = {"string": pa.large_string(), "integer": pa.int64(), "float": pa.float64(), "date": pa.date32()}


def project_store(store: Store, model: str, previous: Tables | None = None) -> Tables:
    """Return a table for each name in `TABLE_COLUMNS`, and `INPUTS_TABLE`, each sorted by its first column.

    Args:
        store: The store to project.
        model: The version of the extractions.
        previous: An earlier projection with the same model and terminology. Its rows are reused for each report
            whose inputs have not changed.
    """
    vocabulary = load_vocabulary(store)
    ontology = vocabulary.ontology
    terms = TermIndex(store, vocabulary)
    values = index_category_values(fields for _, fields in store.iterate_fields())
    value_ids = {cell: f"{field}={value}" for cell, (field, value) in values.items()}
    report_value_ids = {
        key: sorted({value_ids[cell] for cell in fields.items() if cell in value_ids})
        for key, fields in store.iterate_fields()
    }
    inputs = {key: _compute_digest((state, report_value_ids[key])) for key, state in store.iterate_report_states()}

    chunks = {name: [_build_table(name, [])] for name in TABLE_COLUMNS}
    documents = store.iterate_documents(model)
    if previous:
        kept_keys = {key for key, digest in list_rows(previous[INPUTS_TABLE]) if inputs.get(key) == digest}
        documents = (store.get_document(key, model) for key in sorted(inputs.keys() - kept_keys))
        for name, table in _select_kept_rows(previous, list(kept_keys)).items():
            chunks[name].append(table)
    phases = {concept_id: ontology.get_phase(concept_id) for concept_id in ontology.step_concept_ids}
    for batch in batched(documents, CHUNK_SIZE, strict=False):
        rows: Rows = defaultdict(list)
        for document in batch:
            _add_document_rows(rows, document, terms.find_mentions(document), report_value_ids[document.key], phases)
        for name, table_rows in rows.items():
            chunks[name].append(_build_table(name, table_rows))

    kept_term_ids = set(pa.concat_tables(chunks["Term"])["id"].to_pylist())
    new_terms = [term for term in terms.get_terms() if term.id not in kept_term_ids]
    concepts = ontology.concepts.values()
    shared_rows: dict[str, Sequence[tuple[Any, ...]]] = {
        "Concept": [(concept.id, concept.label, concept.kind) for concept in concepts],
        "BROADER": [(concept.id, concept.broader) for concept in concepts if concept.broader],
        "HAS_HAZARD": [(concept.id, hazard) for concept in concepts for hazard in concept.hazard_classes],
        "Term": [(term.id, term.text, term.type, term.language) for term in new_terms],
        "DENOTES": [(term.id, term.concept) for term in new_terms if term.concept],
        "Value": list({(value_ids[cell], *value) for cell, value in values.items()}),
        "FOLLOWED_BY": _list_bigrams(chunks["Report"], ontology),
    }
    for name, shared_table_rows in shared_rows.items():
        chunks[name].append(_build_table(name, shared_table_rows))
    tables = {name: _join_chunks(chunks.pop(name)) for name in TABLE_COLUMNS}
    return tables | {INPUTS_TABLE: pa.table({"key": list(inputs), "digest": list(inputs.values())})}


def _select_kept_rows(previous: Tables, report_keys: Sequence[int]) -> Tables:
    """Return the rows that the reports `report_keys` own, and the terms that they mention."""
    tables = {name: select_owned_rows(previous, name, report_keys) for name in OWNER_SHIFTS}
    term_ids = tables["MENTIONS"]["target"].unique()
    return tables | {
        name: select_rows(previous[name], previous[name].column(0), term_ids) for name in ("Term", "DENOTES")
    }


def _join_chunks(chunks: Sequence[pa.Table]) -> pa.Table:
    # An empty table does not know the length of an embedding, so it is used only alone.
    table = sort_rows(pa.concat_tables([chunk for chunk in chunks if chunk.num_rows] or chunks[:1]))
    # Ladybug loads record batches in parallel.
    return pa.Table.from_batches(table.to_batches(CHUNK_SIZE), table.schema)


def _compute_digest(content: object) -> str:
    return hashlib.sha256(msgspec.msgpack.encode(content)).hexdigest()[:16]


def _add_document_rows(
    rows: Rows,
    document: Document,
    mentions: Sequence[tuple[int, str]],
    value_ids: Sequence[str],
    phases: dict[str, str],
) -> None:
    """`mentions` holds the start offset and term id of each mention, in text order."""
    key, report, extraction = document.key, document.report, document.extraction
    first_id = key << POSITION_BITS
    step_ids = range(first_id, first_id + len(extraction.steps))
    starts, term_ids = zip(*mentions, strict=True) if mentions else ((), ())
    items = [f",{step.concept}" for step in extraction.steps]
    for position, step in enumerate(extraction.steps):
        step_id, (start, end) = first_id + position, step.spans[0]
        history = "".join(items[max(position + 1 - MAX_HISTORY_LENGTH, 0) : position + 1])
        cells = (position, phases[step.concept], report.text[start:end], step.confidence, step.concept, history)
        rows["Step"].append((step_id, f"{document.id}/{position}", *cells))
        rows["INSTANCE_OF"].append((step_id, step.concept))
        involved = {
            (step_id, term_id): None
            for start, end in step.spans
            for term_id in term_ids[bisect_left(starts, start) : bisect_left(starts, end)]
        }
        rows["INVOLVES"] += involved
    rows["HAS_STEP"] += [(key, step_id) for step_id in step_ids]
    rows["NEXT"] += pairwise(step_ids)
    rows["CAUSES"] += [(first_id + link.cause, first_id + link.effect, link.confidence) for link in extraction.links]
    rows["LEADS_TO"] += [
        (first_id + cause, first_id + effect, hops) for cause, effect, hops in find_paths(extraction.links)
    ]
    rows["MENTIONS"] += [(key, term_id) for term_id in dict.fromkeys(term_ids)]
    rows["HAS_VALUE"] += [(key, value_id) for value_id in value_ids]
    properties = (key, document.id, report.text, report.date, extraction.language, report.source, "".join(items))
    digest = _compute_digest((properties, extraction, mentions, value_ids))
    rows["Report"].append((*properties, digest, extraction.embedding))


def find_paths(links: Sequence[Link]) -> Iterator[tuple[int, int, int]]:
    """Yield (cause, effect, fewest hops) for each pair of different steps within `MAX_HOPS` links."""
    effects: dict[int, list[int]] = {}
    for link in links:
        effects.setdefault(link.cause, []).append(link.effect)
    for cause in effects:
        visited, frontier = {cause}, [cause]
        for hops in range(1, MAX_HOPS + 1):
            previous, frontier = frontier, []
            for step in previous:
                for effect in effects.get(step, ()):
                    if effect not in visited:
                        visited.add(effect)
                        frontier.append(effect)
                        yield cause, effect, hops


def _list_bigrams(chunks: Sequence[pa.Table], ontology: Ontology) -> list[tuple[str, str, int, float]]:
    """Return each observed pair of consecutive concepts, its number of reports and its smoothed probability."""
    keys, texts = ([value for chunk in chunks for value in chunk[name].to_pylist()] for name in ("key", "sequence"))
    sequences = Sequences.parse(keys, texts, ontology)
    probabilities = smooth_transitions(count_transitions(sequences), sequences.phases)
    return [
        (sequences.outcomes[first], sequences.outcomes[second], count, float(probabilities[first, second]))
        for first, second, count in sequences.count_pairs()
    ]


def _build_table(name: str, rows: Sequence[tuple[Any, ...]]) -> pa.Table:
    columns = TABLE_COLUMNS[name].items()
    return pa.table({column: _build_array([row[i] for row in rows], kind) for i, (column, kind) in enumerate(columns)})


def _build_array(values: Sequence[Any], kind: PropertyType) -> pa.Array:
    if kind != "vector":
        return pa.array(values, _ARROW_TYPES[kind])
    components = np.frombuffer(b"".join(values), EMBEDDING_DTYPE).astype(np.float32)
    return pa.FixedSizeListArray.from_arrays(components, len(components) // len(values) if values else 1)
