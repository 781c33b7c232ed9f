"""The terms that reports mention, each linked to a concept or left unlinked."""

from collections.abc import Iterable

from msgspec import Struct

from extractors.segmentation.matching import TermMatcher
from kg.discovery import load_discovery
from kg.store import Document, Store
from kg.vocabulary import Vocabulary
from ontology.normalization import MAX_TERM_LENGTH, normalize_term

DISCOVERED_TYPE = "Discovered"


class Term(Struct, frozen=True, gc=False):
    """`text` is normalised, so spellings that differ in case or width are one term."""

    id: str
    text: str
    type: str
    language: str
    concept: str | None


class TermIndex:
    """Collects the distinct terms of the documents that it is shown."""

    def __init__(self, store: Store, vocabulary: Vocabulary) -> None:
        self._linker = vocabulary.linker
        self._matcher = TermMatcher(load_discovery(store).terms)
        self._terms: dict[str, Term] = {}
        self._ids_by_spelling: dict[tuple[str, str, str], str] = {}

    def find_mentions(self, document: Document) -> list[tuple[int, str]]:
        """Return the start offset and term id of each mention, in text order."""
        text, language, known_ids = document.report.text, document.extraction.language, self._ids_by_spelling
        mentions = []
        for entity in document.extraction.entities:
            if entity.end - entity.start <= MAX_TERM_LENGTH:
                spelling = (text[entity.start : entity.end], entity.type, language)
                mentions.append((entity.start, known_ids.get(spelling) or self._add_spelling(spelling)))
        if spans := self._matcher.find_spans(text, language):
            entity_texts = {self._terms[term_id].text for _, term_id in mentions}
            for start, end in spans:
                if normalize_term(text[start:end]) not in entity_texts:
                    spelling = (text[start:end], DISCOVERED_TYPE, language)
                    mentions.append((start, known_ids.get(spelling) or self._add_spelling(spelling)))
        return sorted(mentions)

    def get_terms(self) -> Iterable[Term]:
        return self._terms.values()

    def _add_spelling(self, spelling: tuple[str, str, str]) -> str:
        text, term_type, language = normalize_term(spelling[0]), *spelling[1:]
        term_id = self._ids_by_spelling[spelling] = f"{language}:{term_type}:{text}"
        if term_id not in self._terms:
            concept_id = self._linker.link(text, term_type, language)
            self._terms[term_id] = Term(term_id, text, term_type, language, concept_id)
        return term_id
