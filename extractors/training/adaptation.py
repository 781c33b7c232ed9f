"""Adapt a model to a user's labelled reports."""

from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Annotated

import msgspec
import torch

from extractors.evaluation import LabelledReport
from extractors.model_files import ModelConfig, read_config, resolve_model_directory
from extractors.tagger import MAX_TEXT_LENGTH
from extractors.training.batches import Batch, build_batches, list_pieces, move_batch
from extractors.training.corpus import read_packaged_reports
from extractors.training.distillation import label_batch
from extractors.training.export import export_model, load_network, load_tokenizer
from extractors.training.optimization import Schedule, get_device, train_network
from ontology.errors import SafetyKgError

TOKEN_BUDGET = 800
REPLAY_REPORTS_PER_REPORT = 2


class StepLabel(msgspec.Struct):
    """A step, as a labelled report gives it."""

    concept: str
    spans: list[tuple[int, int]]


class SpanLabel(msgspec.Struct, array_like=True):
    """An entity or a passage; a trailing confidence is ignored."""

    start: int
    end: int
    name: str


class LinkLabel(msgspec.Struct, array_like=True):
    """A link; a trailing confidence is ignored."""

    cause: int
    effect: int


class ReportLabels(msgspec.Struct):
    """The fields of a labelled report that training reads."""

    text: Annotated[str, msgspec.Meta(max_length=MAX_TEXT_LENGTH)]
    entities: list[SpanLabel] = []
    entity_types: list[str] = []
    steps: list[StepLabel] = []
    links: list[LinkLabel] = []
    passages: list[SpanLabel] = []


def find_label_error(report: LabelledReport, config: ModelConfig) -> str | None:
    try:
        labels = msgspec.convert(report, ReportLabels)
    except msgspec.ValidationError as error:
        return str(error)
    if not report.keys() & {"entities", "steps", "passages"}:
        return "it has none of the fields `entities`, `steps` and `passages`"
    for kind, names, known_names in (
        ("step concept", [step.concept for step in labels.steps], config.concepts),
        ("entity type", [entity.name for entity in labels.entities] + labels.entity_types, config.entity_types),
        ("passage tag", [passage.name for passage in labels.passages], config.passage_tags),
    ):
        if unknown_names := [name for name in names if name not in known_names]:
            return f"the model has no {kind} {unknown_names[0]!r}"
    spans = [(span.start, span.end) for span in labels.entities + labels.passages]
    for start, end in spans + [span for step in labels.steps for span in step.spans]:
        if not 0 <= start < end <= len(labels.text):
            return f"span [{start}, {end}] is not a part of its {len(labels.text)} characters"
    for link in labels.links:
        if not (0 <= link.cause < len(labels.steps) and 0 <= link.effect < len(labels.steps)):
            return f"link [{link.cause}, {link.effect}] does not index its {len(labels.steps)} steps"
    return None


def validate_reports(reports: list[LabelledReport], model_directory: Path | None = None) -> None:
    """Raise SafetyKgError unless `reports` is not empty and every label is one that the model can learn."""
    if not reports:
        raise SafetyKgError("There are no labelled reports to train on. Give at least one.")
    config = read_config(model_directory)
    for number, report in enumerate(reports, 1):
        if error := find_label_error(report, config):
            raise SafetyKgError(f"Labelled report {number} is invalid: {error}. Correct or remove it.")


def adapt_model(
    reports: list[LabelledReport],
    output_directory: Path,
    model_directory: Path | None = None,
    epoch_count: int = 6,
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
    replay_count = min(len(packaged_reports), REPLAY_REPORTS_PER_REPORT * len(reports))

    @torch.no_grad()
    def complete_targets(batch: Batch) -> Batch:
        return label_batch([network], batch, pieces) | {"embedding": network(batch["token_ids"]).embedding}

    batches = [
        complete_targets(move_batch(batch, device))
        for _ in range(epoch_count)
        for batch in build_batches(
            reports + rng.sample(packaged_reports, replay_count), tokenizer, network.config, TOKEN_BUDGET, rng
        )
    ]
    train_network(network, batches, Schedule(5e-5, 1e-4, 5e-4, epoch_count=1, token_dropout=0.04), on_progress)
    export_model(network, tokenizer, output_directory)
