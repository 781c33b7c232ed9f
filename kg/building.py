"""Adding reports to a graph and removing them."""

from collections.abc import Sequence
from pathlib import Path

from msgspec import Struct

from kg.embedding import select_embedding_model
from kg.ingestion import SourceSummary, delete_reports, merge_source
from kg.readers import ReadOptions, ReadResult
from kg.snapshot import find_report_key
from kg.sources import Source, SourceHistory, SourceRecord, load_source_history, read_source
from kg.store import Store
from kg.workspace import Workspace
from ontology import LANGUAGES
from ontology.errors import SafetyKgError

EXAMPLE_PATH = Path(__file__).with_name("example_reports.csv")


class BuildSummary(Struct, frozen=True):
    """`report_count` and the two counts after it are of the whole graph."""

    sources: list[SourceSummary]
    report_count: int
    untrained_language_count: int
    stale_correction_count: int


def read_sources(
    workspace: Workspace, sources: Sequence[Source], options: ReadOptions
) -> list[tuple[ReadResult, SourceRecord]]:
    """Read `sources` as a build would, without changing anything."""
    history = SourceHistory()
    if workspace.has_store:
        with workspace.open_store() as store:
            history = load_source_history(store)
    return [read_source(source, options, history) for source in sources]


def add_reports(
    workspace: Workspace,
    sources: Sequence[Source],
    options: ReadOptions,
    *,
    embedding_model: str | None = None,
    scheduler: str | None = None,
) -> BuildSummary:
    """Add or update the reports of all `sources`, or of none if any is invalid."""
    if not sources:
        raise SafetyKgError("No source was given. Pass a file, a directory or a DataFrame.")
    if options.source and len(sources) > 1:
        raise SafetyKgError(f"--source {options.source!r} names one file, but {len(sources)} were given.")
    reads = read_sources(workspace, sources, options)

    def merge_sources(store: Store) -> list[SourceSummary]:
        return [merge_source(store, result, record) for result, record in reads]

    texts = (report.text for result, _ in reads for report in result.reports)
    models = None if embedding_model is None else select_embedding_model(workspace, embedding_model)
    summaries = workspace.update(
        merge_sources, texts=texts, models=models, scheduler=scheduler, erase=bool(options.exclude)
    )
    with workspace.open_store() as store:
        stale_count = sum(correction.is_stale for correction in store.list_corrections())
        languages = workspace.get_manifest(store).language_counts
    untrained_count = sum(count for language, count in languages.items() if language not in LANGUAGES)
    return BuildSummary(summaries, sum(languages.values()), untrained_count, stale_count)


def add_example_reports(workspace: Workspace) -> BuildSummary:
    """Build the fictitious example, unless the graph holds other reports, whose counts it would distort."""
    if workspace.has_store:
        with workspace.open_store() as store:
            if load_source_history(store).records.keys() - {EXAMPLE_PATH.name}:
                raise SafetyKgError(f"{workspace.directory} holds your own reports. Give the example another --graph.")
    return add_reports(workspace, [EXAMPLE_PATH], ReadOptions(source=EXAMPLE_PATH.name))


def remove_reports(workspace: Workspace, report_ids: Sequence[str]) -> int:
    """Erase reports from every file of the graph, and return how many; an unknown id changes nothing."""

    def find_keys(store: Store) -> list[int]:
        return [find_report_key(store, report_id) for report_id in report_ids]

    # Checked first, because `update` would create a missing graph or extract texts before it fails.
    with workspace.open_store() as store:
        find_keys(store)
    return workspace.update(lambda store: delete_reports(store, find_keys(store)), erase=True)
