"""What a diagram holds, before it has a layout."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from queries.counts import Evidence

type EdgeKind = Literal["cause", "sequence", "relation"]


class Excerpt(Struct, frozen=True):
    """Part of a report, and the phrases to emphasise in it."""

    text: str
    phrases: list[str]


class Quote(Struct, frozen=True):
    """What one report says about a node or an edge."""

    report_id: str
    excerpts: list[Excerpt]


class Node(Struct, frozen=True, kw_only=True):
    """A concept, or one step of a report.

    Attributes:
        id: Unique in its diagram.
        label: The name to draw.
        group: Selects the colour: a phase, or the label of a node in a query result.
        lane: The heading that it is drawn under.
        depth: Its column within the lane.
        concept: The step concept that it stands for, if any.
        badge: The text inside the node, if not `report_count`.
        report_count: The number of reports that `selector` lists; None where nothing is counted.
        total_count: The denominator of `report_count`.
        selector: Keywords of `list_reports`, to be combined with the filters of the diagram.
        details: Lines of text to show when it is selected.
        quotes: Its evidence.
    """

    id: str
    label: str
    group: str
    lane: str = ""
    depth: int = 0
    concept: str | None = None
    badge: str = ""
    report_count: int | None = None
    total_count: int | None = None
    selector: dict[str, str] = {}
    details: list[str] = []
    quotes: list[Quote] = []


class Edge(Struct, frozen=True, kw_only=True):
    """`label` reads between the labels of `source` and `target`; the other fields are those of `Node`."""

    source: str
    target: str
    kind: EdgeKind
    label: str
    report_count: int | None = None
    selector: dict[str, str] = {}
    quotes: list[Quote] = []


class Diagram(Struct, frozen=True):
    """`lanes` are in order from left to right; `notes` state the filters and what was left out."""

    kind: Literal["overview", "bow_tie", "report", "free"]
    title: str
    lanes: list[str]
    nodes: list[Node]
    edges: list[Edge]
    notes: list[str]


def build_quote(evidence: Iterable[Evidence]) -> Quote:
    """Join the evidence for several steps of one report; a sentence that they share is quoted once."""
    items = sorted(evidence, key=lambda item: item.start)
    excerpts: list[Excerpt] = []
    end = 0
    for item in items:
        if excerpts and item.start < end:
            previous = excerpts.pop()
            excerpts.append(Excerpt(previous.text + item.text[end - item.start :], [*previous.phrases, item.phrase]))
        else:
            excerpts.append(Excerpt(item.text, [item.phrase]))
        end = max(end, item.end)
    return Quote(items[0].report_id, excerpts)
