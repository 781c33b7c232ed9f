"""The table format of counts: a label, a bar, "3 of 20 reports" and a quote."""

from collections.abc import Sequence
from itertools import groupby

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from kg.answers.answer import format_count
from kg.answers.next_steps import OrderRow
from kg.cli.output import print_line, to_single_line
from kg.percentages import format_interval, format_percentage
from queries.causes import CONDITION, NONE_STATED, ChainRow
from queries.comparison import ComparisonRow
from queries.counts import ConceptRow, Counts, Evidence
from queries.next_steps import NextRow

BAR_WIDTH = 12
CAUSE_SECTION_LIMIT = 8


def format_bar(share: float) -> tuple[str, str]:
    """Return a (text, style) pair for `print_line`."""
    full_count, eighths = divmod(round(share * BAR_WIDTH * 8), 8)
    return ("█" * full_count + " ▏▎▍▌▋▊▉"[eighths].strip()).ljust(BAR_WIDTH + 1), "cyan"


def format_share(row: Counts) -> str:
    counts = f"{row.report_count:,} of {format_count(row.total_count)}"
    if not row.total_count:
        return counts
    percentage = format_percentage(row.report_count / row.total_count)
    return f"{counts}, {percentage} ({format_interval(row.ci_low, row.ci_high)})"


def print_quote(evidence: Sequence[Evidence], indent: int = 6) -> None:
    for item in evidence[:1]:
        quote = Text(f"“{to_single_line(item.text)}”", style="dim")
        quote.highlight_words([to_single_line(item.phrase)], "not dim italic")
        print_line(quote, (f" [{item.report_id}]", "dim"), indent=indent)


def print_counts(rows: Sequence[ConceptRow]) -> None:
    label_width = max(cell_len(row.label) for row in rows) + 2
    for row in rows:
        share = row.report_count / max(row.total_count, 1)
        print_line((set_cell_size(row.label, label_width), "bold"), format_bar(share), format_share(row), indent=2)
        print_quote(row.evidence)


def print_next_rows(rows: Sequence[NextRow]) -> None:
    label_width = max(cell_len(row.label) for row in rows) + 2
    for row in rows:
        label, estimate = set_cell_size(row.label, label_width), f"p = {row.probability:.2f}  "
        print_line((label, "bold"), format_bar(row.probability), estimate, format_share(row), indent=2)
        print_quote(row.evidence)


def print_order_rows(rows: Sequence[OrderRow]) -> None:
    for row in rows:
        print_line((" → ".join(row.labels), "bold"), f"  p = {row.probability:.2f} among all orders", indent=2)


def print_cause_rows(rows: Sequence[ConceptRow], section_limit: int | None = None) -> None:
    """Print Conditions, then other causes, each limited to `section_limit` rows."""
    conditions = [row for row in rows if row.phase == CONDITION]
    others = [row for row in rows if row.phase not in (CONDITION, None)]
    none_stated = [row for row in rows if row.concept == NONE_STATED]
    for heading, section, last_rows in (("Conditions", conditions, none_stated), ("Events and actions", others, [])):
        shown_rows = section[:section_limit]
        if shown_rows or last_rows:
            print_line((heading, "underline"))
            print_counts(shown_rows + last_rows)
        if hidden_count := len(section) - len(shown_rows):
            print_line((f"… and {hidden_count} rarer ones: set --limit to see more.", "dim"), indent=2)


def print_chain_rows(rows: Sequence[ChainRow]) -> None:
    for row in rows:
        print_line((row.label, "bold"), indent=2)
        print_line(format_bar(row.report_count / row.total_count), format_share(row), indent=6)
        print_quote(row.evidence)


def print_comparison_rows(rows: Sequence[ComparisonRow]) -> None:
    value_width = max(cell_len(row.value) for row in rows) + 2
    for label, group in groupby(rows, lambda row: row.label):
        print_line((label, "bold"))
        for row in group:
            share = row.report_count / max(row.compared_count, 1)
            counts = f"{row.report_count:,} of {format_count(row.compared_count)}"
            if row.concept != NONE_STATED:
                counts += f" with such a cause ({row.total_count:,} in all)"
            interval = f", {format_interval(row.compared_ci_low, row.compared_ci_high)}"
            change = (f"  {row.change}", "bold yellow") if row.change else ""
            print_line(set_cell_size(row.value, value_width), format_bar(share), counts, interval, change, indent=2)
