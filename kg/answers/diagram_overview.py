"""The commonest concepts of each phase, and the links between them."""

from collections import Counter
from collections.abc import Collection, Iterable
from itertools import islice
from typing import Unpack

from kg.answers.answer import format_count
from kg.answers.concepts import resolve_step_concept
from kg.answers.diagram_types import Diagram, Edge, EdgeKind, Node, Quote, build_quote
from kg.answers.filters import Filters, select_reports
from kg.snapshot import Snapshot
from queries.diagram import Occurrences, fetch_patterns

DEFAULT_COLUMN_LENGTH = 6
MAX_PAIR_COUNT = 80
NEIGHBOUR_COUNT = 8
NODE_QUOTE_COUNT = 3
EDGE_QUOTE_COUNT = 2
# Events often cause other events, so their phase takes two columns.
WIDE_PHASE = "Event"
EDGE_LABELS: dict[EdgeKind, str] = {"cause": "directly caused", "sequence": "was directly followed by"}
_SELECTOR_NAMES = {"cause": "chain", "sequence": "sequence"}

type Pair = tuple[str, ...]


class _ConceptGraph:
    """The counts of all concepts and links in the reports that `filters` select."""

    def __init__(self, snapshot: Snapshot, filters: Filters) -> None:
        self.snapshot = snapshot
        self.scope, self.notes = select_reports(snapshot, filters)
        patterns = snapshot.revision.get_cached("patterns", lambda: fetch_patterns(snapshot.graph))
        patterns = patterns.select(self.scope.keys)
        self.steps = patterns.steps
        self.links: dict[EdgeKind, Occurrences] = {"cause": patterns.causes, "sequence": patterns.sequences}
        self.node_counts = {concept_id: count for (concept_id,), count in self.steps.count_reports().items()}
        self.edge_counts = {kind: links.count_reports() for kind, links in self.links.items()}
        weights = Counter(self.edge_counts["cause"]) + Counter(self.edge_counts["sequence"])
        self.pairs = [pair for pair, _ in weights.most_common() if pair[0] != pair[1]]

    def _build_quotes(self, occurrences: Occurrences, pattern: Pair, count: int) -> list[Quote]:
        return [build_quote(map(self.snapshot.quote_step, ids)) for ids in occurrences.find_examples(pattern, count)]

    def build_node(self, concept_id: str, depth: int = 0) -> Node:
        ontology = self.snapshot.ontology
        phase = ontology.get_phase(concept_id)
        return Node(
            id=concept_id,
            label=ontology.concepts[concept_id].label,
            group=phase,
            lane=phase,
            depth=depth,
            concept=concept_id,
            report_count=self.node_counts[concept_id],
            total_count=self.scope.report_count,
            selector={"effect": concept_id},
            quotes=self._build_quotes(self.steps, (concept_id,), NODE_QUOTE_COUNT),
        )

    def build_edges(self, pairs: Iterable[Pair]) -> list[Edge]:
        return [
            Edge(
                source=pair[0],
                target=pair[1],
                kind=kind,
                label=EDGE_LABELS[kind],
                report_count=counts[pair],
                selector={_SELECTOR_NAMES[kind]: ",".join(pair)},
                quotes=self._build_quotes(self.links[kind], pair, EDGE_QUOTE_COUNT),
            )
            for pair in pairs
            for kind, counts in self.edge_counts.items()
            if pair in counts
        ]

    def find_later_concepts(self, concept_ids: Collection[str]) -> list[str]:
        """Return the half of `concept_ids` that most often follows the others."""
        balances = dict.fromkeys(concept_ids, 0)
        for (source, target), count in self.edge_counts["sequence"].items():
            if source in balances and target in balances:
                balances[source] -= count
                balances[target] += count
        ranked = sorted(concept_ids, key=lambda concept_id: balances[concept_id] / self.node_counts[concept_id])
        return ranked[(len(ranked) + 1) // 2 :]


def _select_pairs(pairs: list[Pair], concept_ids: Collection[str]) -> list[Pair]:
    """Keep the strongest of the ranked `pairs` between `concept_ids`, and the strongest of each concept."""
    inner = [pair for pair in pairs if pair[0] in concept_ids and pair[1] in concept_ids]
    strongest = {concept_id: pair for pair in reversed(inner) for concept_id in pair}
    return [pair for index, pair in enumerate(inner) if index < MAX_PAIR_COUNT or pair in strongest.values()]


def build_overview(snapshot: Snapshot, limit: int | None, filters: Filters) -> Diagram:
    """`limit` is the maximum number of concepts in a column."""
    graph, ontology, limit = _ConceptGraph(snapshot, filters), snapshot.ontology, limit or DEFAULT_COLUMN_LENGTH
    nodes = []
    for phase in ontology.phases:
        concept_ids = [concept_id for concept_id in graph.node_counts if ontology.get_phase(concept_id) == phase]
        concept_ids = concept_ids[: 2 * limit - 1 if phase == WIDE_PHASE else limit]
        later_ids = graph.find_later_concepts(concept_ids) if phase == WIDE_PHASE else []
        nodes += [graph.build_node(concept_id, int(concept_id in later_ids)) for concept_id in concept_ids]
    edges = graph.build_edges(_select_pairs(graph.pairs, {node.id for node in nodes}))
    edge_count = sum(map(len, graph.edge_counts.values()))
    notes = [
        *graph.notes,
        f"Left out: {len(graph.node_counts) - len(nodes):,} of {format_count(len(graph.node_counts), 'concept')}, "
        f"the rarest of their phases, and {edge_count - len(edges):,} of {format_count(edge_count, 'link')}.",
    ]
    title = f"How incidents unfold in {format_count(graph.scope.report_count)}"
    return Diagram("overview", title, list(ontology.phases), nodes, edges, notes)


def find_neighbours(snapshot: Snapshot, concept: str, **filters: Unpack[Filters]) -> Diagram:
    """Return the strongest links of `concept` and the concepts at their ends, to be added to an overview."""
    graph, center = _ConceptGraph(snapshot, filters), resolve_step_concept(snapshot.ontology, concept)
    pairs = list(islice((pair for pair in graph.pairs if center.id in pair), NEIGHBOUR_COUNT))
    nodes = [graph.build_node(concept_id) for concept_id in dict.fromkeys(end for pair in pairs for end in pair)]
    lanes = list(snapshot.ontology.phases)
    return Diagram("overview", f"Links of {center.label}", lanes, nodes, graph.build_edges(pairs), graph.notes)
