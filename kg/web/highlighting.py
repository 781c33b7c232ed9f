"""Report text as HTML, with spans marked by their code point offsets."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from itertools import pairwise

from markupsafe import Markup, escape
from msgspec import Struct

from kg.answers.reports import ReportDetail
from queries.counts import Evidence

_ELEMENT = Markup("<{tag}{attributes}>{content}</{tag}>")


class Highlight(Struct, frozen=True):
    """`first_attributes` go only on the first piece of a highlight that others split."""

    start: int
    end: int
    tag: str
    attributes: Mapping[str, object] = {}
    first_attributes: Mapping[str, object] = {}


def highlight_text(text: str, highlights: Sequence[Highlight]) -> Markup:
    """Return HTML whose text content is exactly `text`. Highlights may overlap; earlier ones enclose later ones."""
    boundaries = {offset for highlight in highlights for offset in (highlight.start, highlight.end)}
    offsets = sorted({0, len(text), *(offset for offset in boundaries if 0 < offset < len(text))})
    enclosing_highlights: list[list[Highlight]] = [[] for _ in offsets]
    for highlight in highlights:
        for index in range(bisect_left(offsets, highlight.start), bisect_left(offsets, highlight.end)):
            enclosing_highlights[index].append(highlight)
    pieces = []
    for index, (start, end) in enumerate(pairwise(offsets)):
        # An HTML parser drops a literal carriage return, which would shift the offsets of a selection.
        content = escape(text[start:end]).replace("\r", Markup("&#13;"))
        for highlight in reversed(enclosing_highlights[index]):
            attributes = {**highlight.attributes, **(highlight.first_attributes if highlight.start == start else {})}
            markup = Markup().join(Markup(' {}="{}"').format(*attribute) for attribute in attributes.items())
            content = _ELEMENT.format(tag=highlight.tag, attributes=markup, content=content)
        pieces.append(content)
    return Markup().join(pieces)


def highlight_evidence(evidence: Evidence) -> Markup:
    start = evidence.text.find(evidence.phrase)
    return highlight_text(evidence.text, [Highlight(start, start + len(evidence.phrase), "mark")] if start >= 0 else [])


def highlight_report(report: ReportDetail) -> Markup:
    """Mark the steps by phase and number, and underline the entities."""
    steps = [
        Highlight(
            *span,
            "mark",
            {"data-group": step.phase, "data-step": step.number, "title": f"{step.phase}: {step.label}"},
            {"data-number": step.number},
        )
        for step in report.steps
        for span in step.spans
    ]
    entities = [
        Highlight(entity.start, entity.end, "span", {"class": "entity", "title": entity.type})
        for entity in report.entities
    ]
    return highlight_text(report.text, [*steps, *entities])
