"""The commonest concepts that reports name, and the words that they use for them."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from itertools import chain, count
from typing import Unpack

import numpy as np
from msgspec import Struct

from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.filters import Filters, select_reports
from kg.readers.cells import replace_unstorable
from kg.snapshot import Snapshot
from kg.terminology.mentions import Indexes, Mask, MentionIndex, ReportSets, get_mention_index, quote_terms, rank_counts
from kg.vocabulary import Vocabulary
from ontology.concepts import check_language
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term
from queries.counts import EVIDENCE_COUNT, Counts, Evidence
from queries.graph import Graph
from queries.sequences import POSITION_BITS
from queries.statistics import compute_wilson_interval

DEFAULT_LIMIT = 20
VARIANT_COUNT = 8
# A concept is broad if less than this share of its reports name it, rather than only a narrower concept.
MIN_NAMED_SHARE = 0.25


class Variant(Struct, frozen=True):
    """A normalised term, and the number of reports that mention it."""

    text: str
    report_count: int


class TermRow(Counts, frozen=True):
    """The reports that `--with concept` selects.

    Attributes:
        concept: The concept's id.
        label: Its English label.
        kind: Its entity type or, for a step concept, its phase. A step concept counts steps, not mentions.
        variants: The commonest terms that denote the concept itself, rather than a narrower one.
        variant_count: The number of all such terms.
    """

    concept: str
    label: str
    kind: str
    variants: list[Variant]
    variant_count: int


class LinkRow(Struct, frozen=True):
    """`concept` and `label` are None if `text` is unlinked."""

    text: str
    concept: str | None
    label: str | None


class _ConceptIndex:
    """The concepts that terms denote. A row is an index in `concept_ids`.

    Attributes:
        variant_terms: The term indexes of each variant, which is one text of one concept.
        variant_offsets: For each row, the index of its first variant.
        variant_reports: For each variant, the reports that mention it.
        own_reports: For each row, the reports that mention the concept itself, rather than a narrower one.
    """

    def __init__(self, graph: Graph, mentions: MentionIndex) -> None:
        self._graph, self._mentions = graph, mentions
        ontology = graph.ontology
        indexes_by_variant: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
        for index, term in enumerate(mentions.terms):
            if term.concept:
                indexes_by_variant[term.concept][term.text].append(index)
        self._term_indexes = {id_: list(chain(*variants.values())) for id_, variants in indexes_by_variant.items()}
        # A root would only repeat the type of its row.
        self.concept_ids = sorted(id_ for id_ in indexes_by_variant if ontology.concepts[id_].broader)
        self.is_step = np.array([ontology.is_step_concept(id_) for id_ in self.concept_ids], bool)
        self.variant_terms = [group for id_ in self.concept_ids for group in indexes_by_variant[id_].values()]
        self.variant_offsets = np.cumsum([0, *(len(indexes_by_variant[id_]) for id_ in self.concept_ids)])
        self.variant_reports = mentions.term_reports.unite_groups(self.variant_terms)
        self.own_reports = mentions.term_reports.unite_groups([self._term_indexes[id_] for id_ in self.concept_ids])
        self.has_narrower = np.array([len(ontology.get_descendants(id_)) > 1 for id_ in self.concept_ids], bool)

    @cached_property
    def types(self) -> list[set[str]]:
        """For each concept, its root; for a step concept, also the type of its commonest term."""
        counts = self._mentions.term_reports.count_reports()
        types = [{self._graph.ontology.get_root(id_)} for id_ in self.concept_ids]
        for row in np.flatnonzero(self.is_step):
            commonest_index = max(self._term_indexes[self.concept_ids[row]], key=counts.__getitem__)
            types[row].add(self._mentions.terms[commonest_index].type)
        return types

    @cached_property
    def mention_reports(self) -> ReportSets:
        """For each entity concept, the reports that mention it or a narrower one; empty for a step concept."""
        groups = []
        for concept_id, is_step in zip(self.concept_ids, self.is_step, strict=True):
            descendants = () if is_step else self._graph.ontology.get_descendants(concept_id)
            groups.append([index for id_ in descendants for index in self._term_indexes.get(id_, ())])
        return self._mentions.term_reports.unite_groups(groups)

    @cached_property
    def step_reports(self) -> ReportSets:
        """For each step concept, the reports with such a step; empty for an entity concept."""
        sequences = self._graph.sequences
        reports = self._mentions.keys.searchsorted(sequences.report_keys)
        by_code = ReportSets.from_pairs(sequences.codes.astype(np.int64), reports, len(sequences.outcomes))
        return by_code.unite_groups([self._list_codes(id_) for id_ in self.concept_ids])

    def count_reports(self, is_selected: Mask, mask: Mask | None) -> Indexes:
        """Return the report count of each selected concept, and 0 for the others."""
        counts = np.zeros(len(self.concept_ids), np.int64)
        if (is_selected & ~self.is_step).any():
            counts += self.mention_reports.count_reports(mask)
        if (is_selected & self.is_step).any():
            counts += self.step_reports.count_reports(mask)
        return counts * is_selected

    def rank_variants(self, row: int, variant_counts: Indexes) -> list[int]:
        """Return the indexes of the variants of `row` that have a non-zero count, commonest first."""
        start, stop = self.variant_offsets[row : row + 2].tolist()
        return [start + index for index in rank_counts(variant_counts[start:stop])]

    def quote_steps(self, snapshot: Snapshot, row: int, mask: Mask | None) -> list[Evidence]:
        """Quote the first step of the concept in each of up to three reports in `mask`."""
        codes, sequences = self._list_codes(self.concept_ids[row]), self._graph.sequences
        report_keys = self._mentions.keys[self.step_reports.get_reports(row, mask)[:EVIDENCE_COUNT]]
        starts = sequences.step_ids.searchsorted(report_keys << POSITION_BITS)
        items = [next(i for i in count(start) if sequences.codes[i] in codes) for start in starts.tolist()]
        return [snapshot.quote_step(step_id) for step_id in sequences.step_ids[items].tolist()]

    def _list_codes(self, concept_id: str) -> list[int]:
        descendants = set(self._graph.ontology.get_descendants(concept_id))
        return [code for code, id_ in enumerate(self._graph.ontology.step_concept_ids) if id_ in descendants]


def resolve_type(name: str, types: Sequence[str]) -> str:
    """Return the one of `types` that `name` is, whatever its letter case and spacing."""
    for candidate in types:
        if normalize_term(name).replace(" ", "").replace("_", "") == candidate.casefold():
            return candidate
    raise SafetyKgError(f"Unknown type {name!r}. Use one of: {', '.join(types)}.")


def count_terms(
    snapshot: Snapshot,
    *,
    type: str | None = None,
    broad: bool = False,
    limit: int | None = DEFAULT_LIMIT,
    **filters: Unpack[Filters],
) -> Answer[TermRow]:
    """Rank the concepts that the reports name, of one entity type or phase or of all, by their report count.

    Without `broad`, a concept such as `upper_limb`, whose reports mostly name a narrower one, is left out.
    """
    check_limit(limit)
    ontology = snapshot.ontology
    root = resolve_type(type, ontology.entity_types + ontology.phases) if type else None
    scope, notes = select_reports(snapshot, filters)
    mentions = get_mention_index(snapshot)
    concepts = snapshot.revision.get_cached(
        f"term-concepts/{id(mentions)}", lambda: _ConceptIndex(snapshot.graph, mentions)
    )
    mask = mentions.create_mask(scope.keys)
    variant_counts = concepts.variant_reports.count_reports(mask)
    own_counts = concepts.own_reports.count_reports(mask)
    is_selected = own_counts > 0
    if root:
        is_selected &= np.array([root in types for types in concepts.types], bool)
    counts = concepts.count_reports(is_selected, mask)
    if not broad:
        counts[concepts.has_narrower & (own_counts < MIN_NAMED_SHARE * counts)] = 0
    rows = []
    for row in rank_counts(counts)[:limit]:
        concept = ontology.concepts[concepts.concept_ids[row]]
        variant_indexes = concepts.rank_variants(row, variant_counts)
        variant_terms = [concepts.variant_terms[index] for index in variant_indexes[:VARIANT_COUNT]]
        variants = [
            Variant(mentions.terms[group[0]].text, int(variant_counts[index]))
            for group, index in zip(variant_terms, variant_indexes, strict=False)
        ]
        if concepts.is_step[row]:
            evidence = concepts.quote_steps(snapshot, row, mask)
        else:
            evidence = quote_terms(snapshot, variant_terms, mask)
        ci_low, ci_high = compute_wilson_interval(int(counts[row]), scope.report_count)
        rows.append(
            TermRow(
                concept=concept.id,
                label=concept.label,
                kind=ontology.get_root(concept.id),
                variants=variants,
                variant_count=len(variant_indexes),
                report_count=int(counts[row]),
                total_count=scope.report_count,
                ci_low=ci_low,
                ci_high=ci_high,
                evidence=evidence,
            )
        )
    notes.append("A count includes narrower concepts; the variants are the terms for the concept itself.")
    if not broad:
        notes.append("Concepts that reports mostly name through narrower ones are left out; --broad lists them.")
    if any(row.kind in ontology.phases for row in rows):
        notes.append("A step concept counts the reports with such a step, not those that merely mention it.")
    return build_answer(f"Commonest concepts{f' of type {root}' if root else ''}", TermRow, rows, notes)


def link_terms(
    vocabulary: Vocabulary, texts: str | Sequence[str], *, type: str | None = None, language: str | None = None
) -> Answer[LinkRow]:
    """Return the concept that each of `texts` denotes; `type` and `language` choose between senses."""
    ontology = vocabulary.ontology
    entity_type = resolve_type(type, ontology.entity_types) if type else None
    check_language(language)
    rows = []
    for text in map(replace_unstorable, [texts] if isinstance(texts, str) else texts):
        concept_id = vocabulary.linker.link(text, entity_type, language)
        rows.append(LinkRow(text, concept_id, concept_id and ontology.concepts[concept_id].label))
    linked_count = sum(row.concept is not None for row in rows)
    return build_answer(f"Linked {linked_count:,} of {format_count(len(rows), 'term')}", LinkRow, rows, [])
