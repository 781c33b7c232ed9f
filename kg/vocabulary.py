"""The ontology together with a user's own decisions on it."""

from functools import cached_property
from typing import TYPE_CHECKING

from kg.store import Store
from ontology import Ontology, load_ontology

if TYPE_CHECKING:
    from ontology.linking import TermLinker


class Vocabulary:
    """`overrides` maps a normalised term to a concept id, or to None if it must stay unlinked."""

    def __init__(self, ontology: Ontology, overrides: dict[str, str | None]) -> None:
        self.ontology = ontology
        self.overrides = overrides

    @cached_property
    def linker(self) -> TermLinker:
        from ontology.linking import TermLinker

        return TermLinker(self.ontology, self.overrides)


def load_vocabulary(store: Store) -> Vocabulary:
    return Vocabulary(load_ontology(), {})
