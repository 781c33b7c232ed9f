"""The Cypher console."""

import threading

from kg.answers.diagram_elements import build_element_diagram
from kg.cypher.runner import run_cypher
from kg.defaults import CYPHER_ROW_LIMIT
from kg.view.network import build_network_data
from kg.web.context import Context, PageResult
from ontology.errors import SafetyKgError
from queries.cookbook import list_recipes

TIMEOUT_SECONDS = 15
DISPLAYED_ROW_COUNT = 200
MAX_RUNNING_QUERY_COUNT = 2

# Each query starts a process and blocks a request thread, so the number of concurrent queries is limited.
_query_semaphore = threading.BoundedSemaphore(MAX_RUNNING_QUERY_COUNT)


def show_console(context: Context) -> PageResult:
    recipes = context.values["recipes"] = list_recipes(context.workbench.workspace.engine)
    recipe = next((recipe for recipe in recipes if recipe.name == context.get_text("recipe")), None)
    return {"query": recipe.query, "embed": recipe.embed} if recipe else {}


def run_query(context: Context) -> PageResult:
    context.values["recipes"] = list_recipes(context.workbench.workspace.engine)
    query = context.get_text("query")
    embed = {
        name.removeprefix("embed:"): context.get_text(name) for name in context.parameters if name.startswith("embed:")
    }
    context.values.update(query=query, embed=embed)
    limit = CYPHER_ROW_LIMIT if context.is_csv else DISPLAYED_ROW_COUNT
    used_texts = {name: text for name, text in embed.items() if f"${name}" in query}
    if not _query_semaphore.acquire(blocking=False):
        raise SafetyKgError(f"{MAX_RUNNING_QUERY_COUNT} queries are running. Try again in {TIMEOUT_SECONDS} seconds.")
    try:
        answer = run_cypher(context.workbench.workspace, query, embed=used_texts, limit=limit, timeout=TIMEOUT_SECONDS)
    finally:
        _query_semaphore.release()
    if context.is_csv:
        if answer.notes:
            raise SafetyKgError(f"The result has over {limit:,} rows. Narrow it, or use `kg cypher --limit`.")
        return {"answer": answer}
    diagram = build_element_diagram(answer.rows)
    return {"answer": answer, "network": build_network_data(diagram) if diagram.nodes else None}
