"""Links a term to the concept that it denotes. A wrong link is worse than none, so each rule is conservative."""

import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ontology import linking_words
from ontology.concepts import Ontology
from ontology.label_index import (
    CJK_GRAMMARS,
    OBJECT_ROOTS,
    PROCESS_ROOTS,
    SUBSTANCE_ROOTS,
    Grammar,
    LabelIndex,
    Roots,
    select_grammars,
)
from ontology.normalization import MAX_TERM_LENGTH, normalize_term
from ontology.word_forms import CJK_PATTERN, Words, is_inflected_verb, split_words

_STEP_ACTIVITY_ROOTS = frozenset({"Action", "Response", "Measure"})
# For each entity type: the branches searched first, and the branches that taggers and writers confuse with them.
_ROOTS_BY_TYPE: dict[str, tuple[Roots, ...]] = {
    "Equipment": (frozenset({"Equipment"}), OBJECT_ROOTS),
    "Material": (frozenset({"Material"}), OBJECT_ROOTS | SUBSTANCE_ROOTS),
    "Location": (frozenset({"Location"}), frozenset({"Equipment", "Material"})),
    "Control": (frozenset({"Control"}), OBJECT_ROOTS | {"Action", "Response"}),
    "Gas": (frozenset({"Gas"}), SUBSTANCE_ROOTS),
    "Chemical": (frozenset({"Chemical"}), frozenset({"Gas", "Material"})),
    "Person": (frozenset({"Person"}),),
    "BodyPart": (frozenset({"BodyPart"}),),
    "Injury": (frozenset({"Injury", "Consequence"}), frozenset({"Event", "Occurrence"})),
    "Occurrence": (frozenset({"Occurrence", "Event", "Condition"}), frozenset({"Consequence", "Injury", "Response"})),
    "Activity": (_STEP_ACTIVITY_ROOTS | {"Activity"}, frozenset({"Inspection", "Control"})),
    "Inspection": (frozenset({"Inspection", "Action", "Response"}), frozenset({"Equipment", "Control"})),
}
_FORM_WORDS = (
    (linking_words.SUBSTANCE_FORM_WORDS, SUBSTANCE_ROOTS),
    (linking_words.PROCESS_FORM_WORDS, PROCESS_ROOTS),
    (linking_words.OBJECT_FORM_WORDS, OBJECT_ROOTS | {"BodyPart"}),
)
_MAX_CJK_FORM_WORD_LENGTH = 4
_MIN_KATAKANA_HEAD_LENGTH = 3
_PARENTHESIS_PATTERN = re.compile(r"\([^()]*\)")
# Tags and ordinals, such as "p-101a", "#2" and "no. 3".
_IDENTIFIER_PATTERN = re.compile(r"(?<![a-z\d])(?:no\.? ?|[a-z]{1,3}-?)?\d[a-z\d]*")
_KATAKANA_PAIR_PATTERN = re.compile("[ァ-ヺー]{2}")


class _Query(NamedTuple):
    """What is known about a term apart from its words; `root_tiers` are the branches to search, in order."""

    grammars: tuple[Grammar, ...]
    root_tiers: tuple[Roots, ...]
    has_type: bool


