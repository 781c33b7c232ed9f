"""A consistent view of the store and one revision of the graph."""

import re
from dataclasses import dataclass

from kg.models import Models
from kg.report import Report
from kg.revision import Revision
from kg.store import Document, Store
from ontology import Ontology
from ontology.errors import SafetyKgError
from queries.counts import Evidence
from queries.graph import Graph
from queries.sequences import POSITION_BITS

# The maximum number of characters that a quote includes on each side of its step.
QUOTE_CONTEXT_LENGTH = 100
_SENTENCE_BOUNDARY = re.compile(r"(?<=[^\W\d]{2}[.!?;])\s+|(?<=[\d)][.!?;])\s+|(?<=[。！？；])\s*|\s*\n\s*")


@dataclass(frozen=True)
class Snapshot:
    """Valid inside `Workspace.read`, on the thread that entered it."""

    store: Store
    revision: Revision
    graph: Graph
    models: Models

    @property
    def ontology(self) -> Ontology:
        return self.graph.ontology

    def get_document(self, key: int) -> Document:
        return self.store.get_document(key, self.revision.manifest.model)

    def find_document(self, report_id: str) -> Document:
        return self.get_document(find_report_key(self.store, report_id))

    def quote_step(self, step_id: int) -> Evidence:
        key, position = divmod(step_id, 1 << POSITION_BITS)
        document = self.get_document(key)
        return quote_span(document, *document.extraction.steps[position].spans[0])


def find_report_key(store: Store, report_id: str) -> int:
    """Return the key of the report with the plain id, or the qualified id SOURCE:ID, `report_id`."""
    # A numeric id arrives from pandas as an integer, and invalid UTF-8 as lone surrogates, which SQLite rejects.
    report_id = str(report_id).encode(errors="backslashreplace").decode()
    reports = store.find_reports(report_id)
    if len(reports) == 1:
        return next(iter(reports))
    if reports:
        choices = ", ".join(sorted(f"{report.source}:{report_id}" for report in reports.values()))
        raise SafetyKgError(f"Several sources have the report id {report_id!r}. Use one of: {choices}.")
    for colon in re.finditer(":", report_id):
        if (key := store.find_identity(report_id[: colon.start()], report_id[colon.end() :])) is not None:
            return key
    raise SafetyKgError(f"No report has the id {report_id!r}. `kg reports` lists the ids.")


def find_column(report: Report, offset: int) -> str | None:
    return next((section.column for section in reversed(report.sections) if section.start <= offset), None)


def quote_span(document: Document, start: int, end: int) -> Evidence:
    """Quote the sentence around a span, cut at a space where it is long."""
    text = document.report.text
    left, right = max(start - QUOTE_CONTEXT_LENGTH, 0), min(end + QUOTE_CONTEXT_LENGTH, len(text))
    if boundaries := list(_SENTENCE_BOUNDARY.finditer(text, left, start)):
        left = boundaries[-1].end()
    elif left:
        left = max(text.find(" ", left, start) + 1, left)
    if boundary := _SENTENCE_BOUNDARY.search(text, end, right):
        right = boundary.start()
    elif right < len(text) and (space := text.rfind(" ", end, right)) >= 0:
        right = space
    return Evidence(document.id, text[left:right], text[start:end], left, right, find_column(document.report, start))
