"""Fit the concept logit weights, the confidences and their thresholds on dev reports."""

from collections.abc import Callable, Sequence
from pathlib import Path

import torch
from msgspec.structs import replace
from torch import Tensor
from torch.nn import functional

from extractors.decoding import calibrate_confidence, compute_logit
from extractors.evaluation import LabelledReport, judge_items, predict_reports, score_extractions
from extractors.model_files import Calibration, read_config, write_config
from extractors.tagger import Tagger
from extractors.training.batches import IGNORE_INDEX, Batch
from extractors.training.network import Network

THRESHOLDS = [index / 100 for index in range(10, 71)]
# A wrong item misleads more than a missed one, so the highest threshold this close to the best F1 is taken.
F1_TOLERANCE = 0.001
STEP_THRESHOLDS = (0.2, 0.25, 0.3, 0.35, 0.4)

type Judgements = list[tuple[float, bool]]


def minimize_loss(compute_loss: Callable[[Tensor], Tensor], parameter_count: int) -> list[float]:
    parameters = torch.zeros(parameter_count, requires_grad=True)
    optimizer = torch.optim.LBFGS([parameters], max_iter=100, line_search_fn="strong_wolfe")

    def compute_gradient() -> Tensor:
        optimizer.zero_grad()
        loss = compute_loss(parameters) + 1e-5 * parameters.square().sum()
        loss.backward()
        return loss

    optimizer.step(compute_gradient)
    return [round(value, 4) for value in parameters.tolist()]


def fit_concept_logit_weights(network: Network, batches: Sequence[Batch]) -> None:
    """Set the weights that give the labelled spans of `batches` their highest likelihood."""
    logits, targets = [], []
    with torch.no_grad():
        for batch in batches:
            concept_logits, _ = network.step_head(network(batch["token_ids"]).hidden, batch["spans"])
            ngram_logits = network.step_head.classify_ngrams(batch["ngram_buckets"], batch["ngram_row_counts"])
            is_span = batch["concepts"] != IGNORE_INDEX
            logits.append(torch.stack([concept_logits, ngram_logits], -1)[is_span].cpu())
            targets.append(batch["concepts"][is_span].cpu())
    features, concepts = torch.cat(logits), torch.cat(targets)
    head_weight, ngram_weight = minimize_loss(lambda weights: functional.cross_entropy(features @ weights, concepts), 2)
    network.config = replace(network.config, concept_logit_weights=(head_weight, ngram_weight))


def fit_confidence(expected_count: int, *columns: Judgements) -> tuple[tuple[float, ...], float]:
    """Return logistic coefficients and a threshold; `columns` judge the same items by different probabilities."""
    rows = [[probability for probability, _ in row] for row in zip(*columns, strict=True)]
    features = torch.tensor([[*map(compute_logit, row), 1.0] for row in rows]).reshape(-1, len(columns) + 1)
    is_right = torch.tensor([float(is_right) for _, is_right in columns[0]])
    coefficients = minimize_loss(
        lambda weights: functional.softplus((1 - 2 * is_right) * (features @ weights)).sum() / max(len(rows), 1),
        len(columns) + 1,
    )
    confidences = torch.tensor([calibrate_confidence(coefficients, *row) for row in rows])
    kept = {threshold: is_right[confidences >= threshold] for threshold in THRESHOLDS}
    scores = {threshold: 2 * float(items.sum()) / (expected_count + len(items)) for threshold, items in kept.items()}
    return tuple(coefficients), max(
        key for key, score in scores.items() if score >= max(scores.values()) - F1_TOLERANCE
    )


def calibrate_model(model_directory: Path, reports: list[LabelledReport]) -> None:
    """Rewrite the calibration in `model_directory`, from its int8 model's extractions of `reports`."""
    config = read_config(model_directory)

    def extract_reports(calibration: Calibration) -> list[LabelledReport]:
        write_config(replace(config, calibration=calibration), model_directory)
        return predict_reports(Tagger(model_directory), reports)

    def score_calibration(calibration: Calibration) -> float:
        # A dropped step also loses its links, so step F1 alone would choose too high a threshold.
        scores = score_extractions(reports, extract_reports(calibration))
        return scores["steps"] + scores.get("links", 0)

    def judge_reports(calibration: Calibration) -> dict[str, Judgements]:
        pairs = list(zip(reports, extract_reports(calibration), strict=True))
        return {
            field: [
                item
                for expected, predicted in pairs
                if field in expected
                for item in judge_items(expected, predicted, field)
            ]
            for field in ("entities", "steps", "links")
        }

    def fit_field(field: str, *runs: dict[str, Judgements]) -> tuple[tuple[float, ...], float]:
        return fit_confidence(sum(len(report.get(field, [])) for report in reports), *(run[field] for run in runs))

    # With these coefficients, a step's confidence is its concept's probability, then its span's.
    runs = [judge_reports(Calibration(step_coefficients=values)) for values in ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))]
    step_coefficients, _ = fit_field("steps", *runs)
    entity_coefficients, entity_threshold = fit_field("entities", runs[0])
    calibration = Calibration(step_coefficients, entity_coefficients, entity_threshold=entity_threshold)
    candidates = [replace(calibration, step_threshold=threshold) for threshold in STEP_THRESHOLDS]
    calibration = replace(max(candidates, key=score_calibration), link_threshold=0.0)
    link_coefficients, link_threshold = fit_field("links", judge_reports(calibration))
    calibration = replace(calibration, link_coefficients=link_coefficients, link_threshold=link_threshold)
    write_config(replace(config, calibration=calibration), model_directory)
