"""The fixed rankings of the overview charts, which repeat the same queries under every filter."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

from kg.answers.answer import Answer, build_answer
from kg.answers.filters import Filters, select_reports
from kg.revision import Revision
from kg.snapshot import Snapshot
from queries.causes import build_cause_rows, fetch_causes
from queries.counts import ConceptRow, Scope, Support


@dataclass(frozen=True)
class _CachingScope(Scope):
    """Caches each unfiltered result in `revision` without eviction, so it suits only a fixed set of queries."""

    revision: Revision

    def fetch_unfiltered_supports(self, query_name: str, **parameters: Any) -> dict[str, Support]:
        fetch = partial(super().fetch_unfiltered_supports, query_name, **parameters)
        return self.revision.get_cached(f"{query_name}/{parameters}", fetch)


def _select_scope(snapshot: Snapshot, filters: Filters) -> tuple[Scope, list[str]]:
    scope, notes = select_reports(snapshot, filters)
    return _CachingScope(scope.graph, scope.keys, scope.report_count, scope.quote_step, snapshot.revision), notes


def rank_steps(snapshot: Snapshot, phase: str, *, limit: int | None, **filters: Unpack[Filters]) -> Answer[ConceptRow]:
    """Count the reports that hold each step concept of `phase`, commonest first."""
    scope, notes = _select_scope(snapshot, filters)
    supports = scope.fetch_supports("concept_steps", concepts=scope.expand_concepts([phase]))
    return build_answer(phase, ConceptRow, scope.build_rows(supports, scope.report_count, limit), notes)


def rank_causes(snapshot: Snapshot, phase: str, *, limit: int | None, **filters: Unpack[Filters]) -> Answer[ConceptRow]:
    """Return the rows of `answer_causes` for `phase`."""
    scope, notes = _select_scope(snapshot, filters)
    return build_answer(phase, ConceptRow, build_cause_rows(scope, fetch_causes(scope, [phase]), limit), notes)
