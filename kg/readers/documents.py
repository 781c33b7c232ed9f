"""Reads documents, each of which is one report, alone or from a directory."""

from __future__ import annotations

import io
import logging
import unicodedata
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from kg.readers.files import MAX_REPORT_LENGTH, FileError, read_bytes, read_text
from kg.readers.records import Column, Table

if TYPE_CHECKING:
    from lxml.etree import _Element

DOCUMENT_SUFFIXES = (".txt", ".md", ".docx", ".pdf")
_WORD_NAMESPACE = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK_TAG = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def read_document(path: Path, encoding: str | None) -> Table:
    return _create_table({Path(path.name): _extract_text(path, encoding)}, [])


def read_directory(directory: Path, encoding: str | None) -> Table:
    """Read the documents below `directory`; any other or unreadable file is a rejected row."""
    texts = {}
    rejected_rows: list[tuple[str, int | str]] = []

    def reject_directory(error: OSError) -> None:
        rejected_rows.append((f"cannot list the directory: {error.strerror}", str(error.filename)))

    paths: list[Path] = []
    for parent, directory_names, file_names in directory.walk(on_error=reject_directory):
        directory_names[:] = filter(_is_visible, directory_names)
        paths += [(parent / name).relative_to(directory) for name in file_names if _is_visible(name)]
    document_paths = [path for path in paths if path.suffix.lower() in DOCUMENT_SUFFIXES]
    for path in sorted(paths):
        try:
            if path.suffix.lower() not in DOCUMENT_SUFFIXES or not (directory / path).is_file():
                raise FileError(f"is not a document ({', '.join(DOCUMENT_SUFFIXES)}); give a table as its own argument")
            texts[path] = _extract_text(directory / path, encoding)
        except FileError as error:
            rejected_rows.append((str(error), path.as_posix()))
    table = _create_table(texts, document_paths)
    table.rejected_rows = rejected_rows
    return table


def _is_visible(name: str) -> bool:
    """Hidden files, Office's lock files and the metadata of file managers are not reports."""
    return not name.startswith((".", "~$")) and name.lower() not in ("thumbs.db", "desktop.ini", "__macosx")


def _create_table(texts: dict[Path, str], document_paths: list[Path]) -> Table:
    """An id keeps its extension only if several of `document_paths`, readable or not, share its stem."""
    stem_counts = Counter(path.with_suffix("") for path in document_paths)
    id_paths = [path if stem_counts[path.with_suffix("")] > 1 else path.with_suffix("") for path in texts]
    # macOS decomposes the accents of file names.
    ids = [unicodedata.normalize("NFC", path.as_posix()) for path in id_paths]
    columns = [Column("id", "id", ids), Column("text", "text", list(texts.values()))]
    return Table(columns, [path.as_posix() for path in texts], holds_documents=True)


def _extract_text(path: Path, encoding: str | None) -> str:
    suffix = path.suffix.lower()
    if suffix not in (".docx", ".pdf"):
        return read_text(path, encoding)
    content = read_bytes(path)
    try:
        return _read_docx(content) if suffix == ".docx" else _read_pdf(content)
    except FileError:
        raise
    except Exception as error:  # Both libraries raise arbitrary built-in exceptions on damaged files.
        raise FileError(f"the {suffix} file is damaged or password-protected; save it again") from error


def _read_docx(content: bytes) -> str:
    import docx

    return "\n".join(_read_paragraphs(docx.Document(io.BytesIO(content)).element.body)).strip("\n")


def _read_paragraphs(body: _Element) -> Iterator[str]:
    """Walk the XML: `Document.paragraphs` omits tables, form controls, text boxes and tracked insertions."""
    paragraph_tag = f"{_WORD_NAMESPACE}p"
    # A text box is stored a second time for older programs, and moved text also at its former position.
    for element in list(body.iter(_FALLBACK_TAG, f"{_WORD_NAMESPACE}moveFrom", f"{_WORD_NAMESPACE}del")):
        element.clear()
    for paragraph in body.iter(paragraph_tag):
        runs = paragraph.iter(f"{_WORD_NAMESPACE}r")
        yield "".join(run.text or "" for run in runs if next(run.iterancestors(paragraph_tag)) is paragraph)


def _read_pdf(content: bytes) -> str:
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    reader = pypdf.PdfReader(io.BytesIO(content))
    parts = []
    length = 0
    for page in reader.pages:
        parts.append(page.extract_text())
        length += len(parts[-1])
        if length > MAX_REPORT_LENGTH:
            break
    parts += [f"{name}: {value}" for name, value in (reader.get_form_text_fields() or {}).items() if value]
    text = "\n".join(parts)
    if not text.strip():
        raise FileError("the PDF has no text, so it is probably a scan; run OCR on it first")
    return text
