"""Word splitting, inflection and spelling variants for the term linker.

A stem is only a look-up key: labels and terms go through the same function, so it need not be a word.
"""

import re
from functools import lru_cache

from ontology.linking_words import IGNORED_WORDS, ITALIAN_GENITIVES

type Words = tuple[str, ...]

_CJK = "々ぁ-ゟァ-ヺー-ヿ㐀-鿿"
CJK_PATTERN = re.compile(f"[{_CJK}]")
KANA_PATTERN = re.compile("[ぁ-ヺ]")
_WORD_PATTERN = re.compile(rf"[{_CJK}]+|[^\W_{_CJK}]+")
_ELISION_PATTERN = re.compile(r"['’]s\b|\b(?:l|un|all)['’]")
_ENGLISH_PLURAL_PATTERN = re.compile(r"(?<=[sxz])es$|(?<=[cs]h)es$|(?<=[^s])s$")
_ENGLISH_VERB_PATTERN = re.compile(r"(?<=\w\w\w)(?:ing|ed)$")
_ITALIAN_VERB_PATTERN = re.compile(r"(?<=\w{3})(?:[aei](?:re|va|vano|vo)|[aiu]t[aeio]|[ae]ndo)(?:l[aeio]|si)?$")
_JAPANESE_NEGATION_PATTERN = re.compile("ない|なかっ|なし|なく|ず$|ません|そう")
_HIRAGANA = "".join(map(chr, range(ord("ぁ"), ord("ん") + 1)))
_VOWELS = "aeiou"
_MIN_STEM_LENGTH = 3
_MIN_TYPO_LENGTH = 6
_MIN_LOOSE_TYPO_LENGTH = 8
_CACHE_SIZE = 1 << 16


def split_words(term: str) -> Words:
    """Split a normalised term into alphabetic words and CJK runs, without punctuation and articles."""
    words = _WORD_PATTERN.findall(_ELISION_PATTERN.sub(" ", term) if "'" in term or "’" in term else term)
    return tuple(["di" if word in ITALIAN_GENITIVES else word for word in words if word not in IGNORED_WORDS])


@lru_cache(_CACHE_SIZE)
def stem_english_noun(word: str) -> str:
    """Return a key shared by the singular and the plural."""
    if len(word) <= _MIN_STEM_LENGTH:
        return word
    if word.endswith("ies"):
        return word[:-3] + "y"
    # "hoses" and "boxes" both lose "es", so "hose" must lose its "e".
    singular = _ENGLISH_PLURAL_PATTERN.sub("", word)
    return singular[:-1] if singular.endswith(("se", "xe", "ze", "che")) else singular


@lru_cache(_CACHE_SIZE)
def stem_english_verb(word: str) -> str:
    """Return a key shared by the regular forms of a verb."""
    if word.endswith("ied"):
        return word[:-3] + "y"
    stem = _ENGLISH_VERB_PATTERN.sub("", stem_english_noun(word))
    if len(stem) > _MIN_STEM_LENGTH and stem[-1] in ("e", stem[-2]):
        return stem[:-1]
    return stem


@lru_cache(_CACHE_SIZE)
def stem_italian_noun(word: str) -> str:
    """Return a key shared by the genders and numbers of a noun or adjective."""
    if len(word) <= _MIN_STEM_LENGTH or word[-1] not in _VOWELS:
        return word
    # The marker keeps the stem apart from a word that ends in a consonant.
    return word[:-1].rstrip("hi") + "*"


@lru_cache(_CACHE_SIZE)
def stem_italian_verb(word: str) -> str:
    """Return a key shared by the infinitive, imperfect, gerund and participle of a regular verb."""
    return _ITALIAN_VERB_PATTERN.sub("*", word)


def stem_japanese_noun(word: str) -> str:
    """Drop the optional final long vowel of a loanword: コンプレッサー is コンプレッサ."""
    return word.removesuffix("ー") if len(word) > _MIN_STEM_LENGTH else word


def stem_japanese_verb(word: str) -> str:
    """Drop the kana ending of a Japanese verb, unless it negates the verb."""
    stem = word.rstrip(_HIRAGANA)
    if not stem or stem == word or _JAPANESE_NEGATION_PATTERN.search(word, len(stem)):
        return word
    # A single kanji with an ending is a verb, and must not match the noun written with that kanji alone.
    return stem + "*" if len(stem) == 1 else stem


def is_inflected_verb(word: str) -> bool:
    """Return whether `word` has an English, Italian or Japanese verb ending."""
    return bool(_ENGLISH_VERB_PATTERN.search(word) or _ITALIAN_VERB_PATTERN.search(word)) or word[-1] in _HIRAGANA


def is_typo(word: str, label_word: str, is_substance: bool) -> bool:
    """Return whether `word`, one edit away from `label_word`, is a misspelling of it and not another word.

    One changed or added letter turns a substance into another (butane, butene), and a short word into another
    (pointer, painter), so those edits count only in long words that name no substance.
    """
    if word[0] != label_word[0] or len(label_word) < _MIN_TYPO_LENGTH:
        return False
    if sorted(word) == sorted(label_word):
        return True
    is_long = len(label_word) >= _MIN_LOOSE_TYPO_LENGTH
    if len(word) < len(label_word):
        return is_long or (len(word) >= _MIN_TYPO_LENGTH and _collapse_doubles(word) == _collapse_doubles(label_word))
    if is_substance or not is_long:
        return False
    if len(word) > len(label_word):
        return word[:-1] != label_word
    return all(a == b or (a in _VOWELS and b in _VOWELS) for a, b in zip(word, label_word, strict=True))


def _collapse_doubles(word: str) -> str:
    return re.sub(r"(.)\1", r"\1", word)
