"""What happens next, and in what order steps are likeliest to happen."""

from collections.abc import Sequence
from typing import Unpack, get_args

from msgspec import Struct

from kg.answers.answer import Answer, build_answer, check_limit, format_count
from kg.answers.concepts import format_concepts, resolve_phase, resolve_step_concepts
from kg.answers.filters import Filters, select_reports
from kg.snapshot import Snapshot
from ontology.errors import SafetyKgError
from queries import next_steps
from queries.next_steps import Continuation, NextRow
from queries.ordering import find_best_order
from queries.sequence_model import ModelName

DEFAULT_LIMIT = 10
# With fewer reports than this, the estimate rests mostly on shorter histories.
RARE_HISTORY_COUNT = 20


class OrderRow(Struct, frozen=True):
    """`probability` is that of `order` among all orders of the same steps."""

    order: list[str]
    probability: float
    labels: list[str]


def _check_model(model: str) -> None:
    if model not in (names := get_args(ModelName.__value__)):
        raise SafetyKgError(f"Unknown model {model!r}. Use one of: {', '.join(names)}.")


def predict_next_steps(
    snapshot: Snapshot,
    history: Sequence[str],
    *,
    phase: str | None = None,
    eventually: bool = False,
    model: ModelName = "history",
    limit: int | None = DEFAULT_LIMIT,
    **filters: Unpack[Filters],
) -> Answer[NextRow]:
    """Rank what followed the consecutive steps `history`.

    Args:
        snapshot: The graph.
        history: Step concepts, oldest first.
        phase: Count the next step of this phase, however many others come between.
        eventually: Count every later step, not only the next.
        model: "history" uses the whole history; "bigram" (unsmoothed) and "laplace" use its last step.
        limit: The maximum number of rows; None returns all.
        **filters: The reports to count and to fit the model on.
    """
    check_limit(limit)
    _check_model(model)
    concept_ids = resolve_step_concepts(snapshot.ontology, history)
    continuation = Continuation(phase and resolve_phase(snapshot.ontology, phase), eventually)
    scope, notes = select_reports(snapshot, filters)
    rows, total_count = next_steps.predict_next_steps(scope, concept_ids, continuation, model, limit)
    if model == "history" and total_count < RARE_HISTORY_COUNT:
        notes.append(
            f"This history is rare ({format_count(total_count)}), so the probabilities back off to shorter "
            "histories and to how common each step is. The counts are exact."
        )
    notes.append("These figures describe the reports that were filed. They are not the risk of the work.")
    subject = f"{'Any later' if eventually else 'The next'} {continuation.phase or 'step'}"
    title = f"{subject} after {format_concepts(snapshot.ontology, concept_ids, ' → ')}"
    return build_answer(title, NextRow, rows, notes)


def order_steps(
    snapshot: Snapshot, concepts: Sequence[str], *, model: ModelName = "history", **filters: Unpack[Filters]
) -> Answer[OrderRow]:
    """Find the likeliest order of the steps `concepts`, under a model fitted on the reports that `filters` select."""
    _check_model(model)
    ontology = snapshot.ontology
    # Sorting makes the answer independent of the order given, where several orders tie.
    concept_ids = sorted(resolve_step_concepts(ontology, concepts))
    scope, notes = select_reports(snapshot, filters)
    sequences = snapshot.graph.sequences.select(scope.keys)
    steps = [sequences.get_codes(scope.expand_concepts([concept_id])) for concept_id in concept_ids]
    indexes, probability = find_best_order(sequences, steps, model)
    order = [concept_ids[index] for index in indexes]
    row = OrderRow(order, probability, [ontology.concepts[concept_id].label for concept_id in order])
    return build_answer("The likeliest order", OrderRow, [row], notes)
