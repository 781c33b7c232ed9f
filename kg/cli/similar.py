"""`kg similar`."""

from typing import Annotated

from typer import Argument, Option

from kg.cli.options import QuestionOptions


def print_similar_reports(
    options: QuestionOptions,
    text: Annotated[str | None, Argument(help="An incident or a task, in any of the four languages.")] = None,
    report: Annotated[str | None, Option(metavar="ID", help="Search from a stored report.")] = None,
) -> None:
    """Show similar incidents, and why they match."""
    from kg.answers.similar import DEFAULT_LIMIT, find_similar_reports
    from kg.cli.output import print_answer

    with options.open_workspace().read() as snapshot:
        answer = find_similar_reports(
            snapshot, text, report=report, limit=options.limit or DEFAULT_LIMIT, **options.filters
        )
    print_answer(answer, options.format)
