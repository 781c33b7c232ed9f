"""Next-step prediction and ordering beside the published bigram models: `python -m benchmarks.sequences DATA`."""

import sys
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from statistics import mean

import numpy as np

from benchmarks.corpus import Record, read_records
from kg.models import Models
from ontology import load_ontology
from queries.ordering import find_best_order
from queries.sequence_model import ModelName, estimate_outcomes
from queries.sequences import END, Sequences

MODEL_NAMES: tuple[ModelName, ...] = ("bigram", "laplace", "history")
# The published task has these phases, and about this many steps a report.
ORDERED_PHASES = ("Action", "Event", "Consequence")
ORDERED_LENGTHS = range(2, 8)
CALIBRATION_BIN_COUNT = 10


def list_steps(report: Record, phases: Sequence[str] | None = None) -> list[Record]:
    return [step for step in report["steps"] if phases is None or step["phase"] in phases]


def build_sequences(reports: Sequence[Record], phases: Sequence[str] | None = None) -> Sequences:
    texts = ["".join(f",{step['concept']}" for step in list_steps(report, phases)) for report in reports]
    return Sequences.parse(range(len(texts)), texts, load_ontology())


def score_next_steps(sequences: Sequences, reports: Sequence[Record], model: ModelName) -> str:
    estimates, expected = [], []
    for report in reports:
        codes = sequences.get_codes([*(step["concept"] for step in report["steps"]), END])
        for length in range(1, len(codes)):
            history = [[code] for code in codes[:length]]
            estimates.append(estimate_outcomes(sequences, history, list(range(len(sequences.outcomes))), model=model))
            expected.append(codes[length])
    hits = np.argsort(-np.array(estimates), kind="stable") == np.array(expected)[:, None]
    confidences = np.max(estimates, axis=1)
    bins = (confidences * CALIBRATION_BIN_COUNT).astype(int)
    calibration_error = np.abs(np.bincount(bins, confidences - hits[:, 0])).sum() / len(bins)
    return f"top 1 {hits[:, 0].mean():.1%}, top 5 {hits[:, :5].any(1).mean():.1%}, ECE {calibration_error:.1%}"


def format_order_scores(pairs: Sequence[tuple[list[str], list[str]]]) -> str:
    sequence_accuracy = mean(expected == predicted for expected, predicted in pairs)
    adjacent = [pair in set(pairwise(predicted)) for expected, predicted in pairs for pair in pairwise(expected)]
    return f"sequence {sequence_accuracy:.1%}, pairwise {mean(adjacent):.1%} ({len(pairs)} reports)"


def order_by_model(sequences: Sequences, steps: Sequence[Record], model: ModelName) -> list[str]:
    concepts = sorted(step["concept"] for step in steps)
    indexes, _ = find_best_order(sequences, [[code] for code in sequences.get_codes(concepts)], model)
    return [concepts[index] for index in indexes]


def order_by_tagger(text: str, steps: Sequence[Record]) -> list[str]:
    """Rank each labelled step as the extracted step nearest to it in the text, so a missed step is ranked too."""
    extracted = Models().load_extractor().extract(text).steps

    def get_rank(step: Record) -> tuple[int, int]:
        overlaps = [
            max(
                min(end, other_end) - max(start, other_start)
                for start, end in step["spans"]
                for other_start, other_end in other.spans
            )
            for other in extracted
        ]
        return int(np.argmax(overlaps or [0])), step["spans"][0][0]

    return [step["concept"] for step in sorted(steps, key=get_rank)]


def main(data_directory: Path) -> None:
    training = [
        report
        for report in read_records(data_directory / "labelled/en.train.jsonl")
        if "steps" in report and report["source"] != "model-written"
    ]
    dev = read_records(data_directory / "labelled/en.dev.jsonl")
    sequences = build_sequences(training)
    for model in MODEL_NAMES:
        print(f"next step, {model}: {score_next_steps(sequences, dev, model)}")

    sequences = build_sequences(training, ORDERED_PHASES)
    cases = [(r["text"], steps) for r in dev if len(steps := list_steps(r, ORDERED_PHASES)) in ORDERED_LENGTHS]
    predictions = {
        **{model: [order_by_model(sequences, steps, model) for _, steps in cases] for model in MODEL_NAMES},
        "text order": [[s["concept"] for s in sorted(steps, key=lambda s: s["spans"][0])] for _, steps in cases],
        "tagger": [order_by_tagger(text, steps) for text, steps in cases],
    }
    expected = [[step["concept"] for step in steps] for _, steps in cases]
    for name, orders in predictions.items():
        print(f"order, {name}: {format_order_scores(list(zip(expected, orders, strict=True)))}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
