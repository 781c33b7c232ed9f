"""The models that a graph extracts with."""

import threading
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Self

from msgspec import Struct

from extractors.model_files import get_model_version

if TYPE_CHECKING:
    from extractors.tagger import Tagger

MODELS_SETTING = "models"
_LOAD_LOCK = threading.Lock()


class Models(Struct, frozen=True):
    """`tagger_directory` is an adapted tagger, relative to the graph directory; None is the shipped one."""

    tagger_directory: str | None = None

    def resolve_paths(self, graph_directory: Path) -> Self:
        return type(self)(self.tagger_directory and str(graph_directory / self.tagger_directory))

    def get_version(self) -> str:
        return get_model_version(self._tagger_path)

    def load_extractor(self) -> Tagger:
        """Return the extractor, which all threads of a process share."""
        with _LOAD_LOCK:
            return _load_tagger(self._tagger_path)

    @property
    def _tagger_path(self) -> Path | None:
        return Path(self.tagger_directory) if self.tagger_directory else None


@lru_cache(maxsize=2)
def _load_tagger(directory: Path | None) -> Tagger:
    from extractors.tagger import Tagger

    return Tagger(directory)
