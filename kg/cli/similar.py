"""`kg similar` and `kg tune-embedding`."""

from typing import Annotated

from typer import Argument, Option

from kg.cli.options import GraphOptions, QuestionOptions
from ontology.errors import SafetyKgError


def print_similar_reports(
    options: QuestionOptions,
    text: Annotated[str | None, Argument(help="An incident or a task, in any of the four languages.")] = None,
    report: Annotated[str | None, Option(metavar="ID", help="Search from a stored report.")] = None,
    search_all: Annotated[bool, Option("--all", help="List the neighbours of every report.")] = False,
) -> None:
    """Show similar incidents, and why they match."""
    from kg.answers.similar import DEFAULT_LIMIT, DEFAULT_NEIGHBOUR_COUNT, find_all_neighbours, find_similar_reports
    from kg.cli.output import print_answer
    from kg.cli.similar_tables import print_neighbour_rows, print_similar_rows

    if [text is not None, report is not None, search_all].count(True) != 1:
        raise SafetyKgError("Give exactly one of a text to search for, --report ID and --all.")
    if search_all:
        with options.open_workspace().read() as snapshot:
            neighbours = find_all_neighbours(
                snapshot, limit=options.limit or DEFAULT_NEIGHBOUR_COUNT, **options.filters
            )
        print_answer(neighbours, options.format, print_neighbour_rows)
        return
    with options.open_workspace().read() as snapshot:
        answer = find_similar_reports(
            snapshot, text, report=report, limit=options.limit or DEFAULT_LIMIT, **options.filters
        )
    print_answer(answer, options.format, print_similar_rows)


def tune_embedding(
    options: GraphOptions,
    model: Annotated[
        str | None, Option(metavar="NAME", help="A sentence-transformers model; by default the graph's own.")
    ] = None,
    epochs: Annotated[int, Option(min=1, metavar="N", help="The passes over the reports.")] = 1,
) -> None:
    """Tune an embedding model on the graph's reports by SimCSE, and switch to it."""
    from kg import embedding
    from kg.cli.output import print_notes

    embedding.tune_embedding(options.open_workspace(), model, epochs)
    print_notes(
        [f"{options.graph} now searches with the tuned model. If you use Neo4j, run `kg sync`."], options.format
    )
