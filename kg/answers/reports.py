"""The reports behind a count, and one report in full."""

import datetime
from collections.abc import Iterator, Sequence
from typing import TypedDict, Unpack, cast

from msgspec import Struct

from extractors.extraction import Span
from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.concepts import (
    format_concept,
    format_concepts,
    resolve_phase,
    resolve_step_concept,
    resolve_step_concepts,
)
from kg.answers.filters import Filters, select_reports
from kg.snapshot import Snapshot, find_column
from kg.store import Document, StoredCorrection
from kg.vocabulary import Vocabulary
from ontology.errors import SafetyKgError
from queries.causes import NONE_STATED, find_cause_reports, find_chain_reports
from queries.counts import Scope
from queries.keys import Keys, intersect_keys
from queries.next_steps import Continuation, fetch_history_ends, find_outcome_reports
from queries.sequences import END


class RowSelector(TypedDict, total=False):
    """A row of another answer.

    Attributes:
        sequence: Consecutive steps; the last may be "end". With `phase` or `eventually`, the last is counted as
            `predict_next_steps` counts it.
        phase: See `sequence`.
        eventually: See `sequence`.
        cause: A concept that leads to `effect`, or "none_stated".
        effect: Concepts, of which a report holds any.
        chain: Concepts that each directly caused the next.
    """

    sequence: Sequence[str] | None
    phase: str | None
    eventually: bool
    cause: str | None
    effect: Sequence[str] | None
    chain: Sequence[str] | None


class ReportSelector(Filters, RowSelector):
    """The keywords of `list_reports`."""


class ReportRow(Struct, frozen=True):
    """A stored report."""

    id: str
    date: datetime.date | None
    text: str
    source: str
    language: str


class StepDetail(Struct, frozen=True):
    """`number` counts from 1 in time order; `causes` has the numbers of the steps that directly caused it."""

    number: int
    concept: str
    label: str
    phase: str
    text: str
    spans: tuple[Span, ...]
    column: str | None
    confidence: float
    causes: list[int]


class EntityDetail(Struct, frozen=True):
    """A mention, and the concept that it is linked to."""

    text: str
    type: str
    start: int
    end: int
    concept: str | None


class ReportDetail(ReportRow, frozen=True):
    """A report with its corrected extraction."""

    fields: dict[str, str]
    steps: list[StepDetail]
    entities: list[EntityDetail]
    correction_count: int
    stale_correction_count: int


def _get_report_columns(document: Document) -> tuple[str, datetime.date | None, str, str, str]:
    report = document.report
    return document.id, report.date, report.text, report.source, document.extraction.language


def _split_names(names: Sequence[str]) -> list[str]:
    return [name.strip() for name in names.split(",")] if isinstance(names, str) else list(names)


def _select_sequence(snapshot: Snapshot, scope: Scope, selector: RowSelector) -> tuple[str, Keys]:
    ontology, names, phase = snapshot.ontology, _split_names(selector["sequence"] or ()), selector.get("phase")
    continuation = Continuation(phase and resolve_phase(ontology, phase), selector.get("eventually", False))
    is_ended = names[-1].casefold() == END
    concept_ids = resolve_step_concepts(ontology, names[:-1] if is_ended else names)
    description = f"the steps {format_concepts(ontology, concept_ids, ' → ')}{' → end' if is_ended else ''}"
    *history, outcome = [*concept_ids, END] if is_ended else concept_ids
    if is_ended or (history and continuation != Continuation()):
        return description, find_outcome_reports(scope, history, outcome, continuation)
    return description, fetch_history_ends(scope, concept_ids).keys


def _evaluate_selector(snapshot: Snapshot, scope: Scope, selector: RowSelector) -> Iterator[tuple[str, Keys]]:
    ontology, cause, effect = snapshot.ontology, selector.get("cause"), selector.get("effect")
    if selector.get("sequence"):
        yield _select_sequence(snapshot, scope, selector)
    elif selector.get("phase") or selector.get("eventually"):
        raise SafetyKgError("--phase and --eventually need --sequence. To list the reports with a phase, use --with.")
    if chain := selector.get("chain"):
        concept_ids = resolve_step_concepts(ontology, _split_names(chain))
        description = f"the causal chain {format_concepts(ontology, concept_ids, ' → ')}"
        yield description, find_chain_reports(scope, concept_ids)
    if cause and not effect:
        raise SafetyKgError(f"--cause {cause} needs --effect. To list the reports that hold it, use --with {cause}.")
    if effect:
        effect_ids = resolve_step_concepts(ontology, _split_names(effect))
        description = format_concepts(ontology, effect_ids, " or ")
        if not cause:
            yield description, scope.fetch_steps(effect_ids).keys
        elif cause.casefold() == NONE_STATED:
            yield f"{description} and no condition stated", find_cause_reports(scope, NONE_STATED, effect_ids)
        else:
            cause_id = resolve_step_concept(ontology, cause).id
            description = f"{format_concept(ontology, cause_id)} leading to {description}"
            yield description, find_cause_reports(scope, cause_id, effect_ids)


def list_reports(
    snapshot: Snapshot, *, limit: int | None = None, offset: int = 0, **selector: Unpack[ReportSelector]
) -> Answer[ReportRow]:
    """List the reports that pass the filters and that the selected row counts, newest first."""
    check_limit(limit)
    filters = {name: value for name, value in selector.items() if name not in RowSelector.__optional_keys__}
    scope, notes = select_reports(snapshot, cast(Filters, filters))
    keys, descriptions = scope.keys, []
    for description, selected_keys in _evaluate_selector(snapshot, scope, selector):
        keys = intersect_keys(selected_keys, keys)
        descriptions.append(f" with {description}")
    total_count = scope.report_count if keys is None else len(keys)
    # The store pages with `islice`, which rejects a limit above `sys.maxsize`.
    limit = limit and min(limit, total_count)
    page = snapshot.store.sort_keys(None if keys is None else set(keys.tolist()), offset, limit)
    rows = [ReportRow(*_get_report_columns(snapshot.get_document(key))) for key in page]
    if len(rows) < total_count:
        notes.append(f"Showing {len(rows):,} of {format_count(total_count)}, newest first.")
    return build_answer(format_count(total_count) + ",".join(descriptions), ReportRow, rows, notes)


def get_report(snapshot: Snapshot, report_id: str) -> ReportDetail:
    document = snapshot.find_document(report_id)
    return describe_document(document, snapshot.revision.vocabulary, snapshot.store.list_corrections(document.key))


def describe_document(
    document: Document, vocabulary: Vocabulary, corrections: Sequence[StoredCorrection] = ()
) -> ReportDetail:
    report, extraction, ontology = document.report, document.extraction, vocabulary.ontology
    causes: list[list[int]] = [[] for _ in extraction.steps]
    for link in extraction.links:
        causes[link.effect].append(link.cause + 1)
    steps = [
        StepDetail(
            index + 1,
            step.concept,
            ontology.concepts[step.concept].label,
            ontology.get_phase(step.concept),
            report.text[slice(*step.spans[0])],
            step.spans,
            find_column(report, step.spans[0][0]),
            step.confidence,
            sorted(causes[index]),
        )
        for index, step in enumerate(extraction.steps)
    ]
    entities = []
    for entity in extraction.entities:
        text = report.text[entity.start : entity.end]
        concept_id = vocabulary.linker.link(text, entity.type, extraction.language)
        entities.append(EntityDetail(text, entity.type, entity.start, entity.end, concept_id))
    stale_count = sum(correction.is_stale for correction in corrections)
    return ReportDetail(*_get_report_columns(document), report.fields, steps, entities, len(corrections), stale_count)
