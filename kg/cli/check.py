"""`kg check`."""

import sys
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from kg.cli.options import GraphOptions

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
    from ontology.errors import SafetyKgError

    try:
        draft = sys.stdin.buffer.read().decode("utf-8-sig") if text == "-" else text
    except UnicodeDecodeError as error:
        raise SafetyKgError("Standard input is not UTF-8 text. Save the draft as UTF-8.") from error
    print_answer(check_draft(options.open_workspace(), draft, language=language), options.format, _print_advice)
