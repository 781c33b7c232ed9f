"""Glossary files: CSV and SKOS."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from kg.answers.answer import Answer
from kg.output_files import write_file
from kg.readers.files import FileError, read_bytes
from kg.terminology.decisions import DecisionRow, update_vocabulary
from kg.terminology.glossary_import import GlossaryImporter
from kg.terminology.sheets import (
    Row,
    check_file,
    format_sheet,
    join_terms,
    raise_row_errors,
    read_sheet,
    split_terms,
)
from kg.workspace import Workspace
from ontology.errors import SafetyKgError
from ontology.glossary import SKOS_FORMATS, GlossaryEntry, Name, format_skos, list_entries, parse_skos
from ontology.normalization import normalize_term

# Each column, and the other headers that users' glossaries give it.
COLUMNS = {
    "id": ("concept id",),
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
    notes: list[str] = []
    try:
        if rdf_format := SKOS_FORMATS.get(path.suffix.lower()):
            check_file(path)
            entries = parse_skos(read_bytes(path), rdf_format)
        else:
            rows = read_sheet(path, COLUMNS | {"concept": ()}, "term", encoding)
            entries = _build_entries(rows)
            if ignored := {name for _, row in rows for name, cell in row.items() if cell} - {*COLUMNS, "concept"}:
                notes.append(f"These columns were not read: {', '.join(sorted(ignored))}.")
        if not entries:
            raise FileError("the glossary has no entries")
    except SafetyKgError as error:
        raise SafetyKgError(f"{path}: {error}.") from error
    answer = update_vocabulary(
        workspace,
        lambda planner: raise_row_errors(path, GlossaryImporter(planner, entries, broader).import_entries()),
        can_create_graph=True,
    )
    answer.notes.extend(notes)
    return answer


def _build_entries(rows: Iterable[tuple[int, Row]]) -> list[GlossaryEntry]:
    """Rows with the same id, or else with the same term, are one entry. A term with a `concept` is its synonym."""
    entries: dict[str, GlossaryEntry] = {}
    for number, row in rows:
        key, language = row["concept"] or row["id"], row["language"] or None
        entry = GlossaryEntry(f"row {number}", key)
        entry = entries.setdefault(key or normalize_term(row["term"]) or entry.location, entry)
        if row["term"]:
            (entry.synonyms if row["concept"] else entry.labels).append(Name(row["term"], language))
        entry.synonyms += [Name(text, language) for text in split_terms(row["synonyms"])]
        entry.variants += [Name(text, language) for text in split_terms(row["variants"])]
        entry.broader, entry.definition = entry.broader or row["broader"], entry.definition or row["definition"]
    return list(entries.values())


def _select_texts(names: Iterable[Name], language: str | None) -> list[str]:
    return [name.text for name in names if name.language == language]


def _iterate_csv_rows(entries: Iterable[GlossaryEntry]) -> Iterator[tuple[object, ...]]:
    """Yield a row for each language of each entry; only the first has the definition."""
    for entry in entries:
        definition = entry.definition
        for language in dict.fromkeys(name.language for name in (*entry.labels, *entry.synonyms, *entry.variants)):
            label = next(iter(_select_texts(entry.labels, language)), "")
            synonyms = join_terms(_select_texts(entry.synonyms, language))
            variants = join_terms(_select_texts(entry.variants, language))
            yield entry.key, label, language, synonyms, variants, entry.broader, definition
            definition = ""


def export_glossary(workspace: Workspace, path: Path) -> int:
    """Write every concept, with the user's decisions applied, as CSV or as SKOS in Turtle; return their number."""
    if path.suffix.lower() not in (".csv", ".ttl"):
        raise SafetyKgError(f"Cannot export to {path.name!r}: use the extension .csv or .ttl (SKOS in Turtle).")
    vocabulary = workspace.load_vocabulary()
    entries = list_entries(vocabulary.ontology, vocabulary.overrides.keys() - vocabulary.synonyms.keys())
    is_csv = path.suffix.lower() == ".csv"
    write_file(path, format_sheet(list(COLUMNS), _iterate_csv_rows(entries)) if is_csv else format_skos(entries))
    return len(entries)
