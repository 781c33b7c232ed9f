import pandas as pd
import pytest

import kg
from tests.view.browser_fixtures import browser, page  # noqa: F401


@pytest.fixture
def build_graph(tmp_path):
    """Return a function that builds a new graph from texts by id."""

    def build_from_texts(texts, name="graph", **options):
        graph = kg.open_graph(tmp_path / name)
        frame = pd.DataFrame({"id": list(texts), "text": list(texts.values())})
        graph.add_reports(frame, id="id", text="text", source="reports", **options)
        return graph

    return build_from_texts
