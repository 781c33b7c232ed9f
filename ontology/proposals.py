"""Which unlinked terms may be synonyms, and which concept each may denote, judged from their embeddings."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ontology.concepts import Ontology
from ontology.context_vectors import Vectors
from ontology.label_index import SUBSTANCE_ROOTS
from ontology.word_forms import CJK_PATTERN, split_words, stem_english_noun, stem_english_verb

MIN_SCORE = 0.42
MAX_GROUP_SIZE = 6
_HUB_NEIGHBOUR_COUNT = 10
_MIN_CJK_SPELLING_SCORE = 55
# Tag numbers with their letters, such as p-101a, and single letters, as in "tank b".
_IDENTIFIER_PATTERN = re.compile(
    r"(?:[a-z]{1,3}-?)?\d[a-z\d.]*|(?<![a-z'’])[a-z](?![a-z'’])|[〇一二两三四五六七八九十百千]"
)
# Two terms that differ in one of these differ in meaning, although their contexts are alike.
_CONTRAST_WORD_PATTERN = re.compile(
    "one|two|three|four|five|six|seven|eight|nine|ten|first|second|third|fourth|fifth|single|double|ii|iii|iv|"
    "left|right|upper|lower|top|bottom|front|rear|back|inner|outer|inlet|outlet|in|out|up|down|on|off|high|low|hot|"
    "cold|open|closed|and|or|e|north|south|east|west|no|not|non|without|senza|due|tre|quattro|cinque|"
    "(?:prim|second|terz|destr|sinistr|superior|inferior|anterior|posterior|intern|estern|alt|bass|cald|fredd)[aeio]"
)
_CONTRAST_PATTERN = re.compile(
    "[左右上下前後后内外高低入出開开閉闭東东西南北未不無无非]|な[いかしく]|^(?:un|de|dis)(?=-?[a-z]{4})"
)


class Candidate(NamedTuple):
    """A normalised term; `concept` is None if it is unlinked."""

    text: str
    type: str
    language: str
    concept: str | None


class Proposal(NamedTuple):
    """Indexes of unlinked candidates that may be synonyms, and the linked candidate most like them, if any is."""

    members: list[int]
    nearest: int | None
    similarity: float | None


class DistinctionRules:
    """Decides whether two terms are known to differ in meaning, whatever their embeddings say."""

    def __init__(self, ontology: Ontology, link: Callable[[str], str | None]) -> None:
        self._ontology = ontology
        self._link = cache(link)

    def are_distinct(self, first: Candidate, second: Candidate) -> bool:
        """Return whether the terms cannot be synonyms."""
        from rapidfuzz import fuzz

        if self._has_conflict(first, second):
            return True
        first_words = _list_unshared_words(first.text, second.text)
        second_words = _list_unshared_words(second.text, first.text)
        if set(map(self._link, first_words)) - {None} != set(map(self._link, second_words)) - {None}:
            return True
        if CJK_PATTERN.search(first.text + second.text):
            # The model's vectors for rare Japanese and Chinese words are too alike to count without shared spelling.
            shorter, longer = sorted((first.text, second.text), key=len)
            is_compound = longer != shorter and longer.endswith(shorter)
            return is_compound or fuzz.ratio(shorter, longer) < _MIN_CJK_SPELLING_SCORE
        # Terms that share only some words are kinds of one thing: "cutter", "chub cutter", "pipe cutter".
        return bool(first_words or second_words) and len(first_words) < len(split_words(first.text))

    def _has_conflict(self, first: Candidate, second: Candidate) -> bool:
        """Return whether the terms differ in a number, a direction, a negation or the name of a substance."""
        if _list_markers(first.text) != _list_markers(second.text):
            return True
        # Names of different substances are alike in spelling and in context: butane, butene.
        root = self._ontology.get_root(second.concept) if second.concept else None
        is_substance = first.type in SUBSTANCE_ROOTS or root in SUBSTANCE_ROOTS
        return is_substance and _join_stems(first.text) != _join_stems(second.text)

    def can_denote(self, term: Candidate, neighbour: Candidate) -> bool:
        """Return whether the unlinked `term` may denote the concept of `neighbour`."""
        if self._has_conflict(term, neighbour) or not self._ontology.concepts[neighbour.concept or ""].broader:
            return False
        # The linker has rejected the concepts that are only a modifier or a conjunct: a belt wiper is no belt.
        return not _contains_words(term.text, neighbour.text) or _is_same_head(term, neighbour)


def _join_stems(text: str) -> str:
    return "".join(map(stem_english_noun, split_words(text)))


def _list_markers(text: str) -> list[str]:
    """Return the identifiers, numbers, directions and negations in `text`."""
    digits = "".join(str(unicodedata.digit(character, character)) for character in text)
    words = [word for word in split_words(text) if _CONTRAST_WORD_PATTERN.fullmatch(word)]
    identifiers = [identifier.replace("-", "") for identifier in _IDENTIFIER_PATTERN.findall(digits)]
    return sorted([*identifiers, *_CONTRAST_PATTERN.findall(text), *words])


def _list_unshared_words(text: str, other_text: str) -> list[str]:
    """Return the words of `text` that `other_text` has in no inflection."""
    if _join_stems(text) == _join_stems(other_text):
        return []
    stems = [stem_english_verb(word) for word in split_words(other_text)]
    return [word for word in split_words(text) if stem_english_verb(word) not in stems]


def _contains_words(text: str, part: str) -> bool:
    if CJK_PATTERN.search(part):
        return part in text
    return len(_list_unshared_words(part, text)) < len(split_words(part))


def _is_same_head(first: Candidate, second: Candidate) -> bool:
    if CJK_PATTERN.search(second.text):
        return first.text.endswith(second.text)
    index = 0 if first.language == "it" else -1
    return stem_english_verb(split_words(first.text)[index]) == stem_english_verb(split_words(second.text)[index])


def _compare_keys(keys: list[str]) -> NDArray[np.bool_]:
    """Return the matrix that is true where two of `keys` are equal."""
    codes = np.unique(np.array(keys, str), return_inverse=True)[1]
    return np.asarray(codes[:, None] == codes)


def _score_pairs(candidates: Sequence[Candidate], vectors: Vectors) -> Vectors:
    """Return the cosines, reduced for terms that are near many others, as all words unknown to the model are."""
    cosines = np.where(_compare_keys([candidate.language for candidate in candidates]), vectors @ vectors.T, 0)
    np.fill_diagonal(cosines, 0)
    densities = np.sort(cosines)[:, -_HUB_NEIGHBOUR_COUNT:].sum(1) / _HUB_NEIGHBOUR_COUNT
    scores = cosines - (densities[:, None] + densities) / 4
    scores[_compare_keys([_join_stems(candidate.text) or candidate.text for candidate in candidates])] = 1
    scores[~_compare_keys([f"{candidate.language}:{candidate.type}" for candidate in candidates])] = -1
    return np.asarray(scores, np.float32)


def _cluster_candidates(
    candidates: Sequence[Candidate], is_linked: NDArray[np.bool_], pair_scores: Vectors, rules: DistinctionRules
) -> list[list[int]]:
    """Partition the unlinked `candidates` by complete linkage, so that all members of a group are pairwise alike."""
    groups = {index: [index] for index in np.flatnonzero(~is_linked).tolist()}
    pairs = np.argwhere(np.triu(pair_scores >= MIN_SCORE, 1) & ~is_linked & ~is_linked[:, None])
    for first, second in pairs[np.argsort(-pair_scores[*pairs.T], kind="stable")].tolist():
        left, right = groups[first], groups[second]
        if (
            left is not right
            and len(left) + len(right) <= MAX_GROUP_SIZE
            and pair_scores[np.ix_(left, right)].min() >= MIN_SCORE
            and not any(rules.are_distinct(candidates[i], candidates[j]) for i in left for j in right)
        ):
            merged = sorted(left + right)
            groups |= dict.fromkeys(merged, merged)
    return [members for index, members in groups.items() if members[0] == index]


def propose_groups(candidates: Sequence[Candidate], vectors: Vectors, rules: DistinctionRules) -> list[Proposal]:
    """Group the unlinked `candidates`, and find the nearest linked candidate of each group."""
    pair_scores = _score_pairs(candidates, vectors)
    is_linked = np.array([candidate.concept is not None for candidate in candidates], bool)
    proposals = []
    for members in _cluster_candidates(candidates, is_linked, pair_scores, rules):
        scores = np.where(is_linked, pair_scores[members].mean(0), -1)
        nearest = int(scores.argmax())
        if scores[nearest] >= MIN_SCORE and all(rules.can_denote(candidates[i], candidates[nearest]) for i in members):
            similarity = float((vectors[members] @ vectors[nearest]).mean())
            proposals.append(Proposal(members, nearest, round(similarity, 2)))
        else:
            proposals.append(Proposal(members, None, None))
    return proposals
