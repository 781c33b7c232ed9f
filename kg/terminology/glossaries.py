"""Glossary files: CSV and SKOS."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kg.answers.answer import Answer
from kg.readers.files import FileError, read_bytes
from kg.terminology.decisions import DecisionRow, update_vocabulary
from kg.terminology.glossary_import import GlossaryImporter
from kg.terminology.sheets import (
    check_file,
    format_sheet,
    join_terms,
    raise_row_errors,
    read_sheet,
    split_terms,
    write_file,
)
from kg.workspace import Workspace
from ontology.errors import SafetyKgError
from ontology.glossary import SKOS_FORMATS, GlossaryEntry, Name, format_skos, list_entries, parse_skos
from ontology.normalization import normalize_term

# Each column, and the other headers that users' glossaries give it.
COLUMNS = {
    "id": ("concept id", "concept"),
    "term": ("preferred term", "preferred", "label", "preferred label", "preflabel", "name", "termine", "用語", "术语"),
    "language": ("lang", "lingua", "言語", "语言"),
    "synonyms": ("synonym", "altlabel", "altlabels", "aliases", "alias", "sinonimi", "同義語", "同义词"),
    "variants": ("variant", "hiddenlabel", "varianti"),
    "broader": ("broader term", "broader concept", "parent", "type", "category", "categoria", "上位語", "上位词"),
    "definition": ("description", "meaning", "definizione", "定義", "定义"),
}


def import_glossary(
    workspace: Workspace, path: Path, *, broader: str | None = None, encoding: str | None = None
) -> Answer[DecisionRow]:
    """Turn a glossary into decisions, in one update; if any entry is invalid, nothing changes.

    Args:
        workspace: The graph, which is created if there is none.
        path: A CSV or SKOS file.
        broader: The parent of the new concepts for which neither the glossary nor the reports give one.
        encoding: That of a CSV file.
    """
    try:
        if rdf_format := SKOS_FORMATS.get(path.suffix.lower()):
            check_file(path)
            entries = parse_skos(read_bytes(path), rdf_format)
        else:
            entries = _read_csv_entries(path, encoding)
        if not entries:
            raise FileError("the glossary has no entries")
    except SafetyKgError as error:
        raise SafetyKgError(f"{path}: {error}.") from error
    return update_vocabulary(
        workspace,
        lambda planner: raise_row_errors(path, GlossaryImporter(planner, entries, broader).import_entries()),
        can_create_graph=True,
    )


def _read_csv_entries(path: Path, encoding: str | None) -> list[GlossaryEntry]:
    """Rows with the same id, or else with the same term, are one entry."""
    entries: dict[str, GlossaryEntry] = {}
    for number, row in read_sheet(path, COLUMNS, "term", encoding):
        key = row["id"] or normalize_term(row["term"]) or f"row {number}"
        entry, language = entries.setdefault(key, GlossaryEntry(f"row {number}", row["id"])), row["language"] or None
        entry.labels += [Name(row["term"], language)] if row["term"] else []
        entry.synonyms += [Name(text, language) for text in split_terms(row["synonyms"])]
        entry.variants += [Name(text, language) for text in split_terms(row["variants"])]
        entry.broader, entry.definition = entry.broader or row["broader"], entry.definition or row["definition"]
    return list(entries.values())


def _list_csv_rows(entries: Iterable[GlossaryEntry]) -> Iterator[tuple[object, ...]]:
    """Yield a row for each language of each entry."""
    for entry in entries:
        name_lists, definition = (entry.labels, entry.synonyms, entry.variants), entry.definition
        for language in dict.fromkeys(name.language for names in name_lists for name in names):
            labels, synonyms, variants = ([n.text for n in names if n.language == language] for names in name_lists)
            label = next(iter(labels), "")
            yield entry.key, label, language, join_terms(synonyms), join_terms(variants), entry.broader, definition
            definition = ""


def export_glossary(workspace: Workspace, path: Path) -> int:
    """Write every concept, with the user's decisions applied, as CSV or as SKOS in Turtle; return their number."""
    if path.suffix.lower() not in (".csv", ".ttl"):
        raise SafetyKgError(f"Cannot export to {path.name!r}: use the extension .csv or .ttl (SKOS in Turtle).")
    vocabulary = workspace.load_vocabulary()
    entries = list_entries(vocabulary.ontology, vocabulary.overrides.keys() - vocabulary.synonyms.keys())
    is_csv = path.suffix.lower() == ".csv"
    write_file(path, format_sheet(list(COLUMNS), _list_csv_rows(entries)) if is_csv else format_skos(entries))
    return len(entries)
