"""The features that reports are compared by. A feature is an integer: its block, then a 32-bit hash of its name."""

import re
import zlib
from collections.abc import Sequence
from enum import IntEnum
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from ontology import Ontology
from ontology.word_forms import CJK_PATTERN, stem_english_verb

type Integers = NDArray[np.int64]

HASH_BITS = 32
_HASH_MASK = (1 << HASH_BITS) - 1
_BIGRAM_MULTIPLIER = 1_000_000_007
_FINAL_VOWEL = re.compile(r"(?<=\w{4})[aeio]$")
_HIRAGANA_OR_PARTICLE = re.compile("[ぁ-ゟ的了在是和与及]")
_STOP_WORD_LIST = (
    "a about an and are as at be been being but by can did do does for from had has have he her him his how i if in "
    "into is it its me my of on or our s she so that the their them then there these they this to was we were what "
    "when where which while who why will with would you your "
    "ad ai al all alla alle allo che con d da dal dall dalla degli dei del dell della delle dello di e ed era gli ha "
    "il l la le lo mentre nel nell nella per si sono stata stato su sua sul sull sulla suo un una uno è"
)
STOP_WORDS = frozenset(_STOP_WORD_LIST.split())


class Block(IntEnum):
    """A kind of feature. Each block has its own cosine, so many words cannot outweigh one cause."""

    WORD = 0
    ACTION = 1
    CONDITION = 2
    EVENT = 3
    CONSEQUENCE = 4
    LINK = 5
    THING = 6
    OCCURRENCE = 7
    HAZARD = 8
    CONTEXT = 9


STEP_BLOCKS = {
    "Action": Block.ACTION,
    "Condition": Block.CONDITION,
    "Event": Block.EVENT,
    "Consequence": Block.CONSEQUENCE,
}
# The block of a term, by the root of its concept; people, body parts, locations and the rest are CONTEXT.
TERM_BLOCKS = {
    **dict.fromkeys(("Equipment", "Gas", "Chemical", "Control", "Activity", "Inspection"), Block.THING),
    **dict.fromkeys(("Occurrence", "Condition", "Event"), Block.OCCURRENCE),
}
OCCURRENCE_TYPES = ("Occurrence", "Injury")


def hash_feature(block: Block, name: str) -> int:
    return block << HASH_BITS | zlib.crc32(name.encode())


def hash_link(cause_id: str, effect_id: str) -> int:
    return hash_feature(Block.LINK, f"{cause_id}>{effect_id}")


def list_lineage(ontology: Ontology, concept_id: str) -> tuple[str, ...]:
    """Return `concept_id` and its ancestors, without the phase or entity type at the top."""
    return (concept_id, *ontology.get_ancestors(concept_id))[:-1]


def hash_step(ontology: Ontology, concept_id: str) -> list[int]:
    """Return the features of a step: its concept and its group. Responses and measures have none."""
    block = STEP_BLOCKS.get(ontology.get_root(concept_id))
    return [] if block is None else [hash_feature(block, name) for name in list_lineage(ontology, concept_id)]


def is_occurrence(ontology: Ontology, concept_id: str) -> bool:
    """Such a term counts only inside a step: "no fire occurred" names a fire, but states none."""
    return ontology.get_root(concept_id) in (*ontology.phases, *OCCURRENCE_TYPES)


def hash_term(ontology: Ontology, concept_id: str) -> list[int]:
    """Return the features of a term that denotes `concept_id`: that concept, its ancestors and its hazard classes."""
    if ontology.concepts[concept_id].kind == "HazardClass":
        return [hash_feature(Block.HAZARD, concept_id)]
    block = TERM_BLOCKS.get(ontology.get_root(concept_id), Block.CONTEXT)
    return [
        *(hash_feature(block, name) for name in list_lineage(ontology, concept_id)),
        *(hash_feature(Block.HAZARD, name) for name in ontology.concepts[concept_id].hazard_classes),
    ]


@lru_cache(1 << 16)
def describe_word(word: str) -> tuple[int, bool, bool]:
    """Return the feature of a word of `join_words`, whether it is a CJK character, and whether it is a stop word."""
    if CJK_PATTERN.match(word):
        return hash_feature(Block.WORD, word), True, bool(_HIRAGANA_OR_PARTICLE.match(word))
    # One stemmer for English and Italian, since a short query does not show its language.
    return hash_feature(Block.WORD, _FINAL_VOWEL.sub("", stem_english_verb(word))), False, word in STOP_WORDS


def describe_words(words: Sequence[str]) -> Integers:
    """Return the three results of `describe_word` as rows, with a column for each of `words`."""
    return np.array(list(map(describe_word, words)), np.int64).reshape(-1, 3).T


def hash_wording(descriptions: Integers, text_indexes: Integers) -> tuple[Integers, Integers, int]:
    """Return the features of consecutive words, the index of each feature's first word, and the number of unigrams.

    Unigrams come first, then the bigrams of CJK characters that have the same value in `text_indexes`.
    """
    hashes, is_cjk, is_stop = descriptions
    unigram_indexes = np.flatnonzero(is_stop == 0)
    is_pair = is_cjk[:-1] & is_cjk[1:] & ~(is_stop[:-1] & is_stop[1:]) & (text_indexes[:-1] == text_indexes[1:])
    bigram_indexes = np.flatnonzero(is_pair)
    bigrams = (hashes[bigram_indexes] * _BIGRAM_MULTIPLIER + hashes[bigram_indexes + 1]) & _HASH_MASK
    features = np.concatenate([hashes[unigram_indexes], bigrams])
    return features, np.concatenate([unigram_indexes, bigram_indexes]), len(unigram_indexes)
