"""The table format of reports and graph statistics."""

from collections import defaultdict
from collections.abc import Sequence

from rich.text import Text

from kg.answers.answer import format_count
from kg.answers.overview import Stats
from kg.answers.reports import ReportDetail, ReportRow
from kg.cli.output import print_line, replace_controls, to_single_line

EXCERPT_LENGTH = 330
LISTED_VALUE_COUNT = 12
PHASE_STYLES = {
    "Action": "blue",
    "Condition": "yellow",
    "Event": "red",
    "Consequence": "magenta",
    "Response": "cyan",
    "Measure": "green",
}


def _format_excerpt(text: str) -> str:
    return to_single_line(text[:EXCERPT_LENGTH]) + ("…" if len(text) > EXCERPT_LENGTH else "")


def print_stats_table(stats: Stats) -> None:
    sizes = {
        "report": stats.report_count,
        "step": stats.step_count,
        "causal link": stats.link_count,
        "term": stats.term_count,
    }
    print_line((", ".join(format_count(count, noun) for noun, count in sizes.items()), "bold"))
    if stats.first_date:
        print_line(f"Dates: {stats.first_date} to {stats.last_date}; {stats.undated_count:,} undated")
    print_line("Languages: " + ", ".join(f"{language} {count:,}" for language, count in stats.languages.items()))
    print_line("Fields for --where and --by:" if stats.fields else "No category fields.")
    for field, values in stats.fields.items():
        rest = f", and {len(values) - LISTED_VALUE_COUNT:,} more" if len(values) > LISTED_VALUE_COUNT else ""
        print_line((f"{field}: ", "bold"), ", ".join(values[:LISTED_VALUE_COUNT]), rest, indent=2)


def print_report_rows(rows: Sequence[ReportRow]) -> None:
    for row in rows:
        print_line((row.id, "bold"), (f"  {row.date or 'no date'}", "dim"))
        print_line(_format_excerpt(row.text), indent=2)


def print_report_detail(report: ReportDetail) -> None:
    print_line((report.id, "bold"), (f"  {report.date or 'no date'}  {report.source}", "dim"))
    print_line(("; ".join(f"{name}: {_format_excerpt(value)}" for name, value in report.fields.items()), "dim"), "\n")
    text = Text(replace_controls(report.text))
    for step in report.steps:
        for start, end in step.spans:
            text.stylize(PHASE_STYLES[step.phase], start, end)
    mentions: dict[str, dict[str, None]] = defaultdict(dict)
    for entity in report.entities:
        text.stylize("underline", entity.start, entity.end)
        mentions[entity.type][to_single_line(entity.text)] = None
    print_line(text, "\n")
    for step in report.steps:
        causes = f"  ← caused by {', '.join(map(str, step.causes))}" if step.causes else ""
        label = (f"{step.phase}: {step.label}", PHASE_STYLES[step.phase])
        print_line(f"{step.number:>2}. ", label, f"  “{to_single_line(step.text)}”", (causes, "bold"))
    print_line()
    for entity_type, texts in sorted(mentions.items()):
        print_line((f"{entity_type}: ", "bold"), ", ".join(texts))
    if report.correction_count:
        stale_count = report.stale_correction_count
        suffix = f", {stale_count} of them stale and not applied" if stale_count else ""
        print_line(f"\nThis report has {format_count(report.correction_count, 'correction')}{suffix}.")
