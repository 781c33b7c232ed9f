"""Learns the shipped lexicon: `python -m extractors.segmentation.learning DATA_DIRECTORY`."""

import argparse
import gzip
import importlib.metadata
import json
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from extractors.segmentation.characters import FUNCTION_CHARACTERS, HAN, NEGATIONS
from extractors.segmentation.joining import segment_by_lexicon
from extractors.segmentation.lexicon import LEXICON_PATH, MAX_WORD_LENGTH, Lexicon, write_lexicon
from ontology import load_ontology

ITERATION_COUNT = 3
DOMAIN_WEIGHT = 0.5
# Most content characters are bound morphemes; without this, training reinforces errors such as 灭火器 + 材.
CHARACTER_DISCOUNT = 0.1
FREQUENCY_SCALE = 10**8
# A dictionary word that the reports do not use is shipped only from this frequency on.
MIN_GENERAL_FREQUENCY = 40
# A word that the dictionary lacks must occur this often in distinct runs.
MIN_NEW_WORD_COUNT = 5
LABEL_FREQUENCY = 300
# A word is a predicate if this share of its occurrences, and at least this many, follow a negation or a modal verb.
MIN_PREDICATE_SHARE = 0.12
MIN_PREDICATE_COUNT = 3

_RUN_PATTERN = re.compile(f"[{HAN}]+")
_PREDICATE_MARKERS = NEGATIONS | {"没有", "没", "应", "须", "必须", "已", "被", "及时", "立即"}
# Conjunction, adverb, localiser, numeral, preposition, classifier, pronoun, time word, particle.
_FUNCTION_TAGS = frozenset("cdfmpqrtu")
# The dictionary lists both halves of names such as 二氧化碳, although they are not words.
_CHEMICAL_NAME_PATTERN = re.compile(".[氧氯硫氟]化.")
_PERSON_TAG = "nr"
_FREE_CHARACTERS = FUNCTION_CHARACTERS | NEGATIONS
# Model-written: verbs and adjectives that are said of any noun.
_GENERIC_WORDS = (
    "存在 进行 发生 造成 导致 引起 引发 发现 出现 没有 缺少 缺乏 缺失 需要 要求 建议 应当 必须 加强 做好 开展 "
    "属于 位于 具有 达到 符合 违反 是否 部分 个别 相关 有关 有效 严重 明显 及时 容易 可能 一定 情况 问题 现象 "
    "堆放 摆放 放置 存放 堆积 停放 堵塞 阻塞 阻挡 遮挡 占用 阻碍 影响 损坏 破损 脱落 掉落 失效 过期 松动 裸露 "
    "老化 凌乱 模糊 外露 故障 实施 禁止 使用 增加 超出 超过"
)
# Model-written: a word with a complement or a localiser (挡住), an excess (过高), or a count (三楼).
_PHRASE_PATTERN = re.compile(
    ".[了有住掉好坏到完反内]|..处|过[多少高低大小长短]|[一二两三四五六七八九十][楼层号个处台栋]"
)


