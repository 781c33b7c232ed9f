"""The models that a graph extracts with."""

import shutil
import threading
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct, structs

from extractors.embedder import DIRECTORY_PREFIX, Embedder
from extractors.extraction import Extraction
from extractors.model_files import get_model_version

if TYPE_CHECKING:
    from extractors.tagger import Tagger

MODELS_SETTING = "models"
TAGGER_DIRECTORY_PREFIX = "tagger-"
_LOAD_LOCK = threading.Lock()


@dataclass(frozen=True)
class Extractor:
    """The tagger, whose embedding is replaced by that of `embedder` if there is one."""

    tagger: Tagger
    embedder: Embedder | None

    def extract(self, text: str) -> Extraction:
        extraction = self.tagger.extract(text)
        return structs.replace(extraction, embedding=self.embedder.embed(text)) if self.embedder else extraction


class Models(Struct, frozen=True):
    """Directories are relative to the graph directory until `resolve_paths`.

    Attributes:
        tagger_directory: An adapted tagger; None is the shipped one.
        embedder_directory: A sentence-transformers model, named by its digest; None is the tagger's own embedding.
    """

    tagger_directory: str | None = None
    embedder_directory: str | None = None

    def resolve_paths(self, graph_directory: Path) -> Self:
        return type(self)(*(name and str(graph_directory / name) for name in structs.astuple(self)))

    def delete_other_directories(self, graph_directory: Path) -> None:
        """Delete the models in `graph_directory` that these unresolved ones replaced."""
        for prefix in (TAGGER_DIRECTORY_PREFIX, DIRECTORY_PREFIX):
            for directory in graph_directory.glob(f"{prefix}{'[0-9a-f]' * 16}"):
                if directory.name not in structs.astuple(self):
                    # Windows cannot delete weights that a reader has mapped; the next change of model deletes them.
                    shutil.rmtree(directory, ignore_errors=True)

    def get_version(self) -> str:
        version = get_model_version(_to_path(self.tagger_directory))
        return f"{version}+{Path(self.embedder_directory).name}" if self.embedder_directory else version

    def load_extractor(self) -> Extractor:
        """Return the extractor, whose models all threads of a process share."""
        with _LOAD_LOCK:
            embedder = _load_embedder(Path(self.embedder_directory)) if self.embedder_directory else None
            return Extractor(_load_tagger(_to_path(self.tagger_directory)), embedder)


def _to_path(directory: str | None) -> Path | None:
    return Path(directory) if directory else None


@lru_cache(maxsize=2)
def _load_tagger(directory: Path | None) -> Tagger:
    from extractors.tagger import Tagger

    return Tagger(directory)


_load_embedder = lru_cache(maxsize=1)(Embedder)
