"""Score extractions against labelled reports."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from statistics import fmean
from typing import Any

from extractors.formatting import format_extraction
from extractors.tagger import Tagger

type LabelledReport = dict[str, Any]


def predict_reports(tagger: Tagger, reports: Iterable[LabelledReport]) -> list[LabelledReport]:
    """Return the `id` and the extracted fields of each report."""
    return [{"id": report["id"], **format_extraction(tagger.extract(report["text"]))} for report in reports]


def collect_offsets(spans: Iterable[Sequence[Any]]) -> set[int]:
    return {offset for span in spans for offset in range(span[0], span[1])}


def match_steps(expected: LabelledReport, predicted: LabelledReport, field: str | None = None) -> dict[int, int]:
    """Map predicted to expected step indexes, one to one, highest Jaccard index first.

    Two steps can match when they share half of the shorter one's characters and, if given, the value of `field`.
    """
    expected_offsets = [collect_offsets(step["spans"]) for step in expected["steps"]]
    candidates = []
    for predicted_index, step in enumerate(predicted.get("steps", [])):
        offsets = collect_offsets(step["spans"])
        for expected_index, other in enumerate(expected_offsets):
            overlap = len(offsets & other)
            is_comparable = field is None or step[field] == expected["steps"][expected_index][field]
            if is_comparable and overlap and 2 * overlap >= min(len(offsets), len(other)):
                candidates.append((overlap / len(offsets | other), predicted_index, expected_index))
    matches: dict[int, int] = {}
    for _, predicted_index, expected_index in sorted(candidates, reverse=True):
        if expected_index not in matches.values():
            matches.setdefault(predicted_index, expected_index)
    return matches


def judge_items(expected: LabelledReport, predicted: LabelledReport, field: str) -> list[tuple[float, bool]]:
    """Return the confidence of each predicted item of `field` (entities, steps or links), and whether it is right."""
    items = predicted.get(field, [])
    if field == "steps":
        matches = match_steps(expected, predicted, "concept")
        return [(step.get("confidence", 1.0), index in matches) for index, step in enumerate(items)]
    if field == "links":
        matches = match_steps(expected, predicted)
        links = {tuple(link[:2]) for link in expected.get("links", [])}
        confidences = {tuple(link[:2]): link[2] if len(link) > 2 else 1.0 for link in items}
        return [(value, tuple(map(matches.get, ends)) in links) for ends, value in confidences.items()]
    entities, types = {tuple(entity[:3]) for entity in expected["entities"]}, expected.get("entity_types")
    confidences = {tuple(entity[:3]): entity[3] if len(entity) > 3 else 1.0 for entity in items}
    return [(value, entity in entities) for entity, value in confidences.items() if not types or entity[2] in types]


def count_matches(expected: LabelledReport, predicted: LabelledReport) -> Iterator[tuple[str, int, int]]:
    """Yield the numerator and the denominator that one report adds to each micro-averaged metric."""

    def count_f1(field: str, expected_count: int) -> tuple[str, int, int]:
        judgements = judge_items(expected, predicted, field)
        return field, 2 * sum(is_right for _, is_right in judgements), expected_count + len(judgements)

    if "entities" in expected:
        yield count_f1("entities", len({tuple(entity[:3]) for entity in expected["entities"]}))
    if "steps" in expected:
        yield count_f1("steps", len(expected["steps"]))
        step_count = len(expected["steps"]) + len(predicted.get("steps", []))
        yield "phases", 2 * len(match_steps(expected, predicted, "phase")), step_count
        yield count_f1("links", len({tuple(link[:2]) for link in expected.get("links", [])}))
        order = [index for _, index in sorted(match_steps(expected, predicted).items())]
        is_ordered = [earlier < later for earlier, later in combinations(order, 2)]
        yield "order", sum(is_ordered), len(is_ordered)


def score_passages(expected: LabelledReport, predicted: LabelledReport) -> Iterator[tuple[str, float]]:
    """Yield the character F1 of the cause and of the effect, where `expected` has such a passage."""
    for metric in ("cause", "effect"):
        expected_offsets, offsets = (
            collect_offsets(span for span in report.get("passages", []) if (span[2] == "Cause") == (metric == "cause"))
            for report in (expected, predicted)
        )
        if expected_offsets:
            yield metric, 2 * len(expected_offsets & offsets) / (len(expected_offsets) + len(offsets))


def score_extractions(expected: list[LabelledReport], predicted: list[LabelledReport]) -> dict[str, float]:
    """Return, in percent, the metrics that the fields of `expected` allow. Reports are joined by `id`.

    `entities` (exact), `steps` (same concept), `phases` and `links` are micro F1. `order` is the share of pairs of
    matched steps in the expected order. `cause` and `effect` are mean character F1, and `passages` is their mean.
    """
    predictions = {report["id"]: report for report in predicted}
    numerators: Counter[str] = Counter()
    denominators: Counter[str] = Counter()
    passage_scores = defaultdict(list)
    for report in expected:
        prediction = predictions.get(report["id"], {})
        for metric, numerator, denominator in count_matches(report, prediction):
            numerators[metric] += numerator
            denominators[metric] += denominator
        for metric, score in score_passages(report, prediction):
            passage_scores[metric].append(score)
    scores = {metric: numerators[metric] / count for metric, count in denominators.items() if count}
    scores |= {metric: fmean(values) for metric, values in passage_scores.items()}
    if "cause" in scores and "effect" in scores:
        scores["passages"] = (scores["cause"] + scores["effect"]) / 2
    return {metric: round(100 * score, 1) for metric, score in scores.items()}
