"""A published projection: a directory of files that never change, named by a manifest in the store."""

import hashlib
import os
import shutil
import uuid
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property, partial
from pathlib import Path
from typing import Any, cast

import ladybug
import msgspec
from msgspec import Struct

from kg.engines.embedded import EmbeddedEngine, write_graph
from kg.progress import Progress
from kg.schema import TABLE_COLUMNS
from kg.store import Store
from kg.vocabulary import Vocabulary, load_vocabulary
from ontology.concepts import COMPILED_PATH
from queries.graph import Graph
from queries.similarity_index import SimilarityIndex

# Increase when the projection, term linking or the similarity index changes, so that graphs are rebuilt.
PROJECTION_VERSION = 7
MANIFEST_SETTING = "manifest"
DIRECTORY_PREFIX = "projection-"
GRAPH_FILE = "graph.lbug"


class FileRecord(Struct, frozen=True):
    """What a file was when it was published."""

    size: int
    modified_ns: int
    checksum: int


class Manifest(Struct, frozen=True):
    """`model` is the version of the extractions; `categories` lists the values of each category field."""

    revision: str
    format: str
    model: str
    language_counts: dict[str, int]
    categories: dict[str, list[str]]
    files: dict[str, FileRecord]
    # A digest of the vocabulary and the discovered terms.
    terminology: str = ""

    @property
    def report_count(self) -> int:
        return sum(self.language_counts.values())

    def get_directory(self, graph_directory: Path) -> Path:
        return graph_directory / f"{DIRECTORY_PREFIX}{self.revision}"

    def is_usable(self, graph_directory: Path, model: str) -> bool:
        """Return whether the files are intact, and this release would write the same ones."""
        directory = self.get_directory(graph_directory)
        return (self.format, self.model) == (get_format(), model) and all(
            _is_intact(directory / name, record) for name, record in self.files.items()
        )


@cache
def get_format() -> str:
    return f"{PROJECTION_VERSION}/{ladybug.__version__}/{zlib.crc32(COMPILED_PATH.read_bytes())}"


def _compute_checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        for block in iter(partial(file.read, 2**20), b""):
            checksum = zlib.crc32(block, checksum)
    return checksum


@cache
def _get_checksum(path: Path, modified_ns: int) -> int:
    return _compute_checksum(path)


def _is_intact(path: Path, record: FileRecord) -> bool:
    """A damaged graph file can give wrong counts with no error, so a touched file is read in full."""
    if not path.is_file() or (status := path.stat()).st_size != record.size:
        return False
    return status.st_mtime_ns == record.modified_ns or _get_checksum(path, status.st_mtime_ns) == record.checksum


def _seal_file(path: Path) -> FileRecord:
    with path.open("rb+") as file:
        os.fsync(file.fileno())
    status = path.stat()
    return FileRecord(status.st_size, status.st_mtime_ns, _compute_checksum(path))


def _compute_terminology_digest(store: Store) -> str:
    from kg.discovery import load_discovery

    vocabulary = load_vocabulary(store)
    content = (vocabulary.ontology.concepts, vocabulary.overrides, load_discovery(store).terms)
    return hashlib.sha256(msgspec.msgpack.encode(content)).hexdigest()


def publish_revision(
    store: Store, graph_directory: Path, model: str, previous: Manifest | None, progress: Progress, *, erase: bool
) -> None:
    """Project `store` into a new directory; readers switch to it when the caller's transaction commits.

    `previous` is a usable revision to take unchanged rows from. With `erase`, terms are discovered again, so that
    none depends on deleted text.
    """
    from kg.discovery import prune_discovery, update_discovery
    from kg.projection import INPUTS_TABLE, project_store
    from kg.tables import find_added_rows, read_tables, write_tables
    from queries.similarity_writer import write_index

    progress("Projecting", 0, 2)
    update_discovery(store, model, force=erase)
    base = None
    if previous and previous.terminology == _compute_terminology_digest(store):
        previous_directory = previous.get_directory(graph_directory)
        previous_tables = read_tables(previous_directory, (*TABLE_COLUMNS, INPUTS_TABLE))
        tables = project_store(store, model, previous_tables)
        if added_tables := find_added_rows(previous_tables, tables):
            base = (previous_directory / GRAPH_FILE, added_tables)
    else:
        tables = project_store(store, model)
    prune_discovery(store, tables["Term"]["text"].to_pylist())
    progress("Projecting", 1, 2)
    revision = uuid.uuid4().hex
    directory = graph_directory / f"{DIRECTORY_PREFIX}{revision}"
    directory.mkdir()
    with ThreadPoolExecutor(1) as executor:
        graph_future = executor.submit(write_graph, directory / GRAPH_FILE, tables, base)
        write_index(directory, tables, store.iterate_words(), load_vocabulary(store).ontology)
        write_tables(directory, tables)
        graph_future.result()
    categories = defaultdict(list)
    for row in tables["Value"].to_pylist():
        categories[row["field"]].append(row["value"])
    files = {path.name: _seal_file(path) for path in directory.iterdir()}
    language_counts = Counter(tables["Report"]["language"].to_pylist())
    manifest = Manifest(
        revision, get_format(), model, language_counts, categories, files, _compute_terminology_digest(store)
    )
    store.put_setting(MANIFEST_SETTING, manifest)
    progress("Projecting", 2, 2)


def delete_unpublished_revisions(graph_directory: Path, manifest: Manifest | None) -> None:
    for directory in graph_directory.glob(f"{DIRECTORY_PREFIX}{'[0-9a-f]' * 32}"):
        if not manifest or directory != manifest.get_directory(graph_directory):
            # Windows cannot delete a file that a reader holds open; the next update deletes it.
            shutil.rmtree(directory, ignore_errors=os.name == "nt")


class Revision:
    """The open files of one manifest, and whatever has been computed from them."""

    def __init__(self, graph_directory: Path, manifest: Manifest, vocabulary: Vocabulary) -> None:
        self.manifest = manifest
        self.vocabulary = vocabulary
        self.directory = manifest.get_directory(graph_directory)
        self.graph_path = self.directory / GRAPH_FILE
        self._cache: dict[str, Any] = {}

    @cached_property
    def embedded_graph(self) -> Graph:
        return Graph(EmbeddedEngine(self.graph_path), self.vocabulary.ontology)

    @cached_property
    def similarity_index(self) -> SimilarityIndex:
        return SimilarityIndex(self.directory)

    def get_cached[T](self, name: str, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, which runs once for each `name` in this revision."""
        if name not in self._cache:
            self._cache[name] = compute()
        return cast(T, self._cache[name])
