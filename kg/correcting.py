"""Making, listing and undoing corrections."""

from collections.abc import Sequence
from itertools import combinations

from msgspec import Struct
from msgspec.structs import replace

from extractors.extraction import Span, Step
from kg.answers.answer import Answer, build_answer, format_count
from kg.answers.concepts import resolve_step_concept
from kg.corrections import Correction, measure_overlap
from kg.snapshot import Snapshot, find_report_key
from kg.store import Document, Store
from kg.workspace import Workspace
from ontology import load_ontology
from ontology.errors import SafetyKgError

STALE_NOTE = "A stale correction is not applied: its report's text changed. Undo it, and correct the report again."


class RejectStep(Struct, frozen=True, tag=True):
    """Delete a step and its links. Steps are numbered as `get_report` numbers them."""

    report_id: str
    step: int


class RelabelStep(Struct, frozen=True, tag=True):
    """Give a step another concept."""

    report_id: str
    step: int
    concept: str


class AddStep(Struct, frozen=True, tag=True):
    """Add a step for `quote`: words that the report holds once, or their start and end offsets."""

    report_id: str
    quote: str | Span
    concept: str


class AddLink(Struct, frozen=True, tag=True):
    """State that step `cause` directly caused step `effect`."""

    report_id: str
    cause: int
    effect: int


class RejectLink(Struct, frozen=True, tag=True):
    """Delete the link from step `cause` to step `effect`."""

    report_id: str
    cause: int
    effect: int


type Edit = RejectStep | RelabelStep | AddStep | AddLink | RejectLink


class CorrectionRow(Struct, frozen=True):
    """A stored correction; a stale one is not applied, because its report's text has changed."""

    id: int
    report_id: str
    description: str
    is_stale: bool


def _get_step(document: Document, number: int) -> Step:
    steps = document.extraction.steps
    if not 1 <= number <= len(steps):
        raise SafetyKgError(
            f"Report {document.id} has {format_count(len(steps), 'step')}, and no step {number}. "
            f"`kg show {document.id}` numbers them."
        )
    return steps[number - 1]


def _resolve_leaf_concept(name: str) -> str:
    ontology = load_ontology()
    concept_id = resolve_step_concept(ontology, name).id
    if concept_id not in ontology.step_concept_ids:
        choices = [choice for choice in ontology.get_descendants(concept_id) if choice in ontology.step_concept_ids]
        raise SafetyKgError(f"{name!r} covers several concepts. Use one of: {', '.join(choices)}.")
    return concept_id


def _find_new_span(document: Document, quote: str | Span) -> Span:
    text = document.report.text
    if isinstance(quote, str):
        if (match_count := text.count(quote) if quote.strip() else 0) != 1:
            raise SafetyKgError(
                f"Report {document.id} holds {quote!r} {match_count} times. Quote words that occur once."
            )
        quote = (text.index(quote), text.index(quote) + len(quote))
    start, end = quote
    if not 0 <= start < end <= len(text):
        raise SafetyKgError(f"Offsets {start} to {end} are not a span of the {len(text)} characters of {document.id}.")
    for number, step in enumerate(document.extraction.steps, 1):
        if any(measure_overlap(quote, span) for span in step.spans):
            raise SafetyKgError(f"{text[start:end]!r} overlaps step {number}. Relabel that step, or reject it first.")
    return quote


def anchor_edit(document: Document, edit: Edit) -> Correction:
    """Check `edit` against `document`, and replace its step numbers with spans."""
    match edit:
        case RejectStep(_, number):
            return Correction("reject_step", _get_step(document, number))
        case RelabelStep(_, number, concept):
            return Correction("set_step", replace(_get_step(document, number), concept=_resolve_leaf_concept(concept)))
        case AddStep(_, quote, concept):
            return Correction("set_step", Step(_resolve_leaf_concept(concept), (_find_new_span(document, quote),), 1.0))
        case AddLink(_, cause, effect):
            if cause == effect:
                raise SafetyKgError(f"Step {cause} cannot cause itself. Give two different step numbers.")
            return Correction("add_link", _get_step(document, cause), _get_step(document, effect))
        case RejectLink(_, cause, effect):
            if not any((link.cause + 1, link.effect + 1) == (cause, effect) for link in document.extraction.links):
                raise SafetyKgError(f"Report {document.id} has no link from step {cause} to step {effect}.")
            return Correction("reject_link", _get_step(document, cause), _get_step(document, effect))


def _check_added_steps(additions: Sequence[tuple[Document, Span]]) -> None:
    """`anchor_edit` checks one edit at a time, so it cannot detect that two new steps overlap each other."""
    for (document, span), (other_document, other_span) in combinations(additions, 2):
        if document.key == other_document.key and measure_overlap(span, other_span):
            text = document.report.text
            raise SafetyKgError(
                f"The new steps {text[slice(*span)]!r} and {text[slice(*other_span)]!r} of report {document.id} "
                "overlap. Add only one of them."
            )


def correct_reports(workspace: Workspace, edits: Sequence[Edit], undo_ids: Sequence[int] = ()) -> list[int]:
    """Apply all `edits`, whose step numbers are those before any of them, and undo `undo_ids`; return the new ids."""
    with workspace.read() as snapshot:
        model = snapshot.revision.manifest.model

    def store_corrections(store: Store) -> list[int]:
        documents = [store.get_document(find_report_key(store, edit.report_id), model) for edit in edits]
        stored_ids = {stored.id for stored in store.list_corrections()}
        for correction_id in undo_ids:
            if correction_id not in stored_ids:
                raise SafetyKgError(f"No correction has the id {correction_id}. `kg correct --list` lists them.")
            store.delete_correction(correction_id)
        new_ids, additions = [], []
        for document, edit in zip(documents, edits, strict=True):
            correction = anchor_edit(document, edit)
            new_ids.append(store.add_correction(document.key, correction))
            if isinstance(edit, AddStep):
                additions.append((document, correction.step.spans[0]))
        _check_added_steps(additions)
        return new_ids

    return workspace.update(store_corrections)


def describe_correction(correction: Correction, text: str | None) -> str:
    """Describe `correction` in words, quoting `text` if it is still the text that was corrected."""

    def describe_step(step: Step) -> str:
        return step.concept + (f" “{text[slice(*step.spans[0])]}”" if text else "")

    steps = " → ".join(describe_step(step) for step in (correction.step, correction.effect) if step)
    return f"{correction.action.replace('_', ' ')}: {steps}"


def list_corrections(snapshot: Snapshot, report_id: str | None = None) -> Answer[CorrectionRow]:
    rows = []
    for stored in snapshot.store.list_corrections(find_report_key(snapshot.store, report_id) if report_id else None):
        document = snapshot.get_document(stored.key)
        description = describe_correction(stored.correction, None if stored.is_stale else document.report.text)
        rows.append(CorrectionRow(stored.id, document.id, description, stored.is_stale))
    notes = [STALE_NOTE] if any(row.is_stale for row in rows) else []
    return build_answer(format_count(len(rows), "correction"), CorrectionRow, rows, notes)


def find_correction(snapshot: Snapshot, report_id: str, correction_id: int) -> CorrectionRow:
    for row in list_corrections(snapshot, report_id).rows:
        if row.id == correction_id:
            return row
    raise SafetyKgError(f"Report {report_id} has no correction {correction_id}. `kg correct --list` lists them.")
