"""The SQLite record: reports as given, their extractions, corrections and settings."""

import datetime
import hashlib
import sqlite3
import zlib
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct

from extractors.extraction import Extraction
from kg.corrections import Correction, apply_corrections
from kg.report import Report, Section
from ontology.errors import SafetyKgError
from queries.words import join_words

FORMAT_VERSION = 1
BUSY_TIMEOUT_SECONDS = 60

_SCHEMA = f"""
BEGIN;
CREATE TABLE reports (
    key INTEGER PRIMARY KEY, source TEXT NOT NULL, source_id TEXT NOT NULL, date TEXT,
    text_digest BLOB NOT NULL, sections BLOB NOT NULL, fields BLOB NOT NULL, text TEXT NOT NULL
);
CREATE INDEX reports_by_id ON reports (source_id);
CREATE INDEX reports_by_text ON reports (text_digest);
CREATE INDEX reports_by_date ON reports (date DESC, source_id, source);
-- Every source that has supplied a report: a fresh export under another name adds a row here.
CREATE TABLE identities (
    source TEXT, source_id TEXT, key INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    PRIMARY KEY (source, source_id)
) WITHOUT ROWID;
CREATE INDEX identities_by_key ON identities (key);
CREATE TABLE words (key INTEGER PRIMARY KEY REFERENCES reports ON DELETE CASCADE, words TEXT NOT NULL);
CREATE TABLE extractions (text_digest BLOB, model TEXT, data BLOB NOT NULL, PRIMARY KEY (text_digest, model));
CREATE TABLE corrections (
    id INTEGER PRIMARY KEY AUTOINCREMENT, key INTEGER NOT NULL REFERENCES reports ON DELETE CASCADE,
    text_digest BLOB NOT NULL, data BLOB NOT NULL
);
CREATE INDEX corrections_by_key ON corrections (key);
CREATE TABLE settings (name TEXT PRIMARY KEY, value BLOB NOT NULL);
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""
_REPORT_COLUMNS = "r.source, r.source_id, r.text, r.date, r.sections, r.fields"
_IS_SHARED_ID = "EXISTS (SELECT 1 FROM reports other WHERE other.source_id = r.source_id AND other.key != r.key)"
_DOCUMENT_QUERY = f"""
SELECT r.key, e.data,
       {_IS_SHARED_ID},
       EXISTS (SELECT 1 FROM corrections c WHERE c.key = r.key),
       {_REPORT_COLUMNS}
FROM reports r LEFT JOIN extractions e ON e.text_digest = r.text_digest AND e.model = ?
"""
_decode_extraction = msgspec.msgpack.Decoder(Extraction).decode
_decode_sections = msgspec.json.Decoder(tuple[Section, ...]).decode
_decode_fields = msgspec.json.Decoder(dict[str, str]).decode


class Document(Struct, frozen=True, gc=False):
    """A report with its corrected extraction; `id` is qualified by the source when two sources share it."""

    key: int
    id: str
    report: Report
    extraction: Extraction


class StoredCorrection(Struct, frozen=True):
    """A correction `is_stale`, and not applied, when its report's text has changed since it was made."""

    id: int
    key: int
    correction: Correction
    is_stale: bool


def compute_text_digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(), digest_size=16).digest()


def _build_report(source: str, source_id: str, text: str, date: str | None, sections: bytes, fields: bytes) -> Report:
    parsed_date = datetime.date.fromisoformat(date) if date else None
    return Report(source, source_id, text, parsed_date, _decode_sections(sections), _decode_fields(fields))


