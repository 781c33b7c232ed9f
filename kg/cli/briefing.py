"""`kg brief`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from kg.cli.options import QuestionOptions


def print_briefing(
    options: QuestionOptions,
    text: Annotated[str, Argument(help="The task, such as 'cleaning inside the solvent tank'.")],
    output: Annotated[Path | None, Option(metavar="FILE.html", help="Write one printable page.")] = None,
) -> None:
    """Brief a crew from the reports close to a task: worst outcomes, causes, missing safeguards and cases."""
    from kg.answers.briefing import ROW_COUNT, create_briefing
    from kg.cli.output import print_notes, print_record, write_rows
    from kg.cli.similar_tables import BRIEFING_COLUMNS, flatten_briefing, print_briefing_page

    with options.open_workspace().read() as snapshot:
        briefing = create_briefing(snapshot, text, limit=options.limit or ROW_COUNT, **options.filters)
    if output:
        from kg.briefing_page import render_briefing
        from kg.output_files import write_html_file

        write_html_file(output, render_briefing(briefing))
        print_notes(filter(None, [briefing.warning, f"Wrote {output}."]), options.format)
    if options.format == "csv":
        write_rows(flatten_briefing(briefing), BRIEFING_COLUMNS, options.format)
    elif options.format == "json" or not output:
        print_record(briefing, options.format, print_briefing_page)
