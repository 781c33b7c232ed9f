"""The embedded engine, Ladybug. A graph file is written once, and only read from then on."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import ladybug

from kg.schema import EDGE_TYPES, NODE_TYPES, PropertyType
from ontology.errors import SafetyKgError
from queries.graph import Record

if TYPE_CHECKING:
    from kg.tables import Tables

# Ladybug's defaults take 80% of memory and reserve 8 TB of address space.
MIN_BUFFER_POOL_SIZE = 2**30
_COLUMN_TYPES = {"string": "STRING", "integer": "INT64", "float": "DOUBLE", "date": "DATE"}
_OPENSSL_HINT = (
    "The embedded engine needs OpenSSL 3. On macOS run `brew install openssl@3`; on Linux install libssl3; on "
    "Windows put libssl-3-x64.dll and libcrypto-3-x64.dll on PATH."
)


@contextmanager
def _translate_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except RuntimeError as error:
        message = _OPENSSL_HINT if "lbug C API" in str(error) else f"The embedded engine failed on {path}: {error}"
        raise SafetyKgError(message) from error


def open_database(path: Path, data_size: int, *, read_only: bool) -> ladybug.Database:
    """Open `path` with limits that suit `data_size` bytes of graph."""
    pool_size = max(MIN_BUFFER_POOL_SIZE, 2 * data_size)
    with _translate_errors(path):
        return ladybug.Database(
            path, buffer_pool_size=pool_size, max_db_size=8 << pool_size.bit_length(), read_only=read_only
        )


def write_graph(path: Path, tables: Tables, base: tuple[Path, Tables] | None = None) -> None:
    """Load `tables` into a new file.

    `base` is an earlier file and the rows to append to a copy of it. A table without an entry there is loaded whole.
    """
    vector_type = f"FLOAT[{tables['Report'].schema.field('embedding').type.list_size}]"

    def define_columns(properties: Mapping[str, PropertyType]) -> list[str]:
        return [f"`{name}` {_COLUMN_TYPES.get(kind, vector_type)}" for name, kind in properties.items()]

    definitions = {
        node.name: ("NODE", [*define_columns(node.properties), f"PRIMARY KEY ({node.key})"]) for node in NODE_TYPES
    } | {
        edge.name: ("REL", [f"FROM {edge.source.name} TO {edge.target.name}", *define_columns(edge.properties)])
        for edge in EDGE_TYPES
    }
    added_tables = base[1] if base else {}
    if base:
        shutil.copyfile(base[0], path)
    database = open_database(path, sum(table.nbytes for table in tables.values()), read_only=False)
    with _translate_errors(path), closing(database), ladybug.Connection(database) as connection:
        for name, (kind, columns) in definitions.items():
            if name not in added_tables:
                connection.execute(f"DROP TABLE IF EXISTS {name}")
                connection.execute(f"CREATE {kind} TABLE {name} ({', '.join(columns)})")
            if rows := added_tables.get(name, tables[name]):
                connection.execute(f"COPY {name} FROM $rows", {"rows": rows})
        # Closing would also checkpoint, but would not report a full disk.
        connection.execute("CHECKPOINT")


class EmbeddedEngine:
    """Runs the product's queries on one graph file, from any thread."""

    name = "embedded"

    def __init__(self, path: Path) -> None:
        self.path = path
        self._database = open_database(path, path.stat().st_size, read_only=True)

    def run(self, query: str, parameters: Mapping[str, Any]) -> list[Record]:
        with _translate_errors(self.path), ladybug.Connection(self._database) as connection:
            result = connection.execute(query, dict(parameters))
            assert isinstance(result, ladybug.QueryResult)
            return [dict(zip(result.get_column_names(), row, strict=True)) for row in result]
