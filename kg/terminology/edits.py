"""The changes that a user can make to the vocabulary. A concept may be given by id or by any label.

A `language` is a code such as "it"; by default it is that of the reports that use the term, else a guess from its text.
"""

from msgspec import Struct


class AcceptTerm(Struct, frozen=True, tag=True):
    """Link `term` to `concept`, of which it may be only one kind: a skid steer is a loader."""

    term: str
    concept: str
    language: str | None = None


class RejectTerm(Struct, frozen=True, tag=True):
    """Leave `term` unlinked, and out of the review."""

    term: str


class MergeTerm(Struct, frozen=True, tag=True):
    """State that `term` means exactly `into`, so that a draft's check suggests the preferred label for it.

    If `term` is a concept, it becomes part of `into`. If `into` is only a term in reports, it becomes a concept.
    """

    term: str
    into: str
    language: str | None = None


class AddConcept(Struct, frozen=True, tag=True):
    """Add a concept under `broader`: by default, the entity type that `label` has in the reports."""

    label: str
    broader: str | None = None
    synonyms: tuple[str, ...] = ()
    language: str | None = None
    definition: str = ""


class PreferLabel(Struct, frozen=True, tag=True):
    """Make `label` the preferred label of `concept` in one language."""

    label: str
    concept: str
    language: str | None = None


class UndoDecision(Struct, frozen=True, tag=True):
    """Delete a stored decision."""

    id: int


type TermEdit = AcceptTerm | RejectTerm | MergeTerm | AddConcept | PreferLabel | UndoDecision
