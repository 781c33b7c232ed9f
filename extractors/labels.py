"""Validate a user's labelled reports."""

from pathlib import Path
from typing import Annotated

import msgspec

from extractors.evaluation import LabelledReport
from extractors.model_files import ModelConfig, read_config
from extractors.tagger import MAX_TEXT_LENGTH
from ontology.errors import SafetyKgError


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
        raise SafetyKgError("There are no labelled reports. Give at least one.")
    config = read_config(model_directory)
    for number, report in enumerate(reports, 1):
        if error := find_label_error(report, config):
            raise SafetyKgError(f"Labelled report {number} is invalid: {error}. Correct or remove it.")
