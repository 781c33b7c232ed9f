"""`kg check`."""

from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kg.cli.options import GraphOptions, read_text_argument

if TYPE_CHECKING:
    from kg.terminology.drafts import DraftAdvice


def _print_advice(rows: list[DraftAdvice]) -> None:
    from kg.cli.output import print_line

    for row in rows:
        if row.text is None:
            print_line((f"{row.suggestion}: ", "yellow"), row.reason)
        else:
            print_line((f"{row.start}-{row.end} ", "dim"), (f"{row.text} → {row.suggestion}: ", "cyan"), row.reason)


def print_draft_advice(
    text: Annotated[str, Argument(help="A draft report, or - to read it from standard input.")],
    options: GraphOptions,
    language: Annotated[str | None, Option(metavar="CODE", help="en, ja, zh or it; by default detected.")] = None,
) -> None:
    """Suggest standard terms for a draft, and say what it leaves out."""
    from kg.cli.output import print_answer
    from kg.terminology.drafts import check_draft

    answer = check_draft(options.open_workspace(), read_text_argument(text), language=language)
    print_answer(answer, options.format, _print_advice)
