"""The three diagrams: an overview by phase, a bow tie around one concept, and one report."""

from collections import defaultdict
from itertools import pairwise
from typing import Unpack

from msgspec.structs import replace

from kg.answers.answer import check_limit, format_count
from kg.answers.causes import answer_causes, find_effects
from kg.answers.concepts import resolve_step_concept
from kg.answers.diagram_overview import EDGE_LABELS, build_overview
from kg.answers.diagram_types import Diagram, Edge, Node, build_quote
from kg.answers.filters import Filters, select_reports
from kg.snapshot import Snapshot, quote_span
from ontology.errors import SafetyKgError
from queries.causes import CONDITION
from queries.counts import ConceptRow

DEFAULT_BOW_TIE_COLUMN_LENGTH = 10
MAX_COLUMN_LENGTH = 30
CAUSE_LANE, CENTER_LANE, EFFECT_LANE = "Stated causes", "", "Stated effects"
_REPEAT_PREFIXES = {CAUSE_LANE: "an earlier ", CENTER_LANE: "", EFFECT_LANE: "a later "}


def build_diagram(
    snapshot: Snapshot,
    *,
    center: str | None = None,
    report: str | None = None,
    text: bool = True,
    limit: int | None = None,
    **filters: Unpack[Filters],
) -> Diagram:
    """Describe the reports that pass `filters` as a diagram.

    Args:
        snapshot: The graph.
        center: Draw a bow tie around this concept.
        report: Draw the steps of the report with this id.
        text: Whether to keep quotes, and the ids of the reports that they come from.
        limit: The maximum number of concepts in a column.
        **filters: The reports to count.
    """
    check_limit(limit)
    if limit and limit > MAX_COLUMN_LENGTH:
        raise SafetyKgError(f"A column of a diagram holds at most {MAX_COLUMN_LENGTH} concepts, not {limit}.")
    if report is not None:
        if center or limit or any(filters.values()):
            raise SafetyKgError("--report draws one whole report. Leave out --center, --limit and the filters.")
        diagram = _build_report_diagram(snapshot, report)
    elif center is not None:
        diagram = _build_bow_tie(snapshot, center, limit or DEFAULT_BOW_TIE_COLUMN_LENGTH, filters)
    else:
        diagram = build_overview(snapshot, limit, filters)
    if text:
        return diagram
    nodes = [replace(node, quotes=[]) for node in diagram.nodes]
    edges = [replace(edge, quotes=[]) for edge in diagram.edges]
    return replace(diagram, nodes=nodes, edges=edges, notes=[*diagram.notes, "Quotes were left out."])


def _build_row_node(row: ConceptRow, lane: str, center_id: str, selector: dict[str, str]) -> Node:
    return Node(
        id=f"{lane}:{row.concept}",
        label=row.label if row.concept != center_id else _REPEAT_PREFIXES[lane] + row.label,
        group=row.phase or "",
        lane=lane,
        concept=row.concept,
        report_count=row.report_count,
        total_count=row.total_count,
        selector=selector,
        quotes=[build_quote([item]) for item in row.evidence],
    )


def _build_bow_tie(snapshot: Snapshot, name: str, limit: int, filters: Filters) -> Diagram:
    center_id = resolve_step_concept(snapshot.ontology, name).id
    scope, _ = select_reports(snapshot, filters)
    counts = scope.count_support(scope.fetch_steps([center_id]), scope.report_count)
    center_row = ConceptRow(**scope.describe_concept(center_id), **counts)
    center = _build_row_node(center_row, CENTER_LANE, center_id, {"effect": center_id})

    answer = answer_causes(snapshot, [center_id], **filters)
    conditions = [row for row in answer.rows if row.phase == CONDITION]
    others = [row for row in answer.rows if row.phase not in (CONDITION, None)]
    # Conditions are what can be prevented, so other causes displace them from at most 2/5 of the column.
    shown_conditions = conditions[: max(limit - len(others), limit - limit * 2 // 5)]
    causes = [
        _build_row_node(row, CAUSE_LANE, center_id, {"cause": row.concept, "effect": center_id})
        for row in (shown_conditions + others)[:limit]
    ]
    effect_rows = find_effects(snapshot, [center_id], **filters).rows
    effects = [
        _build_row_node(row, EFFECT_LANE, center_id, {"cause": center_id, "effect": row.concept})
        for row in effect_rows[:limit]
    ]
    edges = [
        Edge(
            source=node.id if node.lane == CAUSE_LANE else center.id,
            target=center.id if node.lane == CAUSE_LANE else node.id,
            kind="cause",
            label="led to",
            report_count=node.report_count,
            selector=node.selector,
            quotes=node.quotes,
        )
        for node in (*causes, *effects)
    ]
    notes = [
        *answer.notes,
        "A line stands for one to three stated causal links, from left to right. Left out: "
        f"{format_count(len(conditions) + len(others) - len(causes), 'rarer cause')} and "
        f"{format_count(len(effect_rows) - len(effects), 'rarer effect')}.",
    ]
    nodes = [*causes, center, *effects] if center_row.report_count else []
    lanes = [CAUSE_LANE, CENTER_LANE, EFFECT_LANE]
    return Diagram("bow_tie", f"Causes and effects of {center.label}", lanes, nodes, edges, notes)


def _build_report_diagram(snapshot: Snapshot, report_id: str) -> Diagram:
    document, ontology = snapshot.find_document(report_id), snapshot.ontology
    steps, links = document.extraction.steps, document.extraction.links
    phases = [ontology.get_phase(step.concept) for step in steps]
    evidence = [quote_span(document, *step.spans[0]) for step in steps]
    depths: dict[int, int] = defaultdict(int)
    for link in sorted(links, key=lambda link: link.effect):
        if phases[link.cause] == phases[link.effect]:
            depths[link.effect] = max(depths[link.effect], depths[link.cause] + 1)
    nodes = [
        Node(
            id=str(index + 1),
            label=ontology.concepts[step.concept].label,
            group=phases[index],
            lane=phases[index],
            depth=depths[index],
            concept=step.concept,
            badge=str(index + 1),
            quotes=[build_quote([evidence[index]])],
        )
        for index, step in enumerate(steps)
    ]
    pairs_by_kind = {"cause": [(link.cause, link.effect) for link in links], "sequence": pairwise(range(len(steps)))}
    edges = [
        Edge(
            source=nodes[source].id,
            target=nodes[target].id,
            kind=kind,
            label=label,
            quotes=[build_quote([evidence[source], evidence[target]])],
        )
        for kind, label in EDGE_LABELS.items()
        for source, target in pairs_by_kind[kind]
    ]
    notes = [f"{format_count(len(steps), 'step')}, numbered in time order. The things they mention are left out."]
    lanes = [phase for phase in ontology.phases if phase in phases]
    return Diagram("report", f"Report {document.id}", lanes, nodes, edges, notes)
