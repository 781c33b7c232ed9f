"""The table format of `kg terms`."""

from typing import TYPE_CHECKING

from kg.cli.output import print_line, print_table, to_single_line

if TYPE_CHECKING:
    from kg.answers.terms import TermRow
    from kg.terminology.decisions import DecisionRow
    from kg.terminology.review import ReviewRow

SHOWN_VARIANT_COUNT = 5


def _format_variants(row: TermRow) -> list[str]:
    variants = [f"{variant.text} ({variant.report_count:,})" for variant in row.variants[:SHOWN_VARIANT_COUNT]]
    hidden_count = row.variant_count - len(variants)
    return [*variants, f"{hidden_count:,} more"] if hidden_count > 0 else variants


def print_term_rows(rows: list[TermRow]) -> None:
    print_table(
        [
            {
                "concept": row.concept,
                "kind": row.kind,
                "reports": f"{row.report_count:,} of {row.total_count:,}",
                "variants": _format_variants(row),
            }
            for row in rows
        ]
    )


def print_review_rows(rows: list[ReviewRow]) -> None:
    for row in rows:
        counts = f"  {row.type}, {row.report_count:,} of {row.total_count:,} reports"
        print_line((" | ".join([row.term, *row.synonyms]), "bold"), counts)
        if row.concept:
            print_line("Proposed: ", (row.concept, "cyan"), f", as for “{row.nearest_term}”", indent=2)
        if row.other_concepts:
            print_line(f"A decision also replaces its links to: {', '.join(row.other_concepts)}", indent=2)
        for quote in row.evidence:
            print_line((f"{quote.report_id}: {to_single_line(quote.text)}", "dim"), indent=4)


def print_decision_rows(rows: list[DecisionRow]) -> None:
    for row in rows:
        print_line((f"{row.id:>4}  ", "dim"), row.description)
        if row.problem:
            print_line((row.problem, "yellow"), indent=6)
