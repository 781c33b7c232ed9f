"""Finds the terms of a draft for which there is a preferred term, or a synonym earlier in the draft."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import zip_longest
from typing import NamedTuple

from ontology.concepts import Ontology
from ontology.decisions import Decision
from ontology.linking_words import ITALIAN_GENITIVES
from ontology.normalization import normalize_term
from ontology.synonym_sets import load_synonym_sets
from ontology.word_forms import stem_english_noun, stem_italian_noun

type Key = tuple[str, ...]

_KATAKANA = "ァ-ヺーｦ-ﾟ"
_HAN_AND_HIRAGANA = "々ぁ-ゟ㐀-鿿"
# A katakana run is one token, so that a loanword is never found inside a longer one.
_TOKEN_PATTERN = re.compile(
    rf"[{_KATAKANA}][{_KATAKANA}\u3099\u309a]*|[{_HAN_AND_HIRAGANA}]"
    rf"|(?:[^\W_{_KATAKANA}{_HAN_AND_HIRAGANA}]|[\u0300-\u036f])+"
)
_JOINER_PATTERN = re.compile(r"[ \u00a0]*|[-‐‑/・'’]")
# A tag number such as FLT-3 or PSV 101 is a name.
_TAG_SUFFIX_PATTERN = re.compile(r"[-_#/ ]?\d")
_MAX_TOKEN_COUNT = 12
# After one of these, Italian "fuoriuscita" is a participle.
_AUXILIARIES = frozenset({"è", "era", "erano", "sono", "stata", "state", "essere", "sia", "fosse", "sarebbe"})
_ITALIAN_PLURAL_ENDINGS = {"a": "ei", "o": "i", "e": "i"}


class Suggestion(NamedTuple):
    """Use `term` for the text from `start` to `end`: the preferred term, or else a synonym used earlier."""

    start: int
    end: int
    term: str
    concept: str | None
    is_preferred: bool


@dataclass(eq=False)
class _Meaning:
    """What the terms of one synonym set share."""

    preferred: str | None = None
    concept: str | None = None


class _Entry(NamedTuple):
    term: str
    meaning: _Meaning


class _Match(NamedTuple):
    start: int
    end: int
    term: str
    meaning: _Meaning


class WordingChecker:
    """Suggests only exact synonyms: those of the built-in synonym sets, and those that the user has declared.

    Args:
        ontology: Gives the preferred labels.
        synonyms: The user's decisions that make a term a synonym of a concept.
        overrides: The terms that the user has decided on; they take precedence over the built-in sets.
    """

    def __init__(
        self, ontology: Ontology, synonyms: Iterable[Decision] = (), overrides: Mapping[str, str | None] = {}
    ) -> None:
        self._ontology = ontology
        self._synonyms = list(synonyms)
        self._overrides = overrides
        self._tables: dict[str, dict[Key, _Entry]] = {}

    def suggest_terms(self, text: str, language: str) -> list[Suggestion]:
        """Return the suggestions for `text`, in text order. A difference in inflection gets none."""
        suggestions = []
        first_terms: dict[_Meaning, str] = {}
        defined_terms = set()
        matches = list(self._find_terms(text, language))
        for (start, end, term, meaning), following in zip_longest(matches, matches[1:]):
            # "hydrogen sulfide (H2S)" defines its abbreviation.
            if following and following.meaning is meaning and text[end : following.start].strip() in ("(", "（"):
                defined_terms |= {term, following.term}
            standard = meaning.preferred or first_terms.setdefault(meaning, term)
            if term not in defined_terms and _create_key(term, language) != _create_key(standard, language):
                suggestions.append(Suggestion(start, end, standard, meaning.concept, meaning.preferred is not None))
        return suggestions

    def _find_terms(self, text: str, language: str) -> Iterator[_Match]:
        """Yield the leftmost longest matches; a longer label hides the terms in it, as "zona lombare" does."""
        if language not in self._tables:
            self._tables[language] = self._build_table(language)
        table, tokens = self._tables[language], list(_TOKEN_PATTERN.finditer(text))
        stems = [_stem_token(token[0], language) for token in tokens]

        def match_longest(first: int) -> tuple[int, _Entry | None]:
            """Return the last token index and the entry of the longest term that starts at token `first`."""
            longest: tuple[int, _Entry | None] = (first, None)
            for last in range(first, min(first + _MAX_TOKEN_COUNT, len(tokens))):
                if last > first and not _JOINER_PATTERN.fullmatch(text, tokens[last - 1].end(), tokens[last].start()):
                    break
                if entry := table.get(tuple(stems[first : last + 1])):
                    longest = (last, entry)
            return longest

        first = 0
        while first < len(tokens):
            last, entry = match_longest(first)
            start, end = tokens[first].start(), tokens[last].end()
            follows_auxiliary = language == "it" and first > 0 and tokens[first - 1][0].lower() in _AUXILIARIES
            # Without spaces, a label that starts inside the match and ends after it shows a wrong word boundary.
            is_crossed = language in ("ja", "zh") and any(match_longest(i + 1)[0] > last for i in range(first, last))
            if entry and not (follows_auxiliary or is_crossed) and _is_use_of(entry.term, text, start, end, language):
                yield _Match(start, end, entry.term, entry.meaning)
            first = last + 1

    def _build_table(self, language: str) -> dict[Key, _Entry]:
        concepts = self._ontology.concepts.values()
        meanings = {
            concept.id: _Meaning(concept.labels[language], concept.id)
            for concept in concepts
            if language in concept.labels
        }
        # A later entry replaces an earlier one with the same key.
        entries = [
            *(_Entry(text, _Meaning()) for concept in concepts for text in concept.synonyms.get(language, ())),
            *(_Entry(meaning.preferred or "", meaning) for meaning in meanings.values()),
            *self._list_set_entries(language, meanings),
        ]
        table = {_create_key(entry.term, language): entry for entry in entries}
        for decision in self._synonyms:
            # Another language's synonym counts too ("FLT" in an Italian draft), unless it is also a word of this one.
            key = _create_key(decision.term, language)
            if decision.concept in meanings and (decision.language == language or key not in table):
                table[key] = _Entry(decision.term, meanings[decision.concept])
        return table

    def _list_set_entries(self, language: str, meanings: Mapping[str, _Meaning]) -> Iterator[_Entry]:
        """Yield the terms of the built-in sets; a set that has a concept's label takes that concept's meaning."""
        concept_ids = defaultdict(list)
        for concept_id, meaning in meanings.items():
            concept_ids[normalize_term(meaning.preferred or "")].append(concept_id)
        for decision in self._synonyms:
            concept_ids[normalize_term(decision.term)].append(decision.concept)
        for terms, has_preferred in load_synonym_sets(language):
            known_ids = (id_ for term in terms for id_ in concept_ids.get(normalize_term(term), ()) if has_preferred)
            meaning = meanings.get(next(known_ids, "")) or _Meaning(terms[0] if has_preferred else None)
            for term in terms:
                # The label of another concept, or a term that the user has decided otherwise, is excluded.
                name = normalize_term(term)
                is_other_label = has_preferred and name in concept_ids and meaning.concept not in concept_ids[name]
                is_overridden = name in self._overrides and self._overrides[name] != (meaning.concept or "")
                if not (is_other_label or is_overridden):
                    yield _Entry(term, meaning)


def _stem_token(token: str, language: str) -> str:
    word = normalize_term(token)
    if language == "it":
        return "di" if word in ITALIAN_GENITIVES else stem_italian_noun(word)
    return stem_english_noun(word) if language == "en" else word


def _create_key(term: str, language: str) -> Key:
    return tuple(_stem_token(token, language) for token in _TOKEN_PATTERN.findall(term))


def _is_use_of(term: str, text: str, start: int, end: int, language: str) -> bool:
    """Return whether a span with the same stems as `term` is that term, or its plural."""
    words = text[start:end]
    if sum(map(str.isupper, term)) > 1 or (term[:1].isupper() and any(map(str.isdigit, term))):
        # An abbreviation or a formula must match in case: CO is not Co.
        is_same_case = unicodedata.normalize("NFKC", words).removesuffix("s") == term.removesuffix("s")
        return is_same_case and not _TAG_SUFFIX_PATTERN.match(text, end)
    if language != "it":
        return True
    # Stems also join the genders, which may be different words: pala, palo.
    for listed_token, used_token in zip(_TOKEN_PATTERN.findall(term), _TOKEN_PATTERN.findall(words), strict=True):
        ending, used_word = normalize_term(listed_token)[-1], normalize_term(used_token)
        if used_word not in ITALIAN_GENITIVES and used_word[-1] not in ending + _ITALIAN_PLURAL_ENDINGS.get(ending, ""):
            return False
    return True
