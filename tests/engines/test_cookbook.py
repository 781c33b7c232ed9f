from pathlib import Path

import pytest

from kg.cypher.runner import run_cypher
from queries.cookbook import list_recipes

RECIPE_NAMES = [recipe.name for recipe in list_recipes()]


def normalize_value(value):
    """Drop the ids of nodes and edges, which belong to one engine."""
    if isinstance(value, list):
        return [normalize_value(item) for item in value]
    if isinstance(value, dict):
        engine_ids = ("id", "source", "target") if value.get("kind") in ("node", "edge") else ()
        return {name: normalize_value(item) for name, item in value.items() if name not in engine_ids}
    return value


def run_recipe(graph, name):
    (recipe,) = (recipe for recipe in list_recipes(graph.workspace.engine) if recipe.name == name)
    return normalize_value(run_cypher(graph.workspace, recipe.query, embed=recipe.embed).rows)


@pytest.mark.parametrize("name", RECIPE_NAMES)
def test_recipe_gives_equal_rows_on_both_engines(example_graph, neo4j_example_graph, name):
    rows = run_recipe(example_graph, name)
    assert rows
    expected = [row | {"cosine": pytest.approx(row["cosine"], abs=1e-5)} if "cosine" in row else row for row in rows]
    assert run_recipe(neo4j_example_graph, name) == expected


def test_every_recipe_is_documented_and_exists_for_both_engines():
    manual = (Path(__file__).parents[2] / "docs" / "cypher.md").read_text(encoding="utf-8")
    assert [name for name in RECIPE_NAMES if f"`{name}`" not in manual] == []
    assert [recipe.name for recipe in list_recipes("neo4j")] == RECIPE_NAMES
