"""`kg next`, `kg order`, `kg causes` and `kg concepts`."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal

from typer import Argument, Option

from kg.cli.options import GraphOptions, QuestionOptions

Concepts = Annotated[list[str], Argument(metavar="CONCEPT", help="Step concepts, by id or by any label.")]
Phase = Annotated[str | None, Option(help="Count the next step of this phase, such as Action or Event.")]
Eventually = Annotated[bool, Option("--eventually", help="Count every later step, not only the next.")]
Model = Annotated[
    Literal["history", "bigram", "laplace"],
    Option(help="history uses every step given; bigram (unsmoothed) and laplace use the last."),
]


def print_next_steps(
    history: Concepts,
    options: QuestionOptions,
    phase: Phase = None,
    eventually: Eventually = False,
    model: Model = "history",
) -> None:
    """Show what followed these consecutive steps."""
    from kg.answers.next_steps import DEFAULT_LIMIT, predict_next_steps
    from kg.cli.count_tables import print_next_rows
    from kg.cli.output import print_answer

    with options.open_workspace().read() as snapshot:
        limit = options.limit or DEFAULT_LIMIT
        answer = predict_next_steps(
            snapshot, history, phase=phase, eventually=eventually, model=model, limit=limit, **options.filters
        )
    print_answer(answer, options.format, print_next_rows)


def print_order(concepts: Concepts, options: QuestionOptions, model: Model = "history") -> None:
    """Show the likeliest order of these steps."""
    from kg.answers.next_steps import order_steps
    from kg.cli.count_tables import print_order_rows
    from kg.cli.output import print_answer

    with options.open_workspace().read() as snapshot:
        answer = order_steps(snapshot, concepts, model=model, **options.filters)
    print_answer(answer, options.format, print_order_rows)


def print_causes(
    concepts: Concepts,
    options: QuestionOptions,
    chains: Annotated[bool, Option("--chains", help="Show the commonest causal chains.")] = False,
    groups: Annotated[bool, Option("--groups", help="Roll causes up to their groups.")] = False,
    by: Annotated[str | None, Option(metavar="FIELD|year|quarter", help="Compare sites or periods.")] = None,
) -> None:
    """Show the stated causes of any of these steps."""
    from kg.answers.causes import answer_causes
    from kg.cli import count_tables
    from kg.cli.output import print_answer

    with options.open_workspace().read() as snapshot:
        answer = answer_causes(
            snapshot, concepts, groups=groups, chains=chains, by=by, limit=options.limit, **options.filters
        )
    print_rows: Callable[[list[Any]], None]
    if chains:
        print_rows = count_tables.print_chain_rows
    elif by:
        print_rows = count_tables.print_comparison_rows
    else:
        section_limit = None if options.limit else count_tables.CAUSE_SECTION_LIMIT
        print_rows = partial(count_tables.print_cause_rows, section_limit=section_limit)
    print_answer(answer, options.format, print_rows)


def print_concepts(
    options: GraphOptions,
    concept: Annotated[str | None, Argument(help="A phase, group or concept; by default, every step concept.")] = None,
) -> None:
    """List the concepts that questions and filters take."""
    from kg.answers.concepts import list_concepts
    from kg.cli.output import print_answer

    print_answer(list_concepts(options.open_workspace().load_vocabulary().ontology, concept), options.format)
