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


def _list_rankings(snapshot: Snapshot, filters: Filters) -> dict[str, Callable[..., Answer[Any]]]:
    return {
        "events": partial(rank_steps, snapshot, "Event", **filters),
        "causes": partial(rank_causes, snapshot, "Event", **filters),
        "consequences": partial(rank_steps, snapshot, "Consequence", **filters),
        "equipment": partial(terms.count_terms, snapshot, type="Equipment", **filters),
    }


def _count_periods(snapshot: Snapshot, filters: Filters) -> tuple[str, Answer[GroupRow]]:
    answer = overview.count_reports(snapshot, "year", **filters)
    # A category column named "year" or "quarter" shadows the period of that name.
    fields = snapshot.revision.manifest.categories
    if "quarter" in fields or ("year" not in fields and len(answer.rows) > MAX_QUARTERLY_YEAR_COUNT):
        return "year", answer
    return "quarter", overview.count_reports(snapshot, "quarter", **filters)


def _fill_periods(period: str, rows: list[GroupRow]) -> list[GroupRow]:
    """Add the periods without reports to the sorted `rows`, so that the time axis is linear."""
    counts = {row.value: row.report_count for row in rows}
    if not (years := [int(value.partition("-")[0]) for value in counts]):
        return rows
    suffixes = [f"-Q{quarter}" for quarter in range(1, 5)] if period == "quarter" else [""]
    values = [f"{year}{suffix}" for year in range(min(years), max(years) + 1) for suffix in suffixes]
    values = [value for value in values if rows[0].value <= value <= rows[-1].value]
    if not len(rows) < len(values) <= MAX_FILLED_PERIOD_COUNT:
        return rows
    return [GroupRow(value, counts.get(value, 0)) for value in values]


def _compute_overview(snapshot: Snapshot, filters: Filters) -> dict[str, Any]:
    period, timeline = _count_periods(snapshot, filters)
    # The values of a category column are arbitrary text, and only those that occur are valid in a filter.
    is_category = period in snapshot.revision.manifest.categories
    return {
        "report_count": select_reports(snapshot, filters)[0].report_count,
        "stats": snapshot.revision.get_cached("stats", lambda: overview.get_stats(snapshot)),
        "period": period,
        "periods": timeline.rows if is_category else _fill_periods(period, timeline.rows),
        "notes": timeline.notes,
        "tables": {name: rank(limit=ROW_COUNT) for name, rank in _list_rankings(snapshot, filters).items()},
    }


def show_overview(context: Context) -> PageResult:
    filters = context.filters
    with context.workbench.workspace.read() as snapshot:
        if not (table := context.get_text("table")):
            return _compute_overview(snapshot, filters)
        if table == "periods":
            return send_csv(_count_periods(snapshot, filters)[1], table)
        rankings = _list_rankings(snapshot, filters)
        if table not in rankings:
            raise SafetyKgError(f"Unknown table {table!r}. Use one of: {', '.join(rankings)}, periods.")
        return send_csv(rankings[table](limit=None), table)
