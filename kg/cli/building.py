"""`kg demo`, `kg inspect`, `kg build`, `kg remove` and `kg extract`."""

import dataclasses
import shlex
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kg.cli import questions, similar
from kg.cli.options import FileOptions, GraphOptions, OutputFormat, QuestionOptions

EXTRACTION_COLUMNS = ("id", "lang", "text", "entities", "steps", "links", "passages")

Files = Annotated[list[Path], Argument(metavar="FILE", help="Tables, JSON, documents or directories of them.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Extract on this Dask cluster.")]


def _print_section(heading: str, lines: Iterable[str], output_format: OutputFormat) -> None:
    from kg.cli.output import print_line, print_notes

    if output_format != "table":
        print_notes([heading, *lines], output_format)
        return
    print_line((heading, "bold"))
    for line in lines:
        print_line(line, indent=2)


def inspect_files(files: Files, file_options: FileOptions, options: GraphOptions) -> None:
    """Say how files would be read, and change nothing."""
    from kg.building import read_sources
    from kg.cli.output import write_rows
    from kg.summaries import describe_read
    from kg.values import index_category_values

    results = [result for result, _ in read_sources(options.open_workspace(), files, file_options.to_read_options())]
    for result in results:
        fields = {field for field, _ in index_category_values(report.fields for report in result.reports).values()}
        lines = [*describe_read(result.summary), f"Category fields: {', '.join(sorted(fields)) or 'none'}."]
        _print_section(result.summary.source, lines, options.format)
    if options.format != "table":
        write_rows([result.summary for result in results], results[0].summary.__struct_fields__, options.format)


def build_graph(
    files: Files,
    file_options: FileOptions,
    options: GraphOptions,
    embedding_model: Annotated[
        str | None, Option(metavar="NAME", help="A sentence-transformers hub name or directory, or built-in.")
    ] = None,
    scheduler: Scheduler = None,
) -> None:
    """Add or update reports; only new or changed ones are extracted."""
    from kg.building import add_reports
    from kg.cli.output import write_rows
    from kg.summaries import describe_graph, describe_merge, describe_read

    workspace, read_options = options.open_workspace(), file_options.to_read_options()
    summary = add_reports(workspace, files, read_options, embedding_model=embedding_model, scheduler=scheduler)
    for source in summary.sources:
        _print_section(source.read.source, [*describe_read(source.read), *describe_merge(source)], options.format)
    _print_section(str(options.graph), describe_graph(summary), options.format)
    if options.format != "table":
        write_rows([summary], summary.__struct_fields__, options.format)


def remove_reports(report_ids: Annotated[list[str], Argument(metavar="ID")], options: GraphOptions) -> None:
    """Erase reports from every file in the graph directory."""
    from kg import building
    from kg.answers.answer import format_count
    from kg.cli.output import print_notes, write_rows

    removed_count = building.remove_reports(options.open_workspace(), report_ids)
    print_notes([f"Erased {format_count(removed_count)}. If you use Neo4j, run `kg sync`."], options.format)
    if options.format != "table":
        write_rows([{"removed_count": removed_count}], ["removed_count"], options.format)


def extract_file(file: Path, file_options: FileOptions, options: GraphOptions) -> None:
    """Print the entities, steps and links of each report, without building a graph."""
    from extractors.formatting import format_extraction
    from kg.answers.reports import describe_document
    from kg.building import read_sources
    from kg.cli.output import print_line, write_rows
    from kg.cli.report_tables import print_report_detail
    from kg.extraction import extract_texts
    from kg.store import Document
    from kg.summaries import describe_read

    workspace = options.open_workspace()
    ((result, _),) = read_sources(workspace, [file], file_options.to_read_options())
    _print_section(result.summary.source, describe_read(result.summary), options.format)
    extractions = extract_texts((report.text for report in result.reports), workspace.load_models())
    pairs = ((report, extraction) for report, (_, extraction) in zip(result.reports, extractions, strict=True))
    if options.format != "table":
        rows = ({"id": report.source_id, "text": report.text, **format_extraction(item)} for report, item in pairs)
        write_rows(rows, EXTRACTION_COLUMNS, options.format)
        return
    vocabulary = workspace.load_vocabulary()
    for report, extraction in pairs:
        print_line()
        print_report_detail(describe_document(Document(0, report.source_id, report, extraction), vocabulary))


def run_demo(
    graph: Annotated[Path | None, Option(metavar="DIRECTORY", help="Keep the example graph here.")] = None,
    format: Annotated[OutputFormat, Option(help="json is one object a line.")] = "table",
) -> None:
    """Build the fictitious example reports, and answer the three questions."""
    from kg.building import add_example_reports
    from kg.cli.output import print_notes

    # Without --graph the example is temporary, so fictitious reports never end up among a user's own.
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as temporary_directory:
        options = QuestionOptions(graph=graph or Path(temporary_directory), format=format, limit=5)
        summary = add_example_reports(options.open_workspace())
        print_notes([f"Built {summary.report_count} fictitious, model-written reports.\n", "kg next slip_trip"], format)
        questions.print_next_steps(["slip_trip"], options)
        print_notes(["\nkg causes fall_to_lower_level"], format)
        questions.print_causes(["fall_to_lower_level"], options)
        print_notes(['\nkg similar "ammonia leaked from a corroded pipe"'], format)
        similar.print_similar_reports(dataclasses.replace(options, limit=3), "ammonia leaked from a corroded pipe")
    command = "kg demo --graph example && kg serve --graph example"
    if graph:
        command = shlex.join(["kg", "serve", "--graph", str(graph)])
    print_notes([f"\nTo explore the example in a browser: {command}"], format)
