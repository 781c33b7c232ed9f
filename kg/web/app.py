"""The routes of the workbench."""

import threading
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import ImmutableMultiDict
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from kg.view.network import STATIC_DIRECTORY, find_library_directory
from kg.web.context import Context, PageResult
from kg.web.pages import building, cypher, edits, explorer, login, overview, questions, reports, similar, terms
from kg.web.rendering import render_page, send_csv
from kg.web.security import AccessPolicy, SecurityMiddleware
from kg.web.workbench import Workbench
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

type Handler = Callable[[Context], PageResult]

ERROR_TEMPLATE = "error.html"


def _run_handler(context: Context, handler: Handler, template: str, needs_graph: bool) -> Response:
    """Run `handler`, and render `template` with its result. A `SafetyKgError` is shown beside the page's form."""
    try:
        if needs_graph and not context.workbench.has_graph():
            return RedirectResponse("/upload", 303)
        result = handler(context)
    except SafetyKgError as error:
        return render_page(context, template, {"error": str(error)}, 400)
    if isinstance(result, Response):
        return result
    if context.is_csv and "answer" in result:
        return send_csv(result["answer"], Path(template).stem)
    return render_page(context, template, result)


def _create_route(rule: str, handler: Handler, template: str = ERROR_TEMPLATE, *, needs_graph: bool = True) -> Route:
    method, path = rule.split()

    async def handle_request(request: Request) -> Response:
        async with request.form(max_files=1) as form:
            parameters = ImmutableMultiDict([*request.query_params.multi_items(), *form.multi_items()])
            context = Context(request.app.state.workbench, path, parameters)
            return await run_in_threadpool(_run_handler, context, handler, template, needs_graph)

    return Route(path, handle_request, methods=[method])


async def _send_health_status(request: Request) -> Response:
    return PlainTextResponse("ok")


def _render_error_page(request: Request, error: Exception) -> Response:
    is_missing = getattr(error, "status_code", None) == 404
    message = "There is no such page." if is_missing else "The page failed. The server's log has the details."
    context = Context(request.app.state.workbench, "/", ImmutableMultiDict())
    # A request under /static/ needs no token, so this page must contain no data from the graph.
    values: dict[str, object] = {"error": message, "manifest": None, "pending": [], "job": None}
    return render_page(context, ERROR_TEMPLATE, values, 404 if is_missing else 500)


def _list_routes() -> list[Route | Mount]:
    return [
        _create_route("GET /", overview.show_overview, "overview.html"),
        _create_route("GET /next", questions.show_next_steps, "next.html"),
        _create_route("GET /causes", questions.show_causes, "causes.html"),
        _create_route("GET /concepts", questions.complete_concept, needs_graph=False),
        _create_route("GET /similar", similar.show_similar_reports, "similar.html"),
        _create_route("GET /brief", similar.show_briefing, "brief.html"),
        _create_route("GET /graph", explorer.show_graph, "graph.html"),
        _create_route("GET /graph/neighbours", explorer.send_neighbours),
        _create_route("GET /reports", reports.show_reports, "reports.html"),
        _create_route("GET /report", reports.show_report, "report.html"),
        _create_route("GET /cypher", cypher.show_console, "cypher.html"),
        _create_route("POST /cypher", cypher.run_query, "cypher.html"),
        _create_route("GET /terms", terms.show_terms, "terms.html"),
        _create_route("GET /terms/review", terms.show_review, "term_review.html"),
        _create_route("GET /terms/map", terms.show_map, "term_map.html"),
        _create_route("GET /terms/decisions", terms.show_decisions, "term_decisions.html"),
        _create_route("GET /draft", terms.show_draft, "draft.html", needs_graph=False),
        _create_route("POST /draft", terms.show_draft, "draft.html", needs_graph=False),
        _create_route("GET /edits", edits.show_edits, "edits.html"),
        _create_route("POST /edits/correct", edits.stage_correction),
        _create_route("POST /edits/decide", edits.stage_decision),
        _create_route("POST /edits/discard", edits.discard_edits),
        _create_route("POST /edits/apply", edits.apply_edits),
        _create_route("GET /upload", lambda _: {}, "upload.html", needs_graph=False),
        _create_route("POST /upload", building.receive_upload, "upload.html", needs_graph=False),
        _create_route("GET /upload/confirm", building.show_columns, "confirm.html", needs_graph=False),
        _create_route("POST /upload/confirm", building.start_build, "confirm.html", needs_graph=False),
        _create_route("POST /upload/cancel", building.cancel_upload, needs_graph=False),
        _create_route("GET /progress", building.show_progress, "progress.html", needs_graph=False),
        _create_route("GET /login", lambda _: {}, "login.html", needs_graph=False),
        _create_route("POST /login", login.sign_in, "login.html", needs_graph=False),
        Route("/health", _send_health_status),
        Mount("/static/library", StaticFiles(directory=find_library_directory())),
        Mount("/static/view", StaticFiles(directory=STATIC_DIRECTORY)),
        Mount("/static", StaticFiles(directory=Path(__file__).with_name("static"))),
    ]


def create_app(workspace: Workspace, policy: AccessPolicy) -> Starlette:
    workbench = Workbench(workspace, policy)

    @asynccontextmanager
    async def manage_lifespan(app: Starlette) -> AsyncIterator[None]:
        threading.Thread(target=workbench.warm_caches, daemon=True).start()
        try:
            yield
        finally:
            workbench.uploads.clear()

    app = Starlette(
        routes=_list_routes(),
        middleware=[Middleware(SecurityMiddleware, policy=policy)],
        exception_handlers={404: _render_error_page, 500: _render_error_page},
        lifespan=manage_lifespan,
    )
    app.state.workbench = workbench
    return app