class Store:
    """One connection. The rollback journal lets questions run on a full or read-only disk, which WAL would not."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._execute = connection.execute

    @classmethod
    @contextmanager
    def open(cls, path: Path) -> Iterator[Self]:
        """Open the store at `path`, creating it if it is new."""
        try:
            with closing(sqlite3.connect(path, timeout=BUSY_TIMEOUT_SECONDS, autocommit=True)) as connection:
                # Without spilling, a writer locks readers out only while it commits.
                connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON; PRAGMA cache_spill = 0")
                (version,) = connection.execute("PRAGMA user_version").fetchone()
                if version > FORMAT_VERSION:
                    raise SafetyKgError(
                        f"{path} has store format {version}, which is newer than format {FORMAT_VERSION} of this "
                        "release. Upgrade safety-kg to open it."
                    )
                if version == 0:
                    connection.executescript(_SCHEMA)
                yield cls(connection)
        except sqlite3.DatabaseError as error:
            raise SafetyKgError(f"Cannot use the store {path}: {error}.") from error

    @contextmanager
    def transaction(self) -> Iterator[None]:
        self._execute("BEGIN")
        try:
            yield
            self._execute("COMMIT")
        finally:
            if self._connection.in_transaction:
                self._execute("ROLLBACK")

    @property
    def change_count(self) -> int:
        return self._connection.total_changes

    def vacuum(self) -> None:
        """Rewrite the file, so that no page keeps a fragment of deleted text."""
        self._execute("VACUUM")

    def get_setting[T](self, name: str, value_type: type[T]) -> T | None:
        row = self._execute("SELECT value FROM settings WHERE name = ?", (name,)).fetchone()
        return msgspec.json.decode(row[0], type=value_type) if row else None

    def put_setting(self, name: str, value: Any) -> None:
        self._execute(
            "INSERT INTO settings VALUES (?, ?) ON CONFLICT DO UPDATE SET value = excluded.value "
            "WHERE value != excluded.value",
            (name, msgspec.json.encode(value)),
        )

    def find_identity(self, source: str, source_id: str) -> int | None:
        query = "SELECT key FROM identities WHERE source = ? AND source_id = ?"
        row = self._execute(query, (source, source_id)).fetchone()
        return row[0] if row else None

    def add_identity(self, source: str, source_id: str, key: int) -> None:
        self._execute("INSERT INTO identities VALUES (?, ?, ?)", (source, source_id, key))

    def list_source_keys(self, source: str) -> list[int]:
        return [key for (key,) in self._execute("SELECT key FROM identities WHERE source = ?", (source,))]

    def find_reports(self, source_id: str) -> dict[int, Report]:
        """Return the reports of any source that have `source_id`, by key."""
        query = f"SELECT key, {_REPORT_COLUMNS} FROM reports r WHERE source_id = ?"
        return {key: _build_report(*row) for key, *row in self._execute(query, (source_id,))}

    def get_report(self, key: int) -> Report:
        query = f"SELECT {_REPORT_COLUMNS} FROM reports r WHERE key = ?"
        return _build_report(*self._execute(query, (key,)).fetchone())

    def iterate_fields(self) -> Iterator[tuple[int, dict[str, str]]]:
        return ((key, _decode_fields(fields)) for key, fields in self._execute("SELECT key, fields FROM reports"))

    def iterate_report_states(self) -> Iterator[tuple[int, list[Any]]]:
        """Yield each key in order, with values that change whenever its document does, but for fields and model."""
        rows = self._execute(
            f"SELECT key, source, source_id, date, text_digest, {_IS_SHARED_ID}, "
            "(SELECT group_concat(id) FROM corrections c WHERE c.key = r.key) FROM reports r ORDER BY key"
        )
        return ((key, state) for key, *state in rows)

    def add_report(self, report: Report) -> None:
        # Keys break ties between quotes, so they come from the id rather than from the order of insertion.
        key = zlib.crc32(report.source_id.encode())
        while self._execute("SELECT 1 FROM reports WHERE key = ?", (key,)).fetchone():
            key = (key + 1) % 2**32
        self.put_report(key, report)
        self.add_identity(report.source, report.source_id, key)

    def put_report(self, key: int, report: Report) -> None:
        date = report.date.isoformat() if report.date else None
        content = (compute_text_digest(report.text), *map(msgspec.json.encode, (report.sections, report.fields)))
        self._execute(
            "INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET date = excluded.date, "
            "text_digest = excluded.text_digest, sections = excluded.sections, fields = excluded.fields, "
            "text = excluded.text",
            (key, report.source, report.source_id, date, *content, report.text),
        )
        self._execute("INSERT OR REPLACE INTO words VALUES (?, ?)", (key, join_words(report.text)))

    def delete_report(self, key: int) -> None:
        self._execute("DELETE FROM reports WHERE key = ?", (key,))

    def find_keys_with_words(self, text: str) -> list[int]:
        """Return the reports that hold the words of `text` in a row."""
        return [key for (key,) in self._execute("SELECT key FROM words WHERE instr(words, ?)", (join_words(text),))]

    def iterate_words(self) -> Iterator[str]:
        """Yield the `join_words` form of every report, in order of key."""
        return (words for (words,) in self._execute("SELECT words FROM words ORDER BY key"))

    def sort_keys(self, keys: Collection[int] | None, offset: int, limit: int | None) -> list[int]:
        """Return one page of `keys` (None for all reports), newest first, then by id."""
        rows = self._execute("SELECT key FROM reports ORDER BY date DESC, source_id, source")
        ordered = (key for (key,) in rows if keys is None or key in keys)
        return list(islice(ordered, offset, limit and offset + limit))

    def list_unextracted_keys(self, model: str) -> list[int]:
        query = (
            "SELECT min(key) FROM reports WHERE text_digest NOT IN (SELECT text_digest FROM extractions "
            "WHERE model = ?) GROUP BY text_digest"
        )
        return [key for (key,) in self._execute(query, (model,))]

    def has_extraction(self, text: str, model: str) -> bool:
        query = "SELECT 1 FROM extractions WHERE text_digest = ? AND model = ?"
        return self._execute(query, (compute_text_digest(text), model)).fetchone() is not None

    def add_extractions(self, model: str, extractions: Iterable[tuple[str, Extraction]]) -> None:
        rows = ((compute_text_digest(text), model, msgspec.msgpack.encode(item)) for text, item in extractions)
        self._connection.executemany("INSERT OR REPLACE INTO extractions VALUES (?, ?, ?)", rows)

    def delete_extractions(self, texts: Iterable[str]) -> None:
        """Delete the extractions of those `texts` that no report has any more."""
        self._connection.executemany(
            "DELETE FROM extractions WHERE text_digest = :digest "
            "AND NOT EXISTS (SELECT 1 FROM reports WHERE text_digest = :digest)",
            ({"digest": compute_text_digest(text)} for text in texts),
        )

    def delete_model_extractions(self, model: str) -> None:
        self._execute("DELETE FROM extractions WHERE model = ?", (model,))

    def get_document(self, key: int, model: str) -> Document:
        return self._build_document(self._execute(f"{_DOCUMENT_QUERY} WHERE r.key = ?", (model, key)).fetchone())

    def iterate_documents(self, model: str) -> Iterator[Document]:
        """Yield every document, in order of key."""
        yield from map(self._build_document, self._execute(f"{_DOCUMENT_QUERY} ORDER BY r.key", (model,)))

    def _build_document(self, row: Sequence[Any]) -> Document:
        key, data, is_shared_id, is_corrected, *report_columns = row
        report, extraction = _build_report(*report_columns), _decode_extraction(data)
        if is_corrected:
            corrections = [stored.correction for stored in self.list_corrections(key) if not stored.is_stale]
            extraction = apply_corrections(extraction, corrections)
        report_id = f"{report.source}:{report.source_id}" if is_shared_id else report.source_id
        return Document(key, report_id, report, extraction)

    def add_correction(self, key: int, correction: Correction) -> int:
        query = "INSERT INTO corrections SELECT NULL, key, text_digest, ? FROM reports WHERE key = ? RETURNING id"
        ((correction_id,),) = self._execute(query, (msgspec.json.encode(correction), key)).fetchall()
        return int(correction_id)

    def delete_correction(self, correction_id: int) -> bool:
        return self._execute("DELETE FROM corrections WHERE id = ?", (correction_id,)).rowcount > 0

    def list_corrections(self, key: int | None = None) -> list[StoredCorrection]:
        """Return the corrections of one report, or of all, oldest first."""
        rows = self._execute(
            "SELECT id, key, data, c.text_digest != r.text_digest FROM corrections c JOIN reports r USING (key) "
            "WHERE key BETWEEN ? AND ? ORDER BY id",
            (0, 2**32) if key is None else (key, key),
        )
        return [
            StoredCorrection(correction_id, report_key, msgspec.json.decode(data, type=Correction), bool(is_stale))
            for correction_id, report_key, data, is_stale in rows
        ]
