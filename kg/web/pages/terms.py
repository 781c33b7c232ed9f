"""The commonest terms, their review, the term map, and the draft editor."""

from markupsafe import Markup

from kg.answers.terms import count_terms
from kg.terminology.decisions import list_decisions
from kg.terminology.drafts import check_draft
from kg.terminology.map_drawing import draw_term_map
from kg.terminology.review import review_terms
from kg.terminology.term_map import map_terms
from kg.web.context import Context, PageResult

ROW_COUNT = 25


def show_terms(context: Context) -> PageResult:
    limit, term_type = context.get_row_limit(ROW_COUNT), context.get_text("type") or None
    with context.workbench.workspace.read() as snapshot:
        context.values["types"] = snapshot.ontology.entity_types
        return {"answer": count_terms(snapshot, type=term_type, limit=limit, **context.filters), "limit": limit}


def show_review(context: Context) -> PageResult:
    limit, term_type = context.get_row_limit(ROW_COUNT), context.get_text("type") or None
    with context.workbench.workspace.read() as snapshot:
        context.values["types"] = snapshot.ontology.entity_types
        return {"answer": review_terms(snapshot, type=term_type, limit=limit, **context.filters), "limit": limit}


def show_map(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        context.values["types"] = snapshot.ontology.entity_types
        answer = map_terms(
            snapshot, type=context.get_text("type") or None, language=context.get_text("language") or None
        )
    return {"answer": answer, "drawing": Markup(draw_term_map(answer.rows))}


def show_decisions(context: Context) -> PageResult:
    return {"answer": list_decisions(context.workbench.workspace)}


def show_draft(context: Context) -> PageResult:
    # A form sends line breaks as CRLF, but the offsets must be those of the text area, which holds LF.
    if not (text := context.get_text("text").replace("\r\n", "\n")):
        return {}
    return {"answer": check_draft(context.workbench.workspace, text)}