class TermLinker:
    """Links terms by label, inflection, head noun and near spelling, in that order.

    Args:
        ontology: The concepts to link to.
        overrides: A concept id by normalised term; None means that the term is never linked.
    """

    def __init__(self, ontology: Ontology, overrides: Mapping[str, str | None] = {}) -> None:
        self._ontology = ontology
        self._overrides = overrides
        self._index = LabelIndex(ontology)
        self._all_roots = frozenset(concept.id for concept in ontology.concepts.values() if concept.broader is None)

    def link(self, text: str, entity_type: str | None = None, language: str | None = None) -> str | None:
        """Return the id of the concept that `text` denotes, or None.

        Args:
            text: A term in any of the four languages.
            entity_type: Chooses between senses: "face" is a BodyPart or a Location.
            language: The language of the report. It keeps English "scale" apart from Italian "scale".
        """
        term = normalize_term(text)
        if term in self._overrides:
            return self._overrides[term]
        if len(term) > MAX_TERM_LENGTH:
            return None
        root_tiers = _ROOTS_BY_TYPE.get(entity_type or "")
        query = _Query(select_grammars(term, language), root_tiers or (self._all_roots,), root_tiers is not None)
        words = split_words(term)
        return self._match_label(words, query) or self._link_phrase(term, words, query)

    def _link_phrase(self, term: str, words: Words, query: _Query) -> str | None:
        """Link a term that is not a label, by its parts or its corrected spelling."""
        bare_term = _IDENTIFIER_PATTERN.sub(self._remove_identifier, _PARENTHESIS_PATTERN.sub(" ", term))
        parts = linking_words.CONJUNCTION_PATTERN.split(bare_term)
        conjuncts = [words] if parts == [term] else list(filter(None, map(split_words, parts)))
        bare_words = conjuncts[0] if len(conjuncts) == 1 else split_words(bare_term)
        if bare_words != words and (concept_id := self._match_label(bare_words, query)):
            return concept_id
        words = bare_words
        if not words or not linking_words.NEGATIONS.isdisjoint(words):
            return None
        # "head and neck" denotes two concepts, so it gets no link.
        if len(conjuncts) > 1 and len({self._link_words(conjunct, query) for conjunct in conjuncts} - {None}) > 1:
            return None
        if concept_id := self._match_head(words, query):
            return concept_id
        if query.grammars[0] in CJK_GRAMMARS:
            return None
        corrected_words = tuple(map(self._index.correct_spelling, words))
        return None if corrected_words == words else self._link_words(corrected_words, query)

    def _remove_identifier(self, match: re.Match[str]) -> str:
        """Replace an identifier with a space, but keep a formula such as "co2"."""
        is_formula = self._index.find_concept_id(split_words(match[0]), "en", (SUBSTANCE_ROOTS,))
        return match[0] if is_formula else " "

    def _link_words(self, words: Words, query: _Query) -> str | None:
        return self._match_label(words, query) or self._match_head(words, query)

    def _match_label(self, words: Words, query: _Query) -> str | None:
        # Without a type, an uninflected word is read as a noun: "land" is not "landing".
        match_verbs = query.has_type or (bool(words) and is_inflected_verb(words[-1]))
        for grammar in query.grammars:
            if concept_id := self._index.find_concept_id(words, grammar, query.root_tiers, match_verbs):
                return concept_id
        return None

    def _match_head(self, words: Words, query: _Query) -> str | None:
        """Link a compound to the concept of its head."""
        for grammar in query.grammars:
            if concept_id := self._match_head_in_grammar(words, query._replace(grammars=(grammar,))):
                return concept_id
        return None

    def _match_head_in_grammar(self, words: Words, query: _Query) -> str | None:
        grammar = query.grammars[0]
        core = _remove_complement(words, grammar)
        if not core:
            return None
        if core != words and (concept_id := self._match_label(core, query)):
            return concept_id
        reductions = list(_remove_form_word(core, query))
        for reduced_words, reduced_query in reductions:
            concept_id = self._match_label(reduced_words, reduced_query)
            if concept_id is not None and concept_id not in self._all_roots:
                return concept_id
        for candidate, candidate_query in ((core, query), *reductions):
            for modifier, head in _split_modifier(candidate, grammar, query.has_type):
                if concept_id := self._match_label(head, candidate_query):
                    if self._accepts_modifier(concept_id, modifier, head, query):
                        return concept_id
                    # Only the longest head that is a label counts.
                    break
        return None

    def _accepts_modifier(self, concept_id: str, modifier: Words, head: Words, query: _Query) -> bool:
        """Return whether the compound still denotes `concept_id`, the concept of its head."""
        root = self._ontology.get_root(concept_id)
        # A link to a root would only repeat the entity type, and would hide the term from review.
        if root == concept_id or linking_words.CJK_NEGATION_PATTERN.search(modifier[-1]):
            return False
        if head[0] in linking_words.AMBIGUOUS_CJK_HEADS and len(head) == 1:
            return False
        if root not in query.root_tiers[0] and head[-1].removesuffix("s") in linking_words.POLYSEMOUS_HEADS:
            return False
        if root in SUBSTANCE_ROOTS and concept_id not in linking_words.SUBSTANCE_CLASS_IDS:
            return all(
                word in linking_words.SUBSTANCE_MODIFIERS
                or linking_words.CJK_SUBSTANCE_MODIFIER_PATTERN.fullmatch(word)
                for word in modifier
            )
        if query.grammars == ("it",):
            # "gas station" starts with an Italian label, but only an Italian phrase has its head first.
            is_english_head = all(self._index.is_label_word(word, "en") for word in head)
            return modifier[0] in linking_words.ITALIAN_PREPOSITIONS or not is_english_head
        if query.grammars == ("en",):
            return linking_words.ITALIAN_PREPOSITIONS.isdisjoint(modifier)
        return True


