"""Reads bytes and text within the size limits."""

import codecs
import gzip
import io
import zipfile
import zlib
from pathlib import Path

from ontology.errors import SafetyKgError

MAX_REPORT_LENGTH = 1_000_000
MAX_FILE_SIZE = 1_000_000_000
MAX_UNPACKED_SIZE = 1_000_000_000
MAX_CELL_COUNT = 100_000_000

# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_ENCODING_ADVICE = (
    "set --encoding (cp1252 for Western European, cp932 for Japanese or gb18030 for Chinese Windows; utf-16-le), "
    "or save the file as UTF-8"
)


class FileError(SafetyKgError):
    """A fault of one file. The message omits the path, so that a directory can group its files by it."""


def read_bytes(path: Path) -> bytes:
    """Return the content of `path`, decompressed if it is a .gz file."""
    try:
        _check_size(path.stat().st_size, MAX_FILE_SIZE, "file size")
        if path.suffix.lower() == ".gz":
            return _decompress(path)
        content = path.read_bytes()
        if content.startswith(b"PK\x03\x04"):
            # Declared sizes can be trusted: the zip readers stop at them.
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                _check_size(sum(entry.file_size for entry in archive.infolist()), MAX_UNPACKED_SIZE, "unpacked size")
    except (zipfile.BadZipFile, gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise FileError("the compressed file is damaged or incomplete; export it again") from error
    except OSError as error:
        raise FileError(f"cannot read the file: {error.strerror}") from error
    return content


def read_text(path: Path, encoding: str | None) -> str:
    """Decode `path` by its byte-order mark, else by `encoding`, else as UTF-8."""
    content = read_bytes(path)
    encoding = next((name for mark, name in _BYTE_ORDER_MARKS.items() if content.startswith(mark)), encoding or "utf-8")
    try:
        text = content.decode(encoding)
    except LookupError:
        raise SafetyKgError(f"--encoding {encoding!r} is not a text encoding; {_ENCODING_ADVICE}") from None
    except UnicodeError as error:
        raise FileError(f"the file is not {encoding} text; {_ENCODING_ADVICE}") from error
    # UTF-16 without a mark and ISO-2022-JP are valid UTF-8, but would be garbled.
    if text.count("\0") > max(2, len(text) // 10) or "\x1b$B" in text:
        raise FileError(f"the file is not {encoding} text; {_ENCODING_ADVICE}")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def check_cell_count(row_count: int, column_count: int) -> None:
    if row_count * column_count > MAX_CELL_COUNT:
        raise FileError(
            f"{row_count:,} rows of {column_count:,} columns exceed the limit of {MAX_CELL_COUNT:,} cells; "
            "delete unused rows and columns, or split the file"
        )


def _decompress(path: Path) -> bytes:
    content = io.BytesIO()
    with gzip.open(path) as stream:
        while chunk := stream.read(1 << 20):
            content.write(chunk)
            _check_size(content.tell(), MAX_UNPACKED_SIZE, "unpacked size")
    return content.getvalue()


def _check_size(size: int, limit: int, quantity: str) -> None:
    if size > limit:
        raise FileError(f"the {quantity} exceeds the limit of {limit:,} bytes; split the file")
