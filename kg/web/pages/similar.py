"""Similar incidents, and the task briefing."""

from kg.answers.briefing import create_briefing
from kg.answers.similar import DEFAULT_LIMIT, find_similar_reports
from kg.briefing_page import render_briefing
from kg.web.context import Context, PageResult
from kg.web.rendering import send_download


def show_similar_reports(context: Context) -> PageResult:
    text, report_id = context.get_text("text"), context.get_text("report")
    if not text and not report_id:
        return {}
    limit = context.get_integer("limit", DEFAULT_LIMIT)
    with context.workbench.workspace.read() as snapshot:
        answer = find_similar_reports(snapshot, text or None, report=report_id or None, limit=limit, **context.filters)
    return {"answer": answer, "limit": limit}


def show_briefing(context: Context) -> PageResult:
    if not (text := context.get_text("text")):
        return {}
    with context.workbench.workspace.read() as snapshot:
        briefing = create_briefing(snapshot, text, **context.filters)
    if context.get_text("format") == "html":
        return send_download(render_briefing(briefing), "briefing.html", "text/html")
    return {"briefing": briefing}
