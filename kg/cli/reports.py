"""`kg stats`, `kg reports` and `kg show`."""

from typing import Annotated

from typer import Argument, Option

from kg.cli.options import EngineOptions, QuestionOptions
from kg.cli.questions import Eventually, Phase

TABLE_LIMIT = 20


def print_stats(options: EngineOptions) -> None:
    """Count the reports, steps and terms, and list the category fields."""
    from kg.answers.overview import get_stats
    from kg.cli.output import print_record
    from kg.cli.report_tables import print_stats_table

    with options.open_workspace().read() as snapshot:
        stats = get_stats(snapshot)
    print_record(stats, options.format, print_stats_table)


def print_reports(
    options: QuestionOptions,
    sequence: Annotated[str | None, Option(metavar="A,B", help="Consecutive steps; the last may be end.")] = None,
    phase: Phase = None,
    eventually: Eventually = False,
    cause: Annotated[str | None, Option(metavar="A", help="A cause of --effect, or none_stated.")] = None,
    effect: Annotated[list[str] | None, Option(metavar="B", help="An effect; repeats are alternatives.")] = None,
    chain: Annotated[str | None, Option(metavar="A,B,C", help="Steps that each directly caused the next.")] = None,
) -> None:
    """List the reports behind a count."""
    from kg.answers.reports import list_reports
    from kg.cli.output import print_answer
    from kg.cli.report_tables import print_report_rows

    with options.open_workspace().read() as snapshot:
        answer = list_reports(
            snapshot,
            limit=options.limit or (TABLE_LIMIT if options.format == "table" else None),
            sequence=sequence,
            phase=phase,
            eventually=eventually,
            cause=cause,
            effect=",".join(effect or ()),
            chain=chain,
            **options.filters,
        )
    print_answer(answer, options.format, print_report_rows)


def print_report(report_id: Annotated[str, Argument(metavar="ID")], options: EngineOptions) -> None:
    """Show one report, with its steps and entities highlighted."""
    from kg.answers.reports import get_report
    from kg.cli.output import print_record
    from kg.cli.report_tables import print_report_detail

    with options.open_workspace().read() as snapshot:
        report = get_report(snapshot, report_id)
    print_record(report, options.format, print_report_detail)
