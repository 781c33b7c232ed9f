"""The size of the graph, and its report counts by field or period."""

import datetime
from typing import Unpack

from msgspec import Struct

from kg.answers.answer import Answer, build_answer, format_count
from kg.answers.filters import Filters, group_reports, select_reports
from kg.snapshot import Snapshot
from queries.keys import intersect_keys


class Stats(Struct, frozen=True):
    """The size of the whole graph; `fields` has the values of each category column."""

    report_count: int
    step_count: int
    term_count: int
    link_count: int
    undated_count: int
    first_date: datetime.date | None
    last_date: datetime.date | None
    languages: dict[str, int]
    fields: dict[str, list[str]]


class GroupRow(Struct, frozen=True):
    """The reports with one value of a field, or of one period."""

    value: str
    report_count: int


def get_stats(snapshot: Snapshot) -> Stats:
    manifest, dates = snapshot.revision.manifest, snapshot.graph.keys_by_date
    sizes = {record["name"]: record["size"] for record in snapshot.graph.run("sizes")}
    report_count = len(snapshot.graph.keys)
    return Stats(
        report_count=report_count,
        **{name: sizes.get(name, 0) for name in ("step_count", "term_count", "link_count")},
        undated_count=report_count - sum(map(len, dates.values())),
        first_date=min(dates, default=None),
        last_date=max(dates, default=None),
        languages=dict(sorted(manifest.language_counts.items())),
        fields=manifest.categories,
    )


def count_reports(snapshot: Snapshot, by: str, **filters: Unpack[Filters]) -> Answer[GroupRow]:
    """Count the reports for each value of `by`: a field, "year" or "quarter"."""
    scope, notes = select_reports(snapshot, filters)
    field, groups = group_reports(snapshot, by)
    rows = [GroupRow(value, len(intersect_keys(keys, scope.keys))) for value, keys in groups.items()]
    if ungrouped_count := scope.report_count - sum(row.report_count for row in rows):
        notes.append(f"Left out: {format_count(ungrouped_count)} with no {field}.")
    return build_answer(f"Reports by {field}", GroupRow, [row for row in rows if row.report_count], notes)
