"""A sentence-transformers model in place of the tagger's own embedding. It needs the extra `embeddings`."""

import hashlib
import os
import tempfile
import threading
from pathlib import Path
from typing import Any

import numpy as np

from extractors.extraction import EMBEDDING_DTYPE
from ontology.errors import SafetyKgError

DIRECTORY_PREFIX = "embedder-"
# Some models declare no limit on their input.
MAX_WINDOW_LENGTH = 512
SPECIAL_TOKEN_COUNT = 4


def load_model(name: str | Path, *, allow_download: bool = False) -> Any:
    """Load the SentenceTransformer with the hub name or directory `name`; a model's own code is never run."""
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    try:
        from sentence_transformers import SentenceTransformer
        from transformers.utils.logging import disable_progress_bar
    except ImportError as error:
        raise SafetyKgError(
            "Another embedding model needs sentence-transformers. Install safety-kg with the extra 'embeddings'."
        ) from error
    disable_progress_bar()
    path = Path(name).expanduser()
    try:
        if path.is_dir():
            return SentenceTransformer(str(path), device="cpu", local_files_only=True)
        return SentenceTransformer(str(name), device="cpu", local_files_only=not allow_download)
    except Exception as error:  # the hub client, transformers and torch share no base class
        raise SafetyKgError(
            f"Cannot load the embedding model {str(name)!r}: {error}\n"
            "Give the hub name or the directory of a sentence-transformers model."
        ) from error


def save_model(model: Any, parent_directory: Path) -> str:
    """Save `model` under `parent_directory`, and return the directory's name, which is a digest of its files."""
    with tempfile.TemporaryDirectory(prefix=DIRECTORY_PREFIX, dir=parent_directory) as temporary_directory:
        directory = Path(temporary_directory, "model")
        model.save(str(directory), create_model_card=False)
        digest = hashlib.sha256()
        for path in sorted(filter(Path.is_file, directory.rglob("*"))):
            with path.open("rb") as file:
                digest.update(hashlib.file_digest(file, "sha256").digest())
        name = f"{DIRECTORY_PREFIX}{digest.hexdigest()[:16]}"
        if not (parent_directory / name).exists():
            directory.rename(parent_directory / name)
    return name


def split_windows(model: Any, text: str) -> list[str]:
    """Split `text` into the fewest parts of equal token count that `model` reads without truncation."""
    encoding = model.tokenizer(text, add_special_tokens=False, return_offsets_mapping=True, verbose=False)
    offsets = encoding["offset_mapping"]
    window_length = min(model.max_seq_length or MAX_WINDOW_LENGTH, MAX_WINDOW_LENGTH) - SPECIAL_TOKEN_COUNT
    window_count = -(-len(offsets) // window_length)
    starts = [0, *(offsets[index * len(offsets) // window_count][0] for index in range(1, window_count))]
    return [text[start:end] for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]


class Embedder:
    """Embeds one text at a time, so that a vector never depends on other texts. Threads may share an instance."""

    def __init__(self, directory: Path) -> None:
        if not directory.is_dir():
            raise SafetyKgError(
                f"The embedding model {directory} is missing. Run `kg build FILE --embedding-model NAME` again."
            )
        self._model = load_model(directory)
        # The tokenizer's truncation setting is shared state.
        self._lock = threading.Lock()

    def embed(self, text: str) -> bytes:
        """Return the unit vector of the whole of `text`, as `Extraction.embedding` stores it."""
        with self._lock:
            windows = split_windows(self._model, text)
            vector = self._model.encode(windows, normalize_embeddings=True, show_progress_bar=False).sum(0)
        return bytes((vector / np.linalg.norm(vector)).astype(EMBEDDING_DTYPE).tobytes())
