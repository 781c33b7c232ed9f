"""`kg view`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kg.cli.options import QuestionOptions


def write_view(
    output: Annotated[Path, Option(metavar="FILE", help="The .html file to write.")],
    options: QuestionOptions,
    center: Annotated[str | None, Option(metavar="CONCEPT", help="Draw a bow tie around this concept.")] = None,
    report: Annotated[str | None, Option(metavar="ID", help="Draw the steps of this report.")] = None,
    text: Annotated[bool, Option("--text/--no-text", help="Whether the file holds quotes from the reports.")] = True,
) -> None:
    """Write an interactive diagram as one HTML file that opens offline; --limit is the concepts in a column."""
    from kg.answers.diagram import build_diagram
    from kg.cli.output import print_notes
    from kg.view.page import render_view

    with options.open_workspace().read() as snapshot:
        diagram = build_diagram(
            snapshot, center=center, report=report, text=text, limit=options.limit, **options.filters
        )
    render_view(diagram).save(output)
    print_notes([f"Wrote {output}: {diagram.title}.", *diagram.notes], options.format)
