"""Adapting the tagger to a site's own labels, and scoring it on the reports held back from that training."""

import shutil
import uuid
from collections.abc import Sequence
from pathlib import Path

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from extractors.evaluation import LabelledReport, predict_reports, score_extractions
from extractors.formatting import format_extraction
from extractors.labels import validate_reports
from kg.answers.answer import Answer, build_answer, format_count
from kg.models import TAGGER_DIRECTORY_PREFIX, Models
from kg.readers.files import read_text
from kg.store import compute_text_digest
from kg.workspace import Workspace
from ontology import load_ontology
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

TRAINING_SETTING = "training"
MIN_REPORT_COUNT = 10
# One report in this many is held back.
HOLDOUT_INTERVAL = 5


class TrainingRecord(Struct, frozen=True):
    """`path` is the labelled file, or None for the corrections; `digests` identify the texts trained on."""

    path: str | None = None
    digests: list[str] = []


class ScoreRow(Struct, frozen=True):
    """One metric, in percent; `adapted` is None for a graph that uses the shipped model."""

    metric: str
    shipped: float
    adapted: float | None


def _get_digest(report: LabelledReport) -> str:
    return compute_text_digest(normalize_term(report["text"])).hex()[:12]


def _read_labelled_file(path: Path) -> list[LabelledReport]:
    reports = []
    for number, line in enumerate(read_text(path, None).split("\n"), 1):
        try:
            reports += [msgspec.json.decode(line, type=dict)] if line.strip() else []
        except msgspec.DecodeError as error:
            raise SafetyKgError(f"line {number} is not one JSON object, as `kg extract` writes: {error}") from error
    return reports


def _list_corrected_reports(workspace: Workspace) -> list[LabelledReport]:
    """A corrected report counts as reviewed: its other steps and links are taken to be right."""
    with workspace.read() as snapshot:
        keys = {correction.key for correction in snapshot.store.list_corrections() if not correction.is_stale}
        documents = [snapshot.get_document(key) for key in sorted(keys)]
    labels = [format_extraction(document.extraction) for document in documents]
    return [
        {"text": document.report.text, "steps": label["steps"], "links": label["links"]}
        for document, label in zip(documents, labels, strict=True)
    ]


def load_labelled_reports(workspace: Workspace, path: Path | None) -> list[LabelledReport]:
    """Return the reports of `path`, or else the graph's corrected reports."""
    try:
        reports = _read_labelled_file(path) if path else _list_corrected_reports(workspace)
        validate_reports(reports)
    except SafetyKgError as error:
        raise SafetyKgError(f"{path or 'Corrections'}: {error}") from error
    ontology = load_ontology()
    for index, report in enumerate(reports):
        report["id"] = index
        for step in report.get("steps", ()):
            step["phase"] = ontology.get_phase(step["concept"])
    return reports


def _compare_models(workspace: Workspace, reports: list[LabelledReport], notes: Sequence[str]) -> Answer[ScoreRow]:
    def score_model(models: Models) -> dict[str, float]:
        return score_extractions(reports, predict_reports(models.load_extractor().tagger, reports))

    directory = workspace.load_models().tagger_directory
    adapted = score_model(Models(directory)) if directory else {}
    rows = [ScoreRow(metric, score, adapted.get(metric)) for metric, score in score_model(Models()).items()]
    hint = "`kg train --reset` returns to the shipped model." if directory else "This graph uses the shipped model."
    title = f"Scores on {format_count(len(reports))} held back from training"
    return build_answer(title, ScoreRow, rows, [*notes, hint])


def evaluate_model(workspace: Workspace, path: Path | None = None) -> Answer[ScoreRow]:
    """Score the graph's tagger and the shipped one on `path`, by default the labels of the last training."""
    record = TrainingRecord()
    if workspace.has_store:
        with workspace.open_store() as store:
            record = store.get_setting(TRAINING_SETTING, TrainingRecord) or record
    path = path or (Path(record.path) if record.path else None)
    reports, digests = load_labelled_reports(workspace, path), set(record.digests)
    if not (held_back := [report for report in reports if _get_digest(report) not in digests]):
        raise SafetyKgError(
            f"The model was trained on every report of {path or 'the corrections'}. Give other reports."
        )
    trained_count = len(reports) - len(held_back)
    notes = [f"Left out: {format_count(trained_count)} that the model was trained on."] if trained_count else []
    if path is None:
        notes.append("Steps that were not corrected count as right, which favours the model that extracted them.")
    return _compare_models(workspace, held_back, notes)


def train_model(workspace: Workspace, path: Path | None = None) -> Answer[ScoreRow]:
    """Adapt the shipped tagger to `path` or to the corrections, extract the graph with it, and score it."""
    reports = load_labelled_reports(workspace, path)
    # Repeats of a text share a digest, so none is on both sides of the split.
    digests = sorted(set(map(_get_digest, reports)))
    if len(digests) < MIN_REPORT_COUNT:
        raise SafetyKgError(f"Training needs {MIN_REPORT_COUNT} labelled reports or more; there are {len(digests)}.")
    trained = set(digests) - set(digests[::HOLDOUT_INTERVAL])
    try:
        from extractors.training.adaptation import adapt_model
    except ImportError as error:
        raise SafetyKgError("Training needs torch. Install safety-kg with the extra 'train'.") from error
    directory = workspace.directory / f"{TAGGER_DIRECTORY_PREFIX}{uuid.uuid4().hex[:16]}"
    try:
        with workspace.lock():
            adapt_model(
                [report for report in reports if _get_digest(report) in trained],
                directory,
                on_progress=lambda fraction: workspace.progress("Training", int(100 * fraction), 100),
            )
    except BaseException:
        shutil.rmtree(directory, ignore_errors=True)
        raise
    _switch_tagger(workspace, directory.name, TrainingRecord(str(path.resolve()) if path else None, sorted(trained)))
    return evaluate_model(workspace)


def reset_model(workspace: Workspace) -> None:
    """Return to the shipped tagger."""
    if workspace.has_store:
        _switch_tagger(workspace, None, TrainingRecord())


def _switch_tagger(workspace: Workspace, directory_name: str | None, record: TrainingRecord) -> None:
    models = replace(workspace.load_stored_models(), tagger_directory=directory_name)
    workspace.update(lambda store: store.put_setting(TRAINING_SETTING, record), models=models)
