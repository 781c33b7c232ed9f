"""The review as a CSV file: written for a spreadsheet, and read back with decisions."""

from pathlib import Path

from kg.answers.answer import Answer
from kg.output_files import write_file
from kg.readers.files import FileError
from kg.terminology.decisions import DecisionRow, update_vocabulary
from kg.terminology.edits import AcceptTerm, AddConcept, MergeTerm, PreferLabel, RejectTerm, TermEdit, UndoDecision
from kg.terminology.planning import Planner
from kg.terminology.review import ReviewRow
from kg.terminology.sheets import Row, format_sheet, join_terms, raise_row_errors, read_sheet, split_terms
from kg.workspace import Workspace
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

DECISION_NAMES = ("accept", "reject", "merge", "add", "prefer", "undo")
_INPUT_COLUMNS = dict.fromkeys(("decision", "term", "synonyms", "concept", "language", "id"), ())


def write_review_file(path: Path, answer: Answer[ReviewRow]) -> None:
    columns = ("decision", "term", "synonyms", "concept", "label", "type", "report_count", "other_concepts", "examples")
    rows = (
        (
            *("", row.term, join_terms(row.synonyms), row.concept, row.label, row.type, row.report_count),
            join_terms(row.other_concepts),
            " | ".join(" ".join(quote.text.split()) for quote in row.evidence),
        )
        for row in answer.rows
    )
    _write_sheet(path, format_sheet(columns, rows))


def write_decision_file(path: Path, answer: Answer[DecisionRow]) -> None:
    rows = (("", row.id, row.description, row.problem) for row in answer.rows)
    _write_sheet(path, format_sheet(("decision", "id", "description", "problem"), rows))


def _write_sheet(path: Path, content: str) -> None:
    if path.suffix.lower() != ".csv":
        raise SafetyKgError(f"Cannot write {path.name!r}: use the extension .csv.")
    if path.exists():
        # It may hold decisions that have not been applied.
        raise SafetyKgError(f"{path} already exists. Delete it, or choose another name.")
    write_file(path, content)


def _parse_edits(row: Row) -> list[TermEdit]:
    """Return the edits that a row with a decision stands for."""
    decision, term, concept, language = normalize_term(row["decision"]), row["term"], row["concept"], row["language"]
    synonyms = split_terms(row["synonyms"])
    match decision:
        case "accept" | "prefer" | "merge" if not concept and not (decision == "merge" and synonyms):
            raise SafetyKgError(f"{decision} needs a concept. Fill in the column 'concept'.")
        case "accept":
            return [AcceptTerm(text, concept, language) for text in (term, *synonyms)]
        case "reject":
            return [RejectTerm(text) for text in (term, *synonyms)]
        case "merge" if concept:
            return [MergeTerm(text, concept, language) for text in (term, *synonyms)]
        case "merge":
            return [MergeTerm(text, term, language) for text in synonyms]
        case "add":
            return [AddConcept(term, concept, tuple(synonyms), language)]
        case "prefer":
            return [PreferLabel(term, concept, language), *(MergeTerm(text, concept, language) for text in synonyms)]
        case "undo" if row["id"].isdecimal() and len(row["id"]) < 10:
            return [UndoDecision(int(row["id"]))]
        case "undo":
            raise SafetyKgError(f"undo needs the id of a decision in the column 'id', not {row['id']!r}.")
    raise SafetyKgError(f"{row['decision']!r} is not a decision. Use one of {', '.join(DECISION_NAMES)}, or nothing.")


def apply_review_file(workspace: Workspace, path: Path, encoding: str | None = None) -> Answer[DecisionRow]:
    """Apply the rows that have a decision, in one update; if any is invalid, nothing changes."""
    try:
        sheet_rows = read_sheet(path, _INPUT_COLUMNS, "decision", encoding)
    except FileError as error:
        raise SafetyKgError(f"{path}: {error}.") from error
    rows = [(number, row) for number, row in sheet_rows if row["decision"]]
    # Undos and additions go first, because a row may name a concept that a later row adds.
    rows.sort(key=lambda item: normalize_term(item[1]["decision"]) not in ("undo", "add"))

    def plan_rows(planner: Planner) -> None:
        errors = {}
        for number, row in rows:
            try:
                planner.apply_edits(_parse_edits(row))
            except SafetyKgError as error:
                errors[number] = f"row {number}: {error}"
        raise_row_errors(path, [errors[number] for number in sorted(errors)])
        if not rows:
            planner.notes.append(f"No row of {path} has a decision.")

    return update_vocabulary(workspace, plan_rows)
