"""The table format of similar incidents and briefings, and the CSV rows of a briefing."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any

import msgspec

from kg.answers.briefing_rows import Briefing, BriefingRow
from kg.answers.similar_rows import NeighboursRow, Reason, SimilarRow, StepQuote
from kg.cli.count_tables import format_bar, format_share, print_quote
from kg.cli.output import print_line, print_notes, to_single_line

GUIDANCE_TITLE = "General guidance (not from these reports)"
CASES_TITLE = "Cases to read out"
BRIEFING_COLUMNS = ("section", "text", *BriefingRow.__struct_fields__)
REASON_HEADINGS = {"step": "steps", "link": "links", "thing": "things", "hazard_class": "hazards", "word": "words"}


def _join_labels(items: Iterable[Reason | StepQuote]) -> str:
    return ", ".join(dict.fromkeys(item.label for item in items))


def print_similar_rows(rows: Sequence[SimilarRow]) -> None:
    for row in rows:
        date = (f"  {row.date or 'no date'}", "dim")
        print_line(format_bar(row.score), f"{row.score:.2f}  ", (to_single_line(row.id), "bold"), date, indent=2)
        print_quote([row.quote])
        groups = groupby(row.reasons, lambda reason: reason.kind)
        shared = "; ".join(f"{REASON_HEADINGS[kind]}: {_join_labels(reasons)}" for kind, reasons in groups)
        print_line(("Shares ", "bold"), shared or "its overall meaning only", indent=6)
        causes, effects = (_join_labels(steps) or "none stated" for steps in (row.causes, row.effects))
        print_line(("Causes: ", "bold"), causes, ("  Effects: ", "bold"), effects, indent=6)


def print_neighbour_rows(rows: Sequence[NeighboursRow]) -> None:
    for row in rows:
        print_line((row.id, "bold"), "  ", ", ".join(f"{hit.id} ({hit.score:.2f})" for hit in row.similar), indent=2)


def print_briefing_page(briefing: Briefing) -> None:
    print_line((f"Briefing: {to_single_line(briefing.task)}", "bold"))
    if briefing.warning:
        print_line((briefing.warning, "bold yellow"))
    for section in briefing.sections if briefing.report_ids else ():
        print_line("\n", (section.title, "underline"))
        for row in section.rows:
            print_line((row.label, "bold"), "  ", format_share(row), indent=2)
            print_quote(row.evidence)
        print_line((section.note, "dim"), indent=2)
    if briefing.cases:
        print_line("\n", (CASES_TITLE, "underline"))
    for case in briefing.cases:
        print_line((case.id, "bold"), (f"  {case.date or 'no date'}", "dim"), indent=2)
        print_line(to_single_line(case.excerpt), indent=6)
    if briefing.guidance:
        print_line("\n", (GUIDANCE_TITLE, "underline"))
    for item in briefing.guidance:
        print_line((f"{item.label}: ", "bold"), " ".join(item.controls), indent=2)
    print_line()
    print_notes(briefing.notes, "table")


def flatten_briefing(briefing: Briefing) -> Iterator[dict[str, Any]]:
    """Yield a row with `BRIEFING_COLUMNS` for each count, case, control and note."""

    def build_row(section: str, text: str, **fields: Any) -> dict[str, Any]:
        return dict.fromkeys(BRIEFING_COLUMNS) | {"section": section, "text": text} | fields

    if briefing.warning:
        yield build_row("Warning", briefing.warning)
    for section in briefing.sections:
        for row in section.rows:
            yield build_row(section.title, row.evidence[0].text, **msgspec.to_builtins(row))
        yield build_row(section.title, section.note)
    for case in briefing.cases:
        yield build_row(CASES_TITLE, case.text, report_ids=[case.id])
    for item in briefing.guidance:
        for control in item.controls:
            yield build_row(GUIDANCE_TITLE, control, label=item.label, concepts=[item.concept])
    for note in briefing.notes:
        yield build_row("Notes", note)
