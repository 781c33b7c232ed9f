"""Links a term to the concept that it denotes."""

from collections.abc import Callable, Mapping
from typing import Any

from ontology.concepts import Ontology
from ontology.normalization import normalize_term


class TermLinker:
    """Links terms to concepts by label."""

    def __init__(
        self, ontology: Ontology, overrides: Mapping[str, str | None] = {}, embed: Callable[[str], Any] | None = None
    ) -> None:
        self._ontology = ontology
        self._overrides = overrides

    def link(self, text: str, entity_type: str | None = None) -> str | None:
        """Return the id of the concept that `text` denotes, or None."""
        term = normalize_term(text)
        if term in self._overrides:
            return self._overrides[term]
        concept = self._ontology.find_concept(term)
        return None if concept is None else concept.id
