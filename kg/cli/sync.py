"""`kg sync`."""

from typing import TYPE_CHECKING, Annotated

from typer import Option

from kg.cli.options import GraphOptions

if TYPE_CHECKING:
    from kg.engines.neo4j_sync import SyncSummary


def _print_summary(summary: SyncSummary) -> None:
    from kg.answers.answer import format_count
    from kg.cli.output import print_line

    print_line(
        f"Neo4j holds {format_count(summary.report_count)}: {summary.added_count:,} added, "
        f"{summary.updated_count:,} updated, {summary.removed_count:,} removed."
    )
    if summary.lost_relationship_count:
        relationships = format_count(summary.lost_relationship_count, "relationship")
        print_line(f"Deleted {relationships} of your own, to nodes that are no longer in the graph.")


def sync_neo4j(
    options: GraphOptions,
    replace: Annotated[
        bool, Option("--replace", help="Overwrite another safety-kg graph, or rewrite all of this one.")
    ] = False,
) -> None:
    """Send what changed to Neo4j. Set NEO4J_URI, NEO4J_USERNAME and NEO4J_PASSWORD."""
    from kg.cli.output import print_record
    from kg.engines.neo4j_sync import sync_graph

    print_record(sync_graph(options.open_workspace(), replace=replace), options.format, _print_summary)
