"""Adapt a model to a user's labelled reports."""

from collections.abc import Callable
from pathlib import Path
from random import Random

import torch

from extractors.evaluation import LabelledReport
from extractors.labels import validate_reports
from extractors.model_files import resolve_model_directory
from extractors.training.batches import build_batches, list_pieces, move_batch
from extractors.training.corpus import read_packaged_reports
from extractors.training.distillation import label_batch
from extractors.training.export import export_model, load_network, load_tokenizer
from extractors.training.optimization import Schedule, get_device, train_network
from ontology.errors import SafetyKgError

TOKEN_BUDGET = 600


def adapt_model(
    reports: list[LabelledReport],
    output_directory: Path,
    model_directory: Path | None = None,
    epoch_count: int = 4,
    on_progress: Callable[[float], None] | None = None,
) -> None:
    """Train the model in `model_directory`, or the shipped one, on `reports`, and write it to `output_directory`.

    `on_progress` receives the fraction of the training that is done. To limit forgetting, each pass also replays
    some of the packaged reports, and the embedding and any unlabelled tags keep their present values as targets.
    """
    validate_reports(reports, model_directory)
    if epoch_count < 1:
        raise SafetyKgError(f"epoch_count is {epoch_count}. Give 1 or more.")
    if output_directory.resolve() == resolve_model_directory(model_directory).resolve():
        raise SafetyKgError(f"{output_directory} holds the model to start from. Give another output directory.")
    output_directory.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    rng, device = Random(0), get_device()
    network, tokenizer = load_network(model_directory).to(device).eval(), load_tokenizer(model_directory)
    pieces = list_pieces(tokenizer)
    packaged_reports = read_packaged_reports("reports") + read_packaged_reports("pairs")
    replay_count = min(len(packaged_reports), len(reports))
    batches = [
        label_batch(network, move_batch(batch, device), pieces, with_features=False)
        for _ in range(epoch_count)
        for batch in build_batches(
            reports + rng.sample(packaged_reports, replay_count), tokenizer, network.config, TOKEN_BUDGET, rng
        )
    ]
    train_network(network, batches, Schedule(1e-4, 4e-4, 2e-3, epoch_count=1, token_dropout=0.04), on_progress)
    export_model(network, tokenizer, output_directory)
