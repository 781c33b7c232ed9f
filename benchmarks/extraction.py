"""Score the tagger: dev and transfer sets, phases, calibration, denial pairs, speed and, optionally, adaptation."""

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from random import Random
from statistics import fmean

from extractors.evaluation import LabelledReport, judge_items, predict_reports, score_extractions
from extractors.tagger import Tagger
from extractors.training.corpus import read_evaluation_sets, read_reports

DENIAL_PAIRS_PATH = Path(__file__).with_name("data") / "denial_pairs.jsonl"
METRICS = ("entities", "steps", "phases", "links", "order", "passages")
PHASES = ("Action", "Condition", "Event", "Consequence", "Response", "Measure")
CALIBRATION_BIN_COUNT = 5
ADAPTATION_REPORT_COUNT = 100

type Table = dict[str, dict[str, float]]
type ReportSets = dict[str, list[LabelledReport]]


def print_table(title: str, table: Table, columns: tuple[str, ...] = ()) -> None:
    columns = columns or tuple(dict.fromkeys(column for row in table.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}")
    for name, row in table.items():
        print(f"| {name} | {' | '.join(f'{row[column]:.1f}' if column in row else '' for column in columns)} |")


def score_phases(expected: list[LabelledReport], predicted: list[LabelledReport]) -> dict[str, float]:
    """Return the step F1 of each phase that has at least ten labelled steps."""
    scores = {}
    for phase in PHASES:
        expected_steps, predicted_steps = (
            [
                {"id": report["id"], "steps": [step for step in report["steps"] if step["phase"] == phase]}
                for report in reports
                if "steps" in report
            ]
            for reports in (expected, predicted)
        )
        if sum(len(report["steps"]) for report in expected_steps) >= 10:
            scores[phase] = score_extractions(expected_steps, predicted_steps)["steps"]
    return scores


def measure_calibration(
    expected: list[LabelledReport], predicted: list[LabelledReport], field: str
) -> dict[str, float]:
    """Return the percentage of right items in each confidence bin, and the expected calibration error."""
    bins = defaultdict(list)
    for report, prediction in zip(expected, predicted, strict=True):
        for confidence, is_right in judge_items(report, prediction, field) if field in report else ():
            bins[min(int(confidence * CALIBRATION_BIN_COUNT), CALIBRATION_BIN_COUNT - 1)].append((confidence, is_right))
    row = {
        f"{index / CALIBRATION_BIN_COUNT} to {(index + 1) / CALIBRATION_BIN_COUNT}": 100
        * fmean(is_right for _, is_right in items)
        for index, items in sorted(bins.items())
    }
    errors = [abs(sum(confidence - is_right for confidence, is_right in items)) for items in bins.values()]
    return row | {"calibration error": 100 * sum(errors) / sum(map(len, bins.values()))}


def score_denial_pairs(tagger: Tagger) -> Table:
    """A pair is right when its asserted text has a step of its concept, and its denied text has none."""
    outcomes = defaultdict(list)
    for pair in read_reports([DENIAL_PAIRS_PATH]):
        in_asserted, in_denied = (
            any(step.concept == pair["concept"] for step in tagger.extract(pair[side]).steps)
            for side in ("asserted", "denied")
        )
        for group in ("all", pair["lang"], pair["kind"]):
            outcomes[group].append((in_asserted and not in_denied, in_asserted, not in_denied))
    columns = ("pair right", "asserted found", "denied left out")
    return {
        f"{group} ({len(rows)})": {
            name: 100 * fmean(values) for name, values in zip(columns, zip(*rows, strict=True), strict=True)
        }
        for group, rows in sorted(outcomes.items(), key=lambda item: (item[0] != "all", len(item[0]) > 2, item[0]))
    }


def measure_adaptation(sets: ReportSets, model_directory: Path | None) -> Table:
    """Adapt to 100 transfer reports; score on the others, and on en.dev to show what is forgotten."""
    from extractors.training.adaptation import adapt_model

    reports = Random(0).sample(sets["en.transfer"], len(sets["en.transfer"]))
    scored_sets = {"held-back transfer": reports[ADAPTATION_REPORT_COUNT:], "en.dev": sets["en.dev"]}
    with tempfile.TemporaryDirectory() as directory:
        adapt_model(reports[:ADAPTATION_REPORT_COUNT], Path(directory), model_directory)
        taggers = {"before": Tagger(model_directory), "after": Tagger(Path(directory))}
    return {
        f"{name}, {stage}": score_extractions(expected, predict_reports(tagger, expected))
        for name, expected in scored_sets.items()
        for stage, tagger in taggers.items()
    }


def print_scores(tagger: Tagger, sets: ReportSets) -> None:
    predictions, rates = {}, {}
    for name, reports in sets.items():
        start_time = time.process_time()
        predictions[name] = predict_reports(tagger, reports)
        rates[name] = {"reports a CPU second": len(reports) / (time.process_time() - start_time)}
    scores = {name: score_extractions(sets[name], predictions[name]) for name in sets}
    gas_reports = [report for report in sets["ja.dev"] if report["source"] == "hpg-spans"]
    print_table("set", scores | {"ja.dev, gas plants": score_extractions(gas_reports, predictions["ja.dev"])}, METRICS)
    print_table("step F1", {name: score_phases(sets[name], predictions[name]) for name in sets}, PHASES)
    transfer = sets["en.transfer"], predictions["en.transfer"]
    calibration = {field: measure_calibration(*transfer, field) for field in ("entities", "steps", "links")}
    print_table("en.transfer, right", calibration, tuple(sorted({key for row in calibration.values() for key in row})))
    print_table("denial pairs", score_denial_pairs(tagger))
    print_table("speed", rates)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_directory", type=Path)
    parser.add_argument("--model", type=Path, help="a model directory; default: the shipped model")
    parser.add_argument("--adapt", action="store_true", help="also measure adaptation; needs the `train` extra")
    arguments = parser.parse_args()
    sets = read_evaluation_sets(arguments.data_directory)
    print_scores(Tagger(arguments.model), sets)
    if arguments.adapt:
        print_table("adaptation", measure_adaptation(sets, arguments.model), METRICS[:4])


if __name__ == "__main__":
    main()
