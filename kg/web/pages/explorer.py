"""The graph explorer."""

from kg.answers.diagram import build_diagram
from kg.answers.diagram_overview import find_neighbours
from kg.view.network import build_network_data
from kg.view.page import render_view
from kg.web.context import Context, PageResult
from kg.web.rendering import send_download, send_json


def show_graph(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        diagram = build_diagram(
            snapshot,
            center=context.get_text("center") or None,
            text=context.get_text("text") != "no",
            **context.filters,
        )
    if context.get_text("format") == "html":
        return send_download(render_view(diagram).html, "diagram.html", "text/html")
    return {"network": build_network_data(diagram)}


def send_neighbours(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        diagram = find_neighbours(snapshot, context.get_text("concept"), **context.filters)
    return send_json(build_network_data(diagram))
