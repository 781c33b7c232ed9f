"""Sync and question times on a real Neo4j server, beside those of the embedded engine.

Run `python -m tests.neo4j_server` once, then `python -m benchmarks.neo4j GRAPH_DIRECTORY DATA_DIRECTORY`.
The graph directory is copied, not changed.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import pandas as pd

import kg
from benchmarks.corpus import shuffle_reports
from tests.neo4j_server import Neo4jServer

NEW_REPORT_COUNT = 100
WARM_UP_COUNT = 3
REPEAT_COUNT = 9
QUESTIONS: dict[str, Callable[[kg.SafetyGraph], object]] = {
    "next leak": lambda graph: graph.predict_next_steps(["leak"]),
    "next slip_trip fall": lambda graph: graph.predict_next_steps(["slip_trip", "fall"]),
    "causes fire": lambda graph: graph.find_causes(["fire"]),
    "causes leak, filtered": lambda graph: graph.find_causes(["leak"], since="2015", with_=["valve"]),
    "causes fracture --chains": lambda graph: graph.find_causes(["fracture"], chains=True),
    "reports --sequence": lambda graph: graph.list_reports(sequence=["leak", "fire"], limit=20),
    "similar": lambda graph: graph.find_similar_reports("Ammonia leaked from a corroded pipe."),
    "stats": lambda graph: graph.get_stats(),
}


def measure_seconds(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def read_new_reports(data_directory: Path) -> pd.DataFrame:
    texts = [record["text"] for record in shuffle_reports(data_directory)[-NEW_REPORT_COUNT:]]
    return pd.DataFrame({"id": [f"new-{index}" for index in range(len(texts))], "text": texts})


def print_question_times(directory: Path) -> None:
    graphs = [kg.open_graph(directory), kg.open_graph(directory, engine="neo4j")]
    print(f"{'median':<26}{'embedded':>11}{'neo4j':>11}{'ratio':>7}")
    for name, question in QUESTIONS.items():
        rounds = [
            [measure_seconds(partial(question, graph)) for graph in graphs] for _ in range(WARM_UP_COUNT + REPEAT_COUNT)
        ]
        embedded, neo4j = (statistics.median(times) for times in zip(*rounds[WARM_UP_COUNT:], strict=True))
        print(f"{name:<26}{embedded * 1000:>8.0f} ms{neo4j * 1000:>8.0f} ms{neo4j / embedded:>7.1f}")


def run_benchmark(directory: Path, data_directory: Path, server: Neo4jServer) -> None:
    os.environ.pop("NEO4J_DATABASE", None)
    os.environ.update(server.environment)
    graph = kg.open_graph(directory)
    print(f"{graph.get_stats().report_count:,} reports")
    print(f"first sync: {measure_seconds(graph.sync):.1f} s")
    with server.open_driver() as driver:
        index_seconds = measure_seconds(partial(driver.execute_query, "CALL db.awaitIndexes(3600)"))
    print(f"vector index, in the background after it: {index_seconds:.1f} s")
    graph.add_reports(read_new_reports(data_directory), id="id", text="text", source="benchmark")
    print(f"sync of {NEW_REPORT_COUNT} new reports: {measure_seconds(graph.sync):.1f} s")
    print(f"sync with no change: {measure_seconds(graph.sync):.2f} s")
    print_question_times(directory)
    print(f"load average over 5 minutes: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graph_directory", type=Path)
    parser.add_argument("data_directory", type=Path)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = shutil.copytree(arguments.graph_directory, Path(temporary_directory, "graph"))
        # The same memory as in docker/compose.yaml.
        with Neo4jServer(Path(temporary_directory, "neo4j"), heap_size="2g", page_cache_size="1g") as server:
            run_benchmark(directory, arguments.data_directory, server)


if __name__ == "__main__":
    main()
