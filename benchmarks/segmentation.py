"""Accuracy of segmentation and speed of term discovery: `python -m benchmarks.segmentation DATA_DIRECTORY`."""

import argparse
import time
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise
from pathlib import Path
from typing import NamedTuple, get_args

from benchmarks.corpus import read_records
from extractors.segmentation.matching import TermMatcher
from extractors.segmentation.methods import Method
from extractors.segmentation.terms import discover_terms
from kg.segmentation import segment_reports


class Scores(NamedTuple):
    """Word F1, in percent."""

    strict: float
    lenient: float


def _list_spans(words: Sequence[str]) -> set[tuple[int, int]]:
    return set(pairwise(accumulate(map(len, words), initial=0)))


def score_words(pairs: Iterable[tuple[Sequence[str], Sequence[str]]]) -> Scores:
    """Score (predicted, expected) word lists.

    The lenient measure ignores a unit that is part of one true word or a run of whole true words. It therefore counts
    only the units that cross a true boundary otherwise, and the true words that those overlap.
    """
    correct_count = total_count = error_count = 0
    for predicted_words, expected_words in pairs:
        if "".join(predicted_words) != "".join(expected_words):
            raise ValueError(f"{predicted_words} and {expected_words} hold different characters.")
        predicted, expected = _list_spans(predicted_words), _list_spans(expected_words)
        boundaries = {offset for span in expected for offset in span}
        crossing = [
            (start, end)
            for start, end in predicted
            if not {start, end} <= boundaries and not boundaries.isdisjoint(range(start + 1, end))
        ]
        missed = [
            (start, end) for start, end in expected if any(start < right and left < end for left, right in crossing)
        ]
        correct_count += len(predicted & expected)
        total_count += len(predicted) + len(expected)
        error_count += len(crossing) + len(missed)
    return Scores(200 * correct_count / total_count, 200 * correct_count / (2 * correct_count + error_count))


def score_method(data_directory: Path, method: Method) -> Scores:
    """Segment all catering findings, and score those that have manual words."""
    records = read_records(data_directory / "segmentation" / "catering.jsonl")
    rows = segment_reports([(record["id"], record["text"]) for record in records], method)
    return score_words(
        (row.words, record["words"]) for row, record in zip(rows, records, strict=True) if "words" in record
    )


def measure_discovery(data_directory: Path, source: str, language: str) -> None:
    texts = [record["text"] for record in read_records(data_directory / "reports" / f"{source}.jsonl.gz")]
    for sample in (texts[: len(texts) // 2], texts):
        start_time = time.process_time()
        terms = discover_terms(sample, [language] * len(sample))
        discovery_time = time.process_time()
        matcher = TermMatcher(terms)
        match_count = sum(len(matcher.find_spans(text, language)) for text in sample)
        print(
            f"{source}: {len(sample):,} reports, {sum(map(len, sample)):,} characters, {len(terms[language]):,} terms "
            f"in {discovery_time - start_time:.2f} s, {match_count:,} matches in "
            f"{time.process_time() - discovery_time:.2f} s"
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    data_directory = parser.parse_args().data_directory
    print(f"{'method':20} strict lenient")
    for method in get_args(Method):
        scores = score_method(data_directory, method)
        print(f"{method:20} {scores.strict:6.1f} {scores.lenient:7.1f}")
    measure_discovery(data_directory, "sodic", "zh")
    measure_discovery(data_directory, "mhlw", "ja")


if __name__ == "__main__":
    main()
