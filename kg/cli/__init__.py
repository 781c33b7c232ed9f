"""The `kg` command. Command modules defer their imports to their functions, so that `--help` starts quickly."""

import gc
import io
import sys
from collections.abc import Callable

import typer

from kg.cli import (
    briefing,
    building,
    check,
    correcting,
    cypher,
    export,
    questions,
    reports,
    segment,
    serve,
    similar,
    sync,
    terms,
    training,
    view,
)
from kg.cli.options import expand_option_groups
from ontology.errors import SafetyKgError

# Imports and projections allocate many objects without cycles; the default of 2,000 scans them needlessly often.
GC_THRESHOLD = 100_000
COMMANDS: dict[str, Callable[..., None]] = {
    "demo": building.run_demo,
    "inspect": building.inspect_files,
    "build": building.build_graph,
    "remove": building.remove_reports,
    "stats": reports.print_stats,
    "next": questions.print_next_steps,
    "order": questions.print_order,
    "causes": questions.print_causes,
    "similar": similar.print_similar_reports,
    "brief": briefing.print_briefing,
    "reports": reports.print_reports,
    "show": reports.print_report,
    "concepts": questions.print_concepts,
    "check": check.print_draft_advice,
    "correct": correcting.correct_report,
    "train": training.train_model,
    "evaluate": training.evaluate_model,
    "extract": building.extract_file,
    "segment": segment.segment_file,
    "tune-embedding": similar.tune_embedding,
    "cypher": cypher.print_query_result,
    "sync": sync.sync_neo4j,
    "export": export.write_export,
    "view": view.write_view,
    "serve": serve.serve_workbench,
}

app = typer.Typer(
    help="Ask incident reports what happens next, what causes it, and where it has happened before.",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
for name, function in COMMANDS.items():
    app.command(name)(expand_option_groups(function))
app.add_typer(terms.app, name="terms")


def main() -> None:
    """Run the command line, and turn an error that the user can correct into a message."""
    gc.set_threshold(GC_THRESHOLD)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    try:
        app(prog_name="kg")
    except (SafetyKgError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
