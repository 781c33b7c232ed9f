"""Each question from Python and as a command, by graph size: `python -m benchmarks.questions DATA OUTPUT [SIZE...]`.

The graphs are kept in OUTPUT, and reused. A graph of more than `MAX_DISTINCT_REPORT_COUNT` reports repeats
`REPEATED_REPORT_COUNT` of them under new ids, so that they are extracted only once.
"""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from statistics import median

import kg
from benchmarks.corpus import Record, shuffle_reports, write_records
from benchmarks.processes import measure_command

DEFAULT_SIZES = (100, 60_000)
MAX_DISTINCT_REPORT_COUNT = 60_000
REPEATED_REPORT_COUNT = 10_000
REPEAT_COUNT = 5
ADDED_REPORT_COUNT = 10
TASK = "cleaning inside a solvent tank"
FILTERS = {"where": "collection=msha", "without": "vehicle"}
FILTER_ARGUMENTS = ("--where", "collection=msha", "--without", "vehicle")
CYPHER = "MATCH (:Step)-[:INSTANCE_OF]->(c:Concept) RETURN c.id AS id, count(*) AS n ORDER BY n DESC LIMIT 5"
STEPS = ("fracture", "roofing", "slip_trip", "fall_to_lower_level", "medical_care", "no_fall_protection")

QUESTIONS: dict[str, tuple[Sequence[str], Callable[[kg.SafetyGraph], object]]] = {
    "next": (("next", "slip_trip", "fall"), lambda graph: graph.predict_next_steps(["slip_trip", "fall"])),
    "next, filtered": (("next", "fall", *FILTER_ARGUMENTS), lambda graph: graph.predict_next_steps("fall", **FILTERS)),
    "next --eventually": (
        ("next", "leak", "--eventually"),
        lambda graph: graph.predict_next_steps("leak", eventually=True),
    ),
    "order": (("order", *STEPS), lambda graph: graph.order_steps(STEPS)),
    "causes": (("causes", "fall"), lambda graph: graph.find_causes("fall")),
    "causes, filtered": (("causes", "fall", *FILTER_ARGUMENTS), lambda graph: graph.find_causes("fall", **FILTERS)),
    "causes --chains": (("causes", "leak", "--chains"), lambda graph: graph.find_causes("leak", chains=True)),
    "causes --by": (("causes", "fall", "--by", "year"), lambda graph: graph.find_causes("fall", by="year")),
    "similar": (("similar", TASK), lambda graph: graph.find_similar_reports(TASK)),
    "similar, filtered": (
        ("similar", TASK, *FILTER_ARGUMENTS),
        lambda graph: graph.find_similar_reports(TASK, **FILTERS),
    ),
    "brief": (("brief", TASK), lambda graph: graph.create_briefing(TASK)),
    "reports": (("reports", "--with", "fall"), lambda graph: graph.list_reports(with_="fall", limit=20)),
    "stats": (("stats",), lambda graph: graph.get_stats()),
    "terms": (("terms",), lambda graph: graph.count_terms()),
    "check": (("check", TASK), lambda graph: graph.check_draft(TASK)),
    "cypher": (("cypher", CYPHER), lambda graph: graph.run_cypher(CYPHER)),
}


def measure_call(function: Callable[[], object]) -> float:
    start_time = time.perf_counter()
    function()
    return time.perf_counter() - start_time


def build_graph(records: Sequence[Record], size: int, output_directory: Path) -> Path:
    directory = output_directory / f"graph-{size}"
    if directory.exists():
        return directory
    distinct_count = size if size <= MAX_DISTINCT_REPORT_COUNT else REPEATED_REPORT_COUNT
    if distinct_count < size:
        shutil.copytree(build_graph(records, distinct_count, output_directory), directory)
    repeated = enumerate(islice(cycle(records[:distinct_count]), size))
    path = write_records(
        output_directory / "reports.jsonl",
        (record if index < distinct_count else record | {"id": f"copy-{index}"} for index, record in repeated),
    )
    print(f"build of {size:,} reports: {measure_command('build', path, '--graph', directory)}", flush=True)
    return directory


def main(data_directory: Path, output_directory: Path, sizes: Sequence[int]) -> None:
    output_directory.mkdir(parents=True, exist_ok=True)
    records = shuffle_reports(data_directory)
    directories = {size: build_graph(records, size, output_directory) for size in sizes}
    print(f"kg --help: {median(measure_command('--help').seconds for _ in range(REPEAT_COUNT)):.2f} s")
    for size, directory in directories.items():
        with tempfile.TemporaryDirectory() as name:
            path = write_records(Path(name, "new.jsonl"), records[-ADDED_REPORT_COUNT:])
            usage = measure_command("build", path, "--graph", shutil.copytree(directory, Path(name, "graph")))
        print(f"adding {ADDED_REPORT_COUNT} reports to {size:,}: {usage}", flush=True)
    graphs = {size: kg.open_graph(directory) for size, directory in directories.items()}
    for name, (arguments, ask) in QUESTIONS.items():
        cells, medians = [], []
        for size, graph in graphs.items():
            first_seconds, *seconds = (measure_call(partial(ask, graph)) for _ in range(REPEAT_COUNT + 1))
            command_seconds = median(
                measure_command(*arguments, "--graph", directories[size]).seconds for _ in range(3)
            )
            medians.append(median(seconds))
            python_time = f"{1000 * medians[-1]:.0f} ms (first {1000 * first_seconds:.0f})"
            cells.append(f"{size:,}: {python_time}, command {command_seconds:.2f} s")
        print(f"{name}: {'; '.join(cells)}; last over first {medians[-1] / medians[0]:.1f}", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), [int(size) for size in sys.argv[3:]] or DEFAULT_SIZES)
