"""The reports behind a count, and one report."""

from kg.answers.diagram import build_diagram
from kg.answers.reports import ReportDetail, ReportSelector, get_report, list_reports
from kg.answers.similar import find_similar_reports
from kg.correcting import list_corrections
from kg.view.network import build_network_data
from kg.web.context import Context, PageResult
from kg.web.highlighting import Highlight, highlight_report, highlight_text
from ontology import Ontology

PAGE_SIZE = 25
EXCERPT_LENGTH = 420
SIMILAR_COUNT = 5
_CONCEPT_PARAMETERS = ("sequence", "chain", "cause", "effect", "with")


def _build_selector(context: Context) -> ReportSelector:
    # Each of the lists is one parameter, with commas between its concepts.
    return {
        **context.filters,
        "sequence": context.get_text("sequence") or None,
        "chain": context.get_text("chain") or None,
        "effect": context.get_text("effect") or None,
        "cause": context.get_text("cause") or None,
        "phase": context.get_text("phase") or None,
        "eventually": bool(context.get_text("eventually")),
    }


def _find_selected_concepts(context: Context, ontology: Ontology) -> set[str]:
    names = (name for key in _CONCEPT_PARAMETERS for value in context.get_list(key) for name in value.split(","))
    concepts = filter(None, map(ontology.find_concept, names))
    return {concept_id for concept in concepts for concept_id in ontology.get_descendants(concept.id)}


def _build_excerpt(report: ReportDetail, concept_ids: set[str]) -> str:
    """Return the text around the first step, or else the first mention, of `concept_ids`, with all marked."""
    spans = [(*span, step.phase) for step in report.steps if step.concept in concept_ids for span in step.spans]
    if not spans:
        # An entity has no phase, so it uses the colour of Action.
        spans = [(entity.start, entity.end, "Action") for entity in report.entities if entity.concept in concept_ids]
    center = min(spans)[0] if spans else 0
    start = max(min(center - EXCERPT_LENGTH // 2, len(report.text) - EXCERPT_LENGTH), 0)
    end = start + EXCERPT_LENGTH
    highlights = [Highlight(first - start, last - start, "mark", {"data-group": group}) for first, last, group in spans]
    prefix, suffix = "… " if start else "", " …" if end < len(report.text) else ""
    return prefix + highlight_text(report.text[start:end], highlights) + suffix


def show_reports(context: Context) -> PageResult:
    offset, selector = context.get_integer("offset", 0), _build_selector(context)
    with context.workbench.workspace.read() as snapshot:
        if context.is_csv:
            return {"answer": list_reports(snapshot, **selector)}
        answer = list_reports(snapshot, limit=PAGE_SIZE + 1, offset=offset, **selector)
        concept_ids = _find_selected_concepts(context, snapshot.ontology)
        details = [get_report(snapshot, row.id) for row in answer.rows[:PAGE_SIZE]]
    return {
        "answer": answer,
        # The page states its own range, without the extra row that only shows whether more follow.
        "notes": [note for note in answer.notes if not note.startswith("Showing ")],
        "items": [(detail, _build_excerpt(detail, concept_ids)) for detail in details],
        "offset": offset,
        "previous_offset": max(offset - PAGE_SIZE, 0) if offset else None,
        "next_offset": offset + PAGE_SIZE if len(answer.rows) > PAGE_SIZE else None,
    }


def show_report(context: Context) -> PageResult:
    report_id = context.get_text("id")
    with context.workbench.workspace.read() as snapshot:
        report = get_report(snapshot, report_id)
        diagram = build_diagram(snapshot, report=report_id)
        return {
            "report": report,
            "text": highlight_report(report),
            "revision": snapshot.revision.manifest.revision,
            "network": build_network_data(diagram),
            "similar": find_similar_reports(snapshot, report=report_id, limit=SIMILAR_COUNT),
            "corrections": list_corrections(snapshot, report_id).rows,
        }
