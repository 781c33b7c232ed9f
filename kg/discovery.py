"""The stored list of long terms that recur in a graph's Chinese and Japanese reports."""

import re
from collections.abc import Iterable

from msgspec import Struct
from msgspec.structs import replace

from extractors.segmentation.characters import HAN, HIRAGANA, KATAKANA
from kg.store import Store
from ontology.normalization import normalize_term

DISCOVERY_SETTING = "discovered_terms"
GROWTH_FACTOR = 1.5

_CJK_PATTERN = re.compile(f"[{HAN}{HIRAGANA}{KATAKANA}]")


class Discovery(Struct, frozen=True):
    """`terms` is by language; `report_count` is the size of the Chinese and Japanese corpus that gave them."""

    report_count: int = 0
    terms: dict[str, list[str]] = {}


def load_discovery(store: Store) -> Discovery:
    return store.get_setting(DISCOVERY_SETTING, Discovery) or Discovery()


def update_discovery(store: Store, model: str, *, force: bool = False) -> None:
    """Recompute the terms if `force` is set, or if the corpus has grown by `GROWTH_FACTOR` since they were found."""
    # Counting by script avoids decoding every extraction for its language.
    report_count = sum(not words.isascii() and bool(_CJK_PATTERN.search(words)) for words in store.iterate_words())
    if not force and report_count < max(GROWTH_FACTOR * load_discovery(store).report_count, 1):
        return
    from extractors.segmentation.terms import TERM_LANGUAGES, discover_terms

    texts, languages = [], []
    for document in store.iterate_documents(model) if report_count else ():
        if document.extraction.language in TERM_LANGUAGES:
            texts.append(document.report.text)
            languages.append(document.extraction.language)
    store.put_setting(DISCOVERY_SETTING, Discovery(report_count, discover_terms(texts, languages)))


def prune_discovery(store: Store, term_texts: Iterable[str]) -> None:
    """Delete the terms that are not among `term_texts`, so that text edited out of all reports leaves the store too."""
    discovery, used_texts = load_discovery(store), set(term_texts)
    terms = {
        language: [term for term in language_terms if normalize_term(term) in used_texts]
        for language, language_terms in discovery.terms.items()
    }
    store.put_setting(DISCOVERY_SETTING, replace(discovery, terms=terms))
