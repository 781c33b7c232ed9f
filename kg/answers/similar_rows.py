"""The rows of a similarity search."""

import datetime
from typing import Literal

from msgspec import Struct

from kg.answers.answer import Answer
from queries.counts import Evidence

EXCERPT_LENGTH = 450

type ReasonKind = Literal["step", "link", "thing", "hazard_class", "word"]


class Reason(Struct, frozen=True):
    """What a hit shares with the query. `id` is a concept id, CAUSE>EFFECT for a link, or the word itself."""

    kind: ReasonKind
    id: str
    label: str


class StepQuote(Struct, frozen=True):
    """A step of a hit; `text` is an exact substring of the report."""

    concept: str
    label: str
    phase: str
    text: str


class Neighbour(Struct, frozen=True):
    """A similar report. `shared_concepts` has the ids of the shared steps, things and hazard classes."""

    id: str
    score: float
    shared_concepts: list[str]


class SimilarRow(Neighbour, frozen=True):
    """A similar report, explained.

    Attributes:
        date: The report's date.
        text: Its whole text.
        reasons: What it shares with the query, grouped by kind.
        quote: The sentence that matches the query best.
        causes: Its Conditions, and its other steps that start a causal chain, in time order.
        effects: Its other Events and its Consequences, in time order.
    """

    date: datetime.date | None
    text: str
    reasons: list[Reason]
    quote: Evidence
    causes: list[StepQuote]
    effects: list[StepQuote]

    @property
    def excerpt(self) -> str:
        """About `EXCERPT_LENGTH` characters of the text that hold the quote."""
        start = 0 if self.quote.end <= EXCERPT_LENGTH else self.quote.start
        end = max(start + EXCERPT_LENGTH, self.quote.end)
        return "…" * (start > 0) + self.text[start:end] + "…" * (end < len(self.text))


class NeighboursRow(Struct, frozen=True):
    """The reports most similar to the report `id`, best first."""

    id: str
    similar: list[Neighbour]


class EntityRow(Struct, frozen=True):
    """The hits that mention one thing. A term that is linked to no concept has only its `label`."""

    concept: str | None
    label: str
    type: str
    report_count: int
    total_count: int
    report_ids: list[str]


class SimilarAnswer(Answer[SimilarRow], frozen=True):
    """`entities` are the things commonest among `rows`. With nothing close, both are empty and a note says so."""

    entities: list[EntityRow]
