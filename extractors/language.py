"""Language identification from scripts and function words; it needs no model and reads only the start of a text."""

import re
import unicodedata

TRAINED_LANGUAGES = ("en", "ja", "zh", "it")
SAMPLE_LENGTH = 400
MAX_KANJI_PHRASE_LENGTH = 8

# A word may be listed for several languages: it then says nothing about the choice between them.
_COMMON_WORDS = {
    "en": "the and was were of to in on at a an as he she his her it is are with from for by when while that had has "
    "not no into off out up down after during employee worker operator injury hand left right fell fall do per non",
    "it": "il lo la le gli un una uno di del della dello dei degli delle dell dal dalla dall da al alla allo all ai "
    "alle nel nella nell sul sulla sull con per tra che non si è e ed era stato stata sono ha mentre durante dopo "
    "senza su in a se sua suo mano operaio operatore lavoratore infortunio caduta caduto scivolato perdita incendio "
    "ferita taglio ustione scala ponteggio carrello muletto pavimento lavoro macchina urto tetto",
    "es": "el la los las un una de del en y que se con por para al su sus no a fue es estaba cuando mientras desde "
    "sobre durante le lo mano trabajador operario caída cayó resbaló escalera incendio",
    "fr": "le la les un une des du de et est été dans sur avec pour par au aux il elle qui que ne pas en a à se sa "
    "lors était ouvrier salarié chute",
    "de": "der die das den dem des ein eine einer einem und ist wurde mit von vom auf beim bei im zu zum sich nicht "
    "aus nach in an mitarbeiter",
    "pt": "o os a as um uma de do da dos das em no na nos e que se com por para ao não foi estava quando durante "
    "trabalhador queda caiu mão",
    "nl": "de het een en van op met is werd niet bij voor zijn tijdens naar uit door in medewerker",
    "other": "się nie na przez jest podczas och på att av og til yang dan dari dengan pada ve bir ile và của bị",
}
_WORDS_BY_LANGUAGE = {language: frozenset(words.split()) for language, words in _COMMON_WORDS.items()}

# Frequent in Chinese reports, and rare in Japanese without kana although its character set has them.
_CHINESE_MARKERS = frozenset("的了在是未和与與及没沒于於將并或且该該須個這們為從")

_KANA = re.compile(r"[ぁ-ゖァ-ヺｦ-ﾝ]")
_HAN = re.compile(r"[㐀-鿿々]")
_LATIN_WORD = re.compile(r"[a-zß-öø-ɏḀ-ỿ]+")
# Greek to Myanmar, Georgian to Khmer, and Hangul.
_OTHER_SCRIPT = re.compile(r"[Ͱ-៿가-힯]")


def detect_language(text: str) -> str:
    """Return "en", "ja", "zh" or "it"; or "es", "fr", "de", "pt", "nl" or "other", which the model was not trained on.

    Latin text without evidence of another language is "en", because English reports are often telegraphic.
    """
    sample = text.lstrip()[:SAMPLE_LENGTH]
    if sample.isascii():
        return _detect_latin_language(_LATIN_WORD.findall(sample.lower()))
    sample = unicodedata.normalize("NFKC", sample)
    words = _LATIN_WORD.findall(sample.lower())
    han_characters = _HAN.findall(sample)
    kana_count = len(_KANA.findall(sample))
    cjk_count = len(han_characters) + kana_count
    if len(_OTHER_SCRIPT.findall(sample)) > max(cjk_count, 3 * len(words)):
        return "other"
    if cjk_count <= len(words):
        return _detect_latin_language(words)
    if kana_count * 10 >= cjk_count:
        return "ja"
    return _detect_han_language("".join(han_characters), kana_count)


def _detect_han_language(characters: str, kana_count: int) -> str:
    """Compare how many of `characters` each national character set holds."""
    japanese_count, simplified_count, traditional_count = (
        len(characters.encode(encoding, "ignore")) // 2 for encoding in ("shift_jis", "gb2312", "big5")
    )
    # Traditional characters are mostly Japanese too; a text without kana is Japanese only if it is a short phrase.
    if len(characters) <= MAX_KANJI_PHRASE_LENGTH:
        traditional_count -= 1
    marker_count = sum(map(_CHINESE_MARKERS.__contains__, characters))
    return "ja" if japanese_count + kana_count > max(simplified_count, traditional_count) + marker_count else "zh"


def _detect_latin_language(words: list[str]) -> str:
    distinct_words = set(words)
    scores = {language: len(distinct_words & common_words) for language, common_words in _WORDS_BY_LANGUAGE.items()}
    # Ties go to the first language listed. One word is evidence only in a short text: it may be an abbreviation.
    language = max(scores, key=scores.__getitem__)
    required_score = 1 if language == "it" and len(words) <= 2 else 2
    return language if scores[language] >= required_score else "en"
