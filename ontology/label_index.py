"""Look-up of whole labels, in their listed, inflected and misspelled forms."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Literal, NamedTuple

from ontology import word_forms
from ontology.concepts import Ontology
from ontology.normalization import normalize_term
from ontology.word_forms import CJK_PATTERN, KANA_PATTERN, Words, split_words

type Grammar = Literal["en", "it", "ja", "zh"]
type Roots = frozenset[str]

CJK_GRAMMARS = ("ja", "zh")
SUBSTANCE_ROOTS = frozenset({"Gas", "Chemical"})
OBJECT_ROOTS = frozenset({"Equipment", "Material", "Location", "Control", "Inspection"})
# Only these branches have verbs as labels; elsewhere "casing" is no form of "case".
PROCESS_ROOTS = frozenset(
    {"Occurrence", "Activity", "Inspection", "Injury", "Action", "Condition", "Event", "Consequence", "Response"}
    | {"Measure"}
)

_STEMMERS: dict[Grammar, tuple[Callable[[str], str], Callable[[str], str]]] = {
    "en": (word_forms.stem_english_noun, word_forms.stem_english_verb),
    "it": (word_forms.stem_italian_noun, word_forms.stem_italian_verb),
    "ja": (word_forms.stem_japanese_noun, word_forms.stem_japanese_verb),
    "zh": (str, str),
}
# Text in any language borrows English terms, and Japanese and Chinese share much of their technical vocabulary.
_BORROWED_GRAMMARS: dict[Grammar, tuple[Grammar, ...]] = {
    "en": (),
    "it": ("en",),
    "ja": ("zh", "en"),
    "zh": ("ja", "en"),
}
_MAX_WORD_LENGTH = 30


class _Label(NamedTuple):
    words: Words
    grammar: Grammar
    concept_id: str
    root: str


type _Table = dict[str, list[_Label]]


class _Tables(NamedTuple):
    """The labels of one grammar by their concatenated words: as listed, as noun stems and as verb stems."""

    listed: _Table
    nouns: _Table
    verbs: _Table


class LabelIndex:
    """Finds the concept that has a sequence of words as a label. Spaces and hyphens between words are ignored."""

    def __init__(self, ontology: Ontology) -> None:
        self._labels = list(_iterate_labels(ontology))
        self._tables: dict[Grammar, _Tables] = {}
        self._corrections: dict[str, str] = {}

    def find_concept_id(
        self, words: Words, grammar: Grammar, root_tiers: tuple[Roots, ...], match_verbs: bool = False
    ) -> str | None:
        """Return the concept that has `words` as a label, else as an inflection, in the first tier that has one.

        Of several concepts with the same listed label, the first is returned; an ambiguous inflection gives None.
        """
        listed, nouns, verbs = self._tables.get(grammar) or self._build_tables(grammar)
        stem_noun, stem_verb = _STEMMERS[grammar]
        listed_labels = listed.get("".join(words), ())
        # The commonest case needs no stemming.
        if listed_labels and listed_labels[0].root in root_tiers[0]:
            return listed_labels[0].concept_id
        noun_labels = nouns.get("".join(map(stem_noun, words)), ())
        verb_labels = verbs.get("".join(map(stem_verb, words)), ()) if match_verbs else ()
        if not (listed_labels or noun_labels or verb_labels):
            return None
        for roots in root_tiers:
            if concept_id := _find_listed(listed, words, roots):
                return concept_id
            for labels in (noun_labels, verb_labels):
                if concept_ids := {_find_listed(listed, label.words, roots) for label in labels} - {None}:
                    return concept_ids.pop() if len(concept_ids) == 1 else None
            # Later tiers take nouns only: the Equipment "rig" is no form of the Action "rigging".
            verb_labels = ()
        return None

    def is_label_word(self, word: str, grammar: Grammar) -> bool:
        """Return whether `word` occurs in a label of `grammar`."""
        return word in self._words_by_grammar[grammar]

    def correct_spelling(self, word: str) -> str:
        """Return the one label word of which `word` is a misspelling, or else `word`."""
        if word not in self._corrections:
            self._corrections[word] = self._find_correction(word)
        return self._corrections[word]

    def _find_correction(self, word: str) -> str:
        from rapidfuzz.distance import OSA

        if len(word) > _MAX_WORD_LENGTH or self.is_label_word(word, "en") or self.is_label_word(word, "it"):
            return word
        neighbours = {found for key in _list_edit_keys(word) for found in self._words_by_edit_key.get(key, ())}
        corrections = [
            neighbour
            for neighbour in neighbours
            if OSA.distance(word, neighbour) == 1
            and word_forms.is_typo(word, neighbour, is_substance=neighbour in self._substance_words)
        ]
        return corrections[0] if len(corrections) == 1 else word

    def _build_tables(self, grammar: Grammar) -> _Tables:
        stem_noun, stem_verb = _STEMMERS[grammar]
        listed: _Table = defaultdict(list)
        nouns: _Table = defaultdict(list)
        verbs: _Table = defaultdict(list)
        own_labels = [label for label in self._labels if label.grammar == grammar]
        borrowed_labels = [label for label in self._labels if label.grammar in _BORROWED_GRAMMARS[grammar]]
        for label in own_labels + borrowed_labels:
            listed["".join(label.words)].append(label)
        for label in own_labels:
            nouns["".join(map(stem_noun, label.words))].append(label)
            if label.root in PROCESS_ROOTS:
                verbs["".join(map(stem_verb, label.words))].append(label)
        self._tables[grammar] = _Tables(listed, nouns, verbs)
        return self._tables[grammar]

    @cached_property
    def _words_by_grammar(self) -> dict[Grammar, set[str]]:
        words: dict[Grammar, set[str]] = {grammar: set() for grammar in _STEMMERS}
        for label in self._labels:
            words[label.grammar].update(label.words)
        return words

    @cached_property
    def _substance_words(self) -> set[str]:
        return {word for label in self._labels if label.root in SUBSTANCE_ROOTS for word in label.words}

    @cached_property
    def _words_by_edit_key(self) -> dict[str, list[str]]:
        index = defaultdict(list)
        for word in self._words_by_grammar["en"] | self._words_by_grammar["it"]:
            if word.isalpha():
                for key in _list_edit_keys(word):
                    index[key].append(word)
        return index


def select_grammars(text: str, language: str | None) -> tuple[Grammar, ...]:
    """Return the grammars that `text` may follow, from its script and, if known, its `language`."""
    if not text.isascii() and CJK_PATTERN.search(text):
        return ("ja",) if language == "ja" or KANA_PATTERN.search(text) else ("zh",)
    if language is None:
        return ("en", "it")
    return ("it",) if language == "it" else ("en",)


def _find_listed(table: _Table, words: Words, roots: Roots) -> str | None:
    for label in table.get("".join(words), ()):
        if label.root in roots:
            return label.concept_id
    return None


def _list_edit_keys(word: str) -> list[str]:
    """Return `word` and its deletions of one letter after the first; words one such edit apart share a key."""
    return [word[:index] + word[index + 1 :] for index in range(1, len(word) + 1)]


def _iterate_labels(ontology: Ontology) -> Iterator[_Label]:
    """Yield the labels in the order of precedence of `Ontology.find_concept`."""
    for concept, language, text in ontology.iterate_labels():
        # Reports do not use ids or phase names as terms: "safeguard" does not denote the group of missing safeguards.
        if language is not None and concept.kind != "Phase" and (words := split_words(normalize_term(text))):
            yield _Label(words, select_grammars(text, language)[0], concept.id, ontology.get_root(concept.id))
