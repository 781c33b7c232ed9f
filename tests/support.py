import os

import pandas as pd
import pytest

import kg


def skip_unless_ci(reason):
    """Skip a test whose prerequisite is missing; CI provides every prerequisite, so there it fails."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def write_csv(path, **columns):
    path.parent.mkdir(exist_ok=True)
    pd.DataFrame(columns).to_csv(path, index=False)
    return path


def find_files_holding(directory, text):
    paths = [path for path in directory.rglob("*") if path.is_file()]
    return [path for path in paths if text.lower().encode() in path.read_bytes().lower()]


def count_extractions(graph, sources, **options):
    """Build `sources` into `graph`, and return how many texts were extracted."""
    totals = {}
    graph = kg.open_graph(graph.workspace.directory, progress=lambda stage, _, total: totals.update({stage: total}))
    graph.add_reports(sources, **options)
    return totals.get("Extracting", 0)
