"""What one pass of the tagger finds in one text.

Offsets count Unicode code points of the unchanged text, and `end` is exclusive.
The store serialises these records by field position, so their layout is part of the store format.
"""

from msgspec import Struct

type Span = tuple[int, int]

EMBEDDING_DTYPE = "<f2"


class Entity(Struct, frozen=True, array_like=True, gc=False):
    """A mention of a thing; mentions of different types may nest."""

    start: int
    end: int
    type: str
    confidence: float


class Step(Struct, frozen=True, array_like=True, gc=False):
    """One thing that was done, was wrong, happened or resulted, with every span that states it."""

    concept: str
    spans: tuple[Span, ...]
    confidence: float


class Link(Struct, frozen=True, array_like=True, gc=False):
    """A direct causal link; `cause` and `effect` are indexes into `Extraction.steps`."""

    cause: int
    effect: int
    confidence: float


class Passage(Struct, frozen=True, array_like=True, gc=False):
    """A passage that states a cause or an effect."""

    start: int
    end: int
    tag: str
    confidence: float


class Extraction(Struct, frozen=True, array_like=True, gc=False):
    """Steps are in time order; `embedding` is a unit vector of `EMBEDDING_DTYPE` values."""

    language: str
    entities: tuple[Entity, ...]
    steps: tuple[Step, ...]
    links: tuple[Link, ...]
    passages: tuple[Passage, ...]
    embedding: bytes
