"""The files of a model directory. Importing this module loads no inference library."""

import hashlib
from pathlib import Path

import msgspec

from ontology.errors import SafetyKgError

SHIPPED_MODEL_DIRECTORY = Path(__file__).with_name("weights")
CONFIG_FILE = "config.json"
TOKENIZER_FILE = "tokenizer.json"
ENCODER_FILE = "encoder.onnx"
STEP_HEAD_FILE = "step_head.onnx"
# Increment when the same weights would give another extraction.
DECODER_VERSION = 4


class Architecture(msgspec.Struct, frozen=True):
    """The dimensions of the encoder."""

    vocabulary_size: int
    hidden_size: int
    layer_count: int
    head_count: int
    head_size: int
    feed_forward_size: int


class Calibration(msgspec.Struct, frozen=True):
    """How network outputs become confidences, and which confidences are kept.

    The coefficients are those of logistic regressions, intercept last. A step's features are the logits of its
    concept's and its span's probabilities; an entity's and a link's feature is the logit of its probability.
    """

    step_coefficients: tuple[float, ...] = (1.0, 0.0, 0.0)
    entity_coefficients: tuple[float, ...] = (1.0, 0.0)
    link_coefficients: tuple[float, ...] = (1.0, 0.0)
    step_threshold: float = 0.0
    entity_threshold: float = 0.0
    link_threshold: float = 0.4


class ModelConfig(msgspec.Struct, frozen=True):
    """The order of the network's outputs, its dimensions, and the digest of the weight and tokenizer files."""

    entity_types: tuple[str, ...]
    passage_tags: tuple[str, ...]
    concepts: tuple[str, ...]
    architecture: Architecture
    # The factors of the step head's and the character n-grams' concept logits in their sum.
    concept_logit_weights: tuple[float, float] = (1.0, 0.0)
    calibration: Calibration = Calibration()
    weights_digest: str = ""


def resolve_model_directory(model_directory: Path | None) -> Path:
    """Return `model_directory`, or the shipped one for None, after checking that it holds every model file."""
    directory = model_directory or SHIPPED_MODEL_DIRECTORY
    for name in (CONFIG_FILE, TOKENIZER_FILE, ENCODER_FILE, STEP_HEAD_FILE):
        if not (directory / name).is_file():
            raise SafetyKgError(f"Model directory {directory} has no {name}. Give a directory that `kg train` wrote.")
    return directory


def read_config(model_directory: Path | None = None) -> ModelConfig:
    path = resolve_model_directory(model_directory) / CONFIG_FILE
    try:
        return msgspec.json.decode(path.read_bytes(), type=ModelConfig)
    except msgspec.DecodeError as error:
        raise SafetyKgError(f"{path} is invalid ({error}). Give a directory that `kg train` wrote.") from error


def write_config(config: ModelConfig, model_directory: Path) -> None:
    """Write `config` with the digest of the other files, which `model_directory` must already hold."""
    digest = hashlib.sha256()
    for name in (TOKENIZER_FILE, ENCODER_FILE, STEP_HEAD_FILE):
        digest.update((model_directory / name).read_bytes())
    content = msgspec.json.encode(msgspec.structs.replace(config, weights_digest=digest.hexdigest()))
    (model_directory / CONFIG_FILE).write_bytes(msgspec.json.format(content) + b"\n")


def get_model_version(model_directory: Path | None = None) -> str:
    """Return an identifier that changes with the weights, the calibration or the decoder."""
    digest = hashlib.sha256(msgspec.json.encode(read_config(model_directory)))
    return f"{DECODER_VERSION}-{digest.hexdigest()[:16]}"