def _remove_complement(words: Words, grammar: Grammar) -> Words:
    """Return X for "X of Y", or Y where X is a partitive such as "piece"."""
    if grammar == "it" and words[0] in linking_words.PARTITIVES and words[1:2] == ("di",):
        return words[2:]
    if grammar == "en":
        for index in range(1, len(words) - 1):
            if words[index] in linking_words.ENGLISH_PREPOSITIONS:
                is_partitive = words[index] == "of" and words[index - 1].removesuffix("s") in linking_words.PARTITIVES
                return _remove_complement(words[index + 1 :], grammar) if is_partitive else words[:index]
    return words


def _remove_form_word(words: Words, query: _Query) -> Iterator[tuple[Words, _Query]]:
    """Yield `words` without a head such as "gas" or "work", and `query` limited to the branches that take that head."""
    if query.grammars[0] in CJK_GRAMMARS:
        last_word = words[-1]
        lengths = range(min(_MAX_CJK_FORM_WORD_LENGTH, len(last_word)), 0, -1)
        splits = [(last_word[-length:], (*words[:-1], last_word[:-length])) for length in lengths]
    elif query.grammars == ("it",):
        splits = [(words[0], words[2:] if words[1:2] == ("di",) else words[1:])]
    else:
        splits = [(words[-1], words[:-1])]
    for form_word, rest in splits:
        for form_words, roots in _FORM_WORDS:
            if form_word in form_words and any(rest):
                root_tiers = tuple(tier & roots for tier in query.root_tiers)
                yield tuple(filter(None, rest)), query._replace(root_tiers=root_tiers)


def _split_modifier(words: Words, grammar: Grammar, has_type: bool) -> Iterator[tuple[Words, Words]]:
    """Yield each split of `words` into modifier and head, longest head first."""
    if grammar == "it":
        for index in range(len(words) - 1, 0, -1):
            yield words[index:], words[:index]
        return
    for index, word in enumerate(words):
        if index:
            yield words[:index], words[index:]
        if grammar in CJK_GRAMMARS and CJK_PATTERN.match(word):
            for offset in range(1, len(word)):
                head = (word[offset:], *words[index + 1 :])
                if _KATAKANA_PAIR_PATTERN.match(word, offset - 1):
                    # Inside a loanword, one character is no modifier, and a short suffix is no head.
                    is_plausible = offset > 1 and sum(map(len, head)) >= _MIN_KATAKANA_HEAD_LENGTH
                else:
                    # One character is often the end of an unrelated word, unless the entity type confirms it.
                    is_plausible = has_type or sum(map(len, head)) > 1 or head[0] in linking_words.UNAMBIGUOUS_CJK_HEADS
                if is_plausible:
                    yield (*words[:index], word[:offset]), head
