"""The home page: reports over time, and the commonest events, causes, harm and equipment."""

from collections.abc import Callable
from functools import partial
from typing import Any

from kg.answers import overview, terms
from kg.answers.answer import Answer
from kg.answers.diagram_rankings import rank_causes, rank_steps
from kg.answers.filters import Filters, select_reports
from kg.answers.overview import GroupRow
from kg.snapshot import Snapshot
from kg.web.context import Context, PageResult
from kg.web.rendering import send_csv
from ontology.errors import SafetyKgError

ROW_COUNT = 7
MAX_QUARTERLY_YEAR_COUNT = 6
MAX_FILLED_PERIOD_COUNT = 60


def _list_questions(snapshot: Snapshot, filters: Filters) -> dict[str, Callable[..., Answer[Any]]]:
    return {
        "events": partial(rank_steps, snapshot, "Event", **filters),
        "causes": partial(rank_causes, snapshot, "Event", **filters),
        "consequences": partial(rank_steps, snapshot, "Consequence", **filters),
        "equipment": partial(terms.count_terms, snapshot, type="Equipment", **filters),
    }


def _count_periods(snapshot: Snapshot, filters: Filters) -> tuple[str, Answer[GroupRow]]:
    answer = overview.count_reports(snapshot, "year", **filters)
    # A category column of the user's may have taken either name.
    fields = snapshot.revision.manifest.categories
    if "quarter" in fields or ("year" not in fields and len(answer.rows) > MAX_QUARTERLY_YEAR_COUNT):
        return "year", answer
    return "quarter", overview.count_reports(snapshot, "quarter", **filters)


def _fill_periods(period: str, rows: list[GroupRow]) -> list[GroupRow]:
    """Add the periods without reports, so that the time axis is even."""
    counts = {row.value: row.report_count for row in rows}
    if not (years := [int(value[:4]) for value in counts if value[:4].isdecimal()]):
        return rows
    suffixes = [f"-Q{quarter}" for quarter in range(1, 5)] if period == "quarter" else [""]
    values = [f"{year}{suffix}" for year in range(min(years), max(years) + 1) for suffix in suffixes]
    values = sorted({*counts, *(value for value in values if min(counts) <= value <= max(counts))})
    return (
        [GroupRow(value, counts.get(value, 0)) for value in values] if len(values) <= MAX_FILLED_PERIOD_COUNT else rows
    )


def _compute_overview(snapshot: Snapshot, filters: Filters) -> dict[str, Any]:
    period, timeline = _count_periods(snapshot, filters)
    return {
        "report_count": select_reports(snapshot, filters)[0].report_count,
        "stats": snapshot.revision.get_cached("stats", lambda: overview.get_stats(snapshot)),
        "period": period,
        "periods": _fill_periods(period, timeline.rows),
        "notes": timeline.notes,
        "tables": {name: ask(limit=ROW_COUNT) for name, ask in _list_questions(snapshot, filters).items()},
    }


def show_overview(context: Context) -> PageResult:
    filters = context.filters
    with context.workbench.workspace.read() as snapshot:
        if table := context.get_text("table"):
            questions = _list_questions(snapshot, filters) | {
                "periods": lambda limit: _count_periods(snapshot, filters)[1]
            }
            if table not in questions:
                raise SafetyKgError(f"Unknown table {table!r}. Use one of: {', '.join(questions)}.")
            return send_csv(questions[table](limit=None), table)
        return _compute_overview(snapshot, filters)
