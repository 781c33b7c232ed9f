"""Node positions, computed before the page opens so that the diagram is static and deterministic."""

from collections import defaultdict
from itertools import combinations

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from kg.answers.diagram_types import Diagram

COLUMN_WIDTH = 148
ROW_HEIGHT = 100
BOW_TIE_COLUMN_WIDTH = 330
BOW_TIE_ROW_HEIGHT = 58
MAX_PASS_COUNT = 4
# Only the diagram of a long report has more nodes; they stay in time order.
MAX_OPTIMIZED_NODE_COUNT = 80
# An edge closer than this many rows to a third node seems to end there.
MIN_CLEARANCE = 0.35
OVERLAP_PENALTY = 8.0
CAUSE_EDGE_WEIGHT = 3
# An edge within a column is drawn as an arc, which covers the labels beside it if it is long.
ARC_PENALTY = 4.0

type Point = tuple[float, float]


class Lane(Struct, frozen=True):
    """A heading over the range of x from `left` to `right`."""

    title: str
    left: float
    right: float


def compute_layout(diagram: Diagram) -> tuple[list[Point], list[Lane]]:
    """Return the position of each node, and the lanes."""
    if diagram.kind == "free":
        return _compute_free_layout(diagram), []
    is_bow_tie = diagram.kind == "bow_tie"
    width, height = (BOW_TIE_COLUMN_WIDTH, BOW_TIE_ROW_HEIGHT) if is_bow_tie else (COLUMN_WIDTH, ROW_HEIGHT)
    lanes, first_columns, column_count = [], {}, 0
    for title in diagram.lanes:
        first_columns[title] = column_count
        column_count += 1 + max((node.depth for node in diagram.nodes if node.lane == title), default=0)
        lanes.append(Lane(title, (first_columns[title] - 0.5) * width, (column_count - 0.5) * width))
    columns = np.array([first_columns[node.lane] + node.depth for node in diagram.nodes], float)
    indexes_by_column = defaultdict(list)
    for index, column in enumerate(columns):
        indexes_by_column[column].append(index)
    rows = np.zeros(len(columns))
    for indexes in indexes_by_column.values():
        rows[indexes] = np.arange(len(indexes)) - (len(indexes) - 1) / 2
    if diagram.edges and not is_bow_tie and len(columns) <= MAX_OPTIMIZED_NODE_COUNT:
        _reorder_rows(diagram, columns, rows, list(indexes_by_column.values()))
    return list(zip((columns * width).tolist(), (rows * height).tolist(), strict=True)), lanes


def _reorder_rows(
    diagram: Diagram, columns: NDArray[np.float64], rows: NDArray[np.float64], column_indexes: list[list[int]]
) -> None:
    """Swap `rows` within each column while that makes heavy edges shorter, or moves them off other nodes."""
    indexes = {node.id: index for index, node in enumerate(diagram.nodes)}
    sources, targets = np.array([(indexes[edge.source], indexes[edge.target]) for edge in diagram.edges]).T
    weights = np.array([edge.report_count or 1 for edge in diagram.edges]) ** 1.5
    weights *= [CAUSE_EDGE_WEIGHT if edge.kind == "cause" else 1 for edge in diagram.edges]
    spans = (columns[targets] - columns[sources])[:, None]
    weights *= np.where(spans[:, 0] == 0, ARC_PENALTY, 1)
    fractions = (columns - columns[sources, None]) / np.where(spans == 0, np.inf, spans)
    # Each pair is an edge and a node in a column that it crosses.
    edges, nodes = np.nonzero((fractions > 0) & (fractions < 1))
    # The fraction of the way to the target's row at that column; smoothstep approximates the drawn Bézier curve.
    progress = fractions[edges, nodes] ** 2 * (3 - 2 * fractions[edges, nodes])
    starts, ends, overlap_weights = sources[edges], targets[edges], OVERLAP_PENALTY * weights[edges]

    def compute_cost() -> float:
        clearances = np.abs(rows[starts] * (1 - progress) + rows[ends] * progress - rows[nodes])
        return float(weights @ (rows[sources] - rows[targets]) ** 2 + overlap_weights @ (clearances < MIN_CLEARANCE))

    best_cost = compute_cost()
    for _ in range(MAX_PASS_COUNT):
        previous_cost = best_cost
        for first, second in (pair for column in column_indexes for pair in combinations(column, 2)):
            rows[first], rows[second] = rows[second], rows[first]
            if (cost := compute_cost()) < best_cost:
                best_cost = cost
            else:
                rows[first], rows[second] = rows[second], rows[first]
        if best_cost == previous_cost:
            break


def _compute_free_layout(diagram: Diagram) -> list[Point]:
    """Lay out each connected component by itself, and pack the components in rows."""
    import networkx as nx

    graph: nx.Graph[str] = nx.Graph()
    graph.add_nodes_from(node.id for node in diagram.nodes)
    graph.add_edges_from((edge.source, edge.target) for edge in diagram.edges if edge.source != edge.target)
    row_width = 2.0 * COLUMN_WIDTH * len(graph) ** 0.5
    positions: dict[str, Point] = {}
    left = top = bottom = 0.0
    for component in sorted(nx.connected_components(graph), key=len, reverse=True):
        subgraph: nx.Graph[str] = nx.Graph()
        subgraph.add_nodes_from(sorted(component))
        subgraph.add_edges_from(sorted(graph.edges(component)))
        layout = nx.spring_layout(
            subgraph, iterations=200, scale=0.6 * ROW_HEIGHT * (len(component) - 1) ** 0.6, seed=0
        )
        points = np.array(list(layout.values())) * (COLUMN_WIDTH / ROW_HEIGHT, 1)
        points -= points.min(axis=0)
        width, height = points.max(axis=0).tolist()
        if left and left + width > row_width:
            left, top = 0.0, bottom
        positions |= {node_id: (x + left, y + top) for node_id, (x, y) in zip(layout, points.tolist(), strict=True)}
        left, bottom = left + width + COLUMN_WIDTH, max(bottom, top + height + ROW_HEIGHT)
    return [positions[node.id] for node in diagram.nodes]
