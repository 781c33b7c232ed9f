"""Drop steps that their own clause does not assert, where the model misses a plain cue.

The cues are model-written, and were checked against the labelled steps of the training reports.
"""

import re

from extractors.extraction import Span
from ontology import load_ontology
from ontology.normalization import normalize_term

MAX_CONTEXT_LENGTH = 60

_CLAUSE_BOUNDARY = re.compile(
    r"[.,;:!?，。、；：！？]|\b(?:and|but|when|because|as|after|while|which|so|e|ma|quando|perch[eé]|mentre)\b|但|ため|ので"
)
# These come before or inside what did not happen.
_LEADING_CUE = re.compile(
    r"\b(?:(?:nearly|almost) (?=\w+ed\b|fell|hit|struck|caught|ran|got|lost|cut|broke|had|went)|"
    r"(?:could|would|might) (?:easily )?have "
    r"(?:been (?:killed|hurt|injured|hit|struck|crushed)|fallen|caused a|led to|resulted in)|narrowly (?:avoid|escap)|"
    r"came close to|ruled out|no (?:evidence|signs?|traces?|indication) of|"
    r"per poco non|(?:ha|ho|hanno|aveva) rischiato|stava(?:no)? per cadere|avrebbe(?:ro)? potuto|esclus[oaei]\b|"
    r"nessun[ao]? (?:segno|traccia|evidenza) di)|险些|(?<![交误偏温压])差点|差一点|未见"
)
# These follow it.
_TRAILING_CUE = re.compile(
    r"(?:was|were|been|is) (?:\w+ )?(?:ruled out|excluded)|stat[oaei] esclus|"
    r"そうにな|ところだった|ところであった|寸前|否定され|は認められ(?:なかった|ず)|[已被]排除"
)
# In "slipped and nearly fell" the slip did happen, and Japanese states both in one span.
_EXEMPT_CONCEPTS = ("no_injury", "slip_trip", "unexpected_movement")
_DENIABLE_PHASES = ("Event", "Consequence")


def is_asserted(text: str, span: Span, concept: str) -> bool:
    """Return whether the clause around `span` states a step of `concept`, as far as cue words can tell."""
    ontology = load_ontology()
    is_deniable = ontology.get_phase(concept) in _DENIABLE_PHASES or "equipment" in ontology.get_ancestors(concept)
    if not is_deniable or concept in _EXEMPT_CONCEPTS:
        return True
    start, end = span
    quote = normalize_term(text[start:end])
    before = _CLAUSE_BOUNDARY.split(normalize_term(text[max(start - MAX_CONTEXT_LENGTH, 0) : start]))[-1]
    after = _CLAUSE_BOUNDARY.split(normalize_term(text[end : end + MAX_CONTEXT_LENGTH]))[0]
    separator = " " * quote[-1:].isascii()
    return not (_LEADING_CUE.search(f"{before} {quote} ") or _TRAILING_CUE.search(f"{quote}{separator}{after}"))
