"""Writing the text files that a user names."""

from pathlib import Path

from ontology.errors import SafetyKgError


def write_file(path: Path, content: str) -> None:
    try:
        path.write_text(content, encoding="utf-8", newline="")
    except OSError as error:
        raise SafetyKgError(f"Cannot write {path}: {error.strerror}.") from error


def write_html_file(path: Path, content: str) -> None:
    """Refuse another extension, so that a mistyped `path` cannot overwrite a file of reports."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise SafetyKgError(f"Cannot write a web page to {path.name!r}: use the extension .html.")
    write_file(path, content)