def _read_records(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
        yield from map(json.loads, file)


def read_training_runs(data_directory: Path) -> list[str]:
    """Return the distinct Han runs of the Chinese train reports, less any report that repeats a scored finding."""
    scored_records = _read_records(data_directory / "segmentation" / "catering.jsonl")
    scored_texts = {"".join(_RUN_PATTERN.findall(record["text"])) for record in scored_records}
    paths = [*sorted(data_directory.glob("reports/*.jsonl.gz")), data_directory / "labelled" / "zh.train.jsonl"]
    runs: set[str] = set()
    for record in chain.from_iterable(map(_read_records, paths)):
        if (record["lang"], record["split"]) == ("zh", "train") and record["source"] != "catering":
            record_runs = _RUN_PATTERN.findall(record["text"])
            if "".join(record_runs) not in scored_texts:
                runs.update(record_runs)
    return sorted(runs)


def read_dictionary() -> tuple[dict[str, int], dict[str, str]]:
    """Return the frequency and part-of-speech tag of each word of jieba's dictionary and each ontology label."""
    content = importlib.metadata.distribution("jieba").locate_file("jieba/dict.txt").read_text(encoding="utf-8")
    entries = [line.split() for line in content.splitlines()]
    frequencies = {word: int(frequency) for word, frequency, _ in entries}
    tags = {word: tag for word, _, tag in entries}
    for _, language, label in load_ontology().iterate_labels():
        if language == "zh":
            frequencies[label] = max(frequencies.get(label, 0), LABEL_FREQUENCY)
    return frequencies, tags


def is_minimal_word(word: str, frequencies: Mapping[str, int]) -> bool:
    """Return whether `word` is one word rather than a compound or a phrase."""
    if len(word) > MAX_WORD_LENGTH or not _RUN_PATTERN.fullmatch(word) or not NEGATIONS.isdisjoint(word[1:]):
        return False
    if len(word) <= 2 or _CHEMICAL_NAME_PATTERN.fullmatch(word):
        return True
    # 按 + 规定 is a phrase, but 有效 + 期 is a word.
    is_phrase = word[0] in _FREE_CHARACTERS and frequencies.get(word[1:], 0) >= frequencies.get(word[:2], 0)
    if is_phrase or word[-1] in FUNCTION_CHARACTERS:
        return False
    return not any(word[:index] in frequencies and word[index:] in frequencies for index in range(2, len(word) - 1))


def _separate_negations(words: Sequence[str], known_words: Collection[str]) -> Iterator[str]:
    for word in words:
        if len(word) > 1 and word[0] in NEGATIONS and word not in known_words:
            yield from (word[0], word[1:])
        else:
            yield word


def _discount_characters(frequencies: Mapping[str, float]) -> dict[str, float]:
    return {
        word: frequency * CHARACTER_DISCOUNT if len(word) == 1 and word not in _FREE_CHARACTERS else frequency
        for word, frequency in frequencies.items()
    }


def _mix_frequencies(general: Mapping[str, int], domain: Counter[str]) -> dict[str, float]:
    general_weight, domain_weight = (1 - DOMAIN_WEIGHT) / sum(general.values()), DOMAIN_WEIGHT / domain.total()
    new_words = [word for word, count in domain.items() if count >= MIN_NEW_WORD_COUNT and word not in general]
    words = chain(general, (word for word in new_words if is_minimal_word(word, general)))
    return _discount_characters(
        {word: general_weight * general.get(word, 0) + domain_weight * domain[word] for word in words}
    )


def learn_lexicon(
    runs: Sequence[str], dictionary: Mapping[str, int], tags: Mapping[str, str]
) -> tuple[dict[str, int], set[str]]:
    """Adapt `dictionary` to `runs` by Viterbi training, and return the frequencies and the stop words."""
    general = {word: frequency for word, frequency in dictionary.items() if is_minimal_word(word, dictionary)}
    probabilities = _discount_characters(general)
    for _ in range(ITERATION_COUNT):
        segmented_runs = segment_by_lexicon(runs, [False] * len(runs), Lexicon(probabilities))
        phrases = [list(_separate_negations(words, general)) for words in segmented_runs]
        counts = Counter(chain.from_iterable(phrases))
        probabilities = _mix_frequencies(general, counts)

    frequencies = {
        word: max(round(probability * FREQUENCY_SCALE), 1)
        for word, probability in probabilities.items()
        if counts[word] > 1
        or (general.get(word, 0) >= MIN_GENERAL_FREQUENCY and (len(word) < 3 or tags.get(word) != _PERSON_TAG))
    }
    stop_words = {*_find_predicates(phrases), *_find_function_words(frequencies, tags), *_GENERIC_WORDS.split()}
    return frequencies, stop_words


def _find_predicates(phrases: Sequence[Sequence[str]]) -> set[str]:
    counts = Counter(chain.from_iterable(phrases))
    marked_counts = Counter(
        word for words in phrases for marker, word in pairwise(words) if marker in _PREDICATE_MARKERS
    )
    return {
        word
        for word, count in marked_counts.items()
        if count >= max(MIN_PREDICATE_COUNT, MIN_PREDICATE_SHARE * counts[word])
    }


def _find_function_words(words: Collection[str], tags: Mapping[str, str]) -> set[str]:
    return {word for word in words if tags.get(word, "n")[0] in _FUNCTION_TAGS or _PHRASE_PATTERN.fullmatch(word)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--output", type=Path, default=LEXICON_PATH)
    arguments = parser.parse_args()
    write_lexicon(arguments.output, *learn_lexicon(read_training_runs(arguments.data_directory), *read_dictionary()))


if __name__ == "__main__":
    main()
