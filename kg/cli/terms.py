"""`kg terms` and its subcommands."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Context, Option, Typer

from kg.cli.options import EngineOptions, GraphOptions, QuestionOptions, expand_option_groups

if TYPE_CHECKING:
    from kg.answers.answer import Answer
    from kg.terminology.decisions import DecisionRow
    from kg.terminology.edits import TermEdit

REVIEW_FILE_ROW_LIMIT = 500
TermType = Annotated[str | None, Option("--type", metavar="TYPE", help="An entity type, such as Equipment.")]
Language = Annotated[str | None, Option(metavar="CODE", help="A language: en, ja, zh or it.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="Of a CSV file, such as cp1252, cp932 or gb18030.")]
Terms = Annotated[list[str], Argument(metavar="TERM")]
Concept = Annotated[str, Argument(metavar="CONCEPT", help="An id or a label.")]
Output = Annotated[Path, Option(metavar="FILE", help="The file to write.")]


def print_terms(
    context: Context,
    options: QuestionOptions,
    term_type: TermType = None,
    broad: Annotated[bool, Option("--broad", help="Also list concepts mostly named through narrower ones.")] = False,
) -> None:
    """List the commonest concepts with their variants, or work on the vocabulary."""
    if context.invoked_subcommand:
        sources = (context.get_parameter_source(name) for name in context.params)
        if any(source and source.name == "COMMANDLINE" for source in sources):
            raise BadParameter(f"put the options after `{context.invoked_subcommand}`")
        return
    from kg.answers.terms import DEFAULT_LIMIT, count_terms
    from kg.cli.output import print_answer
    from kg.cli.term_tables import print_term_rows

    with options.open_workspace().read() as snapshot:
        limit = options.limit or DEFAULT_LIMIT
        answer = count_terms(snapshot, type=term_type, broad=broad, limit=limit, **options.filters)
    print_answer(answer, options.format, print_term_rows)


def print_links(
    texts: Annotated[list[str], Argument(metavar="TEXT")],
    options: GraphOptions,
    term_type: TermType = None,
    language: Language = None,
) -> None:
    """Show the concept that each term denotes."""
    from kg.answers.terms import link_terms
    from kg.cli.output import print_answer

    vocabulary = options.open_workspace().load_vocabulary()
    print_answer(link_terms(vocabulary, texts, type=term_type, language=language), options.format)


def print_review(
    options: QuestionOptions,
    term_type: TermType = None,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write a .csv file for kg terms apply.")] = None,
) -> None:
    """Rank unlinked terms and likely synonyms by the reports that they affect."""
    from kg.cli.output import print_answer, print_notes
    from kg.cli.term_tables import print_review_rows
    from kg.terminology.review import DEFAULT_LIMIT, review_terms
    from kg.terminology.review_files import write_review_file

    limit = options.limit or (REVIEW_FILE_ROW_LIMIT if output else DEFAULT_LIMIT)
    with options.open_workspace().read() as snapshot:
        answer = review_terms(snapshot, type=term_type, limit=limit, **options.filters)
    if output:
        write_review_file(output, answer)
        advice = "Put accept, reject, merge or add in the column 'decision', then run `kg terms apply` on the file."
        print_notes([f"Wrote {answer.title} to {output}.", advice], options.format)
    else:
        print_answer(answer, options.format, print_review_rows)


def _print_decisions(answer: Answer[DecisionRow], options: GraphOptions) -> None:
    from kg.cli.output import print_answer
    from kg.cli.term_tables import print_decision_rows

    print_answer(answer, options.format, print_decision_rows)


def _apply_edits(options: GraphOptions, edits: Sequence[TermEdit]) -> None:
    from kg.terminology.decisions import decide_terms

    _print_decisions(decide_terms(options.open_workspace(), edits), options)


def accept_terms(terms: Terms, concept: Concept, options: GraphOptions, language: Language = None) -> None:
    """Link terms to a concept, of which they may be only one kind."""
    from kg.terminology.edits import AcceptTerm

    _apply_edits(options, [AcceptTerm(term, concept, language) for term in terms])


def reject_terms(terms: Terms, options: GraphOptions) -> None:
    """Leave terms unlinked, and out of the review."""
    from kg.terminology.edits import RejectTerm

    _apply_edits(options, [RejectTerm(term) for term in terms])


def merge_terms(
    terms: Terms,
    into: Annotated[str, Argument(metavar="INTO", help="A concept, or a term that then becomes one.")],
    options: GraphOptions,
    language: Language = None,
) -> None:
    """Make terms or concepts exact synonyms of another."""
    from kg.terminology.edits import MergeTerm

    _apply_edits(options, [MergeTerm(term, into, language) for term in terms])


def add_concept(
    label: Annotated[str, Argument(metavar="LABEL")],
    options: GraphOptions,
    broader: Annotated[str | None, Option(metavar="CONCEPT", help="The parent; by default the term's type.")] = None,
    synonym: Annotated[list[str] | None, Option(metavar="TERM", help="An exact synonym; repeatable.")] = None,
    definition: Annotated[str, Option(metavar="TEXT", help="What the concept covers.")] = "",
    language: Language = None,
) -> None:
    """Add a concept."""
    from kg.terminology.edits import AddConcept

    _apply_edits(options, [AddConcept(label, broader, tuple(synonym or ()), language, definition)])


def prefer_label(
    label: Annotated[str, Argument(metavar="LABEL")], concept: Concept, options: GraphOptions, language: Language = None
) -> None:
    """Set the preferred label of a concept."""
    from kg.terminology.edits import PreferLabel

    _apply_edits(options, [PreferLabel(label, concept, language)])


def _parse_id_range(text: str) -> range:
    match = re.fullmatch(r"(\d{1,9})(?:-(\d{1,9}))?", text)
    if not match or not (id_range := range(int(match[1]), int(match[2] or match[1]) + 1)):
        raise BadParameter(f"{text!r} is neither an id nor an ascending range such as 4-90", param_hint="ID")
    return id_range


def undo_decisions(
    ids: Annotated[list[str], Argument(metavar="ID", help="A decision's id, or a range such as 4-90.")],
    options: GraphOptions,
) -> None:
    """Delete decisions."""
    from kg.terminology.decisions import list_decisions
    from kg.terminology.edits import UndoDecision

    stored_ids = [row.id for row in list_decisions(options.open_workspace()).rows]
    decision_ids = []
    for id_range in map(_parse_id_range, ids):
        # A range without a stored decision passes on its first id, which `decide_terms` reports as unknown.
        decision_ids += [stored_id for stored_id in stored_ids if stored_id in id_range] or [id_range.start]
    _apply_edits(options, [UndoDecision(decision_id) for decision_id in dict.fromkeys(decision_ids)])


def print_decisions(
    options: GraphOptions,
    output: Annotated[Path | None, Option(metavar="FILE", help="Write a .csv file for kg terms apply.")] = None,
) -> None:
    """List the decisions."""
    from kg.cli.output import print_notes
    from kg.terminology.decisions import list_decisions
    from kg.terminology.review_files import write_decision_file

    answer = list_decisions(options.open_workspace())
    if output:
        write_decision_file(output, answer)
        print_notes([f"Wrote {answer.title} to {output}."], options.format)
    else:
        _print_decisions(answer, options)


def apply_file(file: Annotated[Path, Argument()], options: GraphOptions, encoding: Encoding = None) -> None:
    """Apply the decisions in a review file."""
    from kg.terminology.review_files import apply_review_file

    _print_decisions(apply_review_file(options.open_workspace(), file, encoding), options)


def import_file(
    file: Annotated[Path, Argument(help="CSV, or SKOS as Turtle or RDF/XML.")],
    options: GraphOptions,
    broader: Annotated[str | None, Option(metavar="CONCEPT", help="The parent of new concepts that have none.")] = None,
    encoding: Encoding = None,
) -> None:
    """Import a glossary."""
    from kg.terminology.glossaries import import_glossary

    _print_decisions(import_glossary(options.open_workspace(), file, broader=broader, encoding=encoding), options)


def export_file(output: Output, options: GraphOptions) -> None:
    """Write the vocabulary as CSV (.csv) or SKOS (.ttl)."""
    from kg.cli.output import print_notes
    from kg.terminology.glossaries import export_glossary

    concept_count = export_glossary(options.open_workspace(), output)
    print_notes([f"Wrote {concept_count:,} concepts to {output}."], options.format)


def write_map(output: Output, options: EngineOptions, term_type: TermType = None, language: Language = None) -> None:
    """Draw the frequent terms with their neighbours, as an HTML page."""
    from kg.cli.output import print_notes
    from kg.terminology.map_drawing import write_map_page
    from kg.terminology.term_map import map_terms

    with options.open_workspace().read() as snapshot:
        answer = map_terms(snapshot, type=term_type, language=language)
    write_map_page(output, answer)
    print_notes([f"Wrote {output}."], options.format)


def discover_terms(options: GraphOptions) -> None:
    """Find the long terms of the Chinese and Japanese reports again, and list them."""
    from kg.cli.output import print_answer
    from kg.segmentation import rediscover_terms

    print_answer(rediscover_terms(options.open_workspace()), options.format)


SUBCOMMANDS: dict[str, Callable[..., None]] = {
    "link": print_links,
    "review": print_review,
    "accept": accept_terms,
    "reject": reject_terms,
    "merge": merge_terms,
    "add": add_concept,
    "prefer": prefer_label,
    "undo": undo_decisions,
    "decisions": print_decisions,
    "apply": apply_file,
    "import": import_file,
    "export": export_file,
    "map": write_map,
    "discover": discover_terms,
}

app = Typer(rich_markup_mode=None)
app.callback(invoke_without_command=True)(expand_option_groups(print_terms))
for name, function in SUBCOMMANDS.items():
    app.command(name)(expand_option_groups(function))
