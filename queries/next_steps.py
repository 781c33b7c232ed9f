"""What happens next: the steps that followed a history, counted in the graph and ranked by the sequence model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ontology.errors import SafetyKgError
from queries.counts import NO_SUPPORT, ConceptRow, Scope, Support
from queries.keys import Keys, unite_keys
from queries.sequence_model import ModelName, estimate_outcomes
from queries.sequences import END

# `Step.history` holds this many steps at most, which keeps the graph linear in the length of a report.
MAX_HISTORY_LENGTH = 32


class NextRow(ConceptRow, frozen=True):
    """`probability` is the model's estimate; the counts are never smoothed."""

    probability: float


@dataclass(frozen=True)
class Continuation:
    """Which steps after the history count: the first or all (`eventually`), of any phase or of one."""

    phase: str | None = None
    eventually: bool = False


def _build_history_parameters(scope: Scope, history: Sequence[str]) -> dict[str, object]:
    if not 0 < len(history) <= MAX_HISTORY_LENGTH:
        raise SafetyKgError(f"A history needs 1 to {MAX_HISTORY_LENGTH} concepts; this one has {len(history)}.")
    alternatives = [scope.expand_concepts([concept_id]) for concept_id in history]
    pattern = ".*" + "".join(f",({'|'.join(concept_ids)})" for concept_ids in alternatives)
    return {"last_concepts": alternatives[-1], "history_pattern": pattern}


def fetch_history_ends(scope: Scope, history: Sequence[str]) -> Support:
    """Return the last step of each occurrence of `history`."""
    (record,) = scope.graph.run("history_steps", **_build_history_parameters(scope, history))
    return Support.from_record(record).select(scope.keys)


def fetch_continuations(scope: Scope, history: Sequence[str], continuation: Continuation) -> dict[str, Support]:
    """Return the steps that continue `history` by concept; `END` has the last steps that nothing continues."""
    if continuation == Continuation():
        return scope.fetch_supports("next_steps", **_build_history_parameters(scope, history))
    sequences, ends = scope.graph.sequences, fetch_history_ends(scope, history)
    order = ends.step_ids.argsort()
    ends = Support(ends.step_ids[order], ends.confidences[order])
    end_indexes = sequences.step_ids.searchsorted(ends.step_ids)
    is_outcome = sequences.match(sequences.get_codes(_list_outcomes(scope, continuation)))
    if continuation.eventually:
        indexes = sequences.find_later_steps(end_indexes)
        indexes = indexes[is_outcome[indexes]]
        history_indexes = end_indexes.searchsorted(indexes) - 1
    else:
        outcome_indexes = np.flatnonzero(is_outcome)
        indexes = outcome_indexes[outcome_indexes.searchsorted(end_indexes, "right")]
        history_indexes = np.arange(len(indexes))
    codes = sequences.codes[indexes]
    # `END` has no text to quote, so the last step of the history is its evidence.
    step_ids = np.where(codes == sequences.end_code, ends.step_ids[history_indexes], sequences.step_ids[indexes])
    # `sequences` has no confidences, so the confidence of the history ranks the evidence.
    later = Support(step_ids, ends.confidences[history_indexes])
    supports = {
        sequences.outcomes[code]: later.apply_mask(codes == code) for code in np.flatnonzero(np.bincount(codes))
    }
    if continuation.eventually:
        supports[END] = ends.exclude(later.keys)
    return supports


def _list_outcomes(scope: Scope, continuation: Continuation) -> list[str]:
    phases = [continuation.phase] if continuation.phase else scope.graph.ontology.phases
    return [*scope.expand_concepts(phases), END]


def predict_next_steps(
    scope: Scope, history: Sequence[str], continuation: Continuation, model: ModelName, limit: int | None
) -> tuple[list[NextRow], int]:
    """Return the rows by falling probability, and the number of reports that hold `history`."""
    supports = fetch_continuations(scope, history, continuation)
    total_count = len(unite_keys(support.keys for support in supports.values()))
    sequences = scope.graph.sequences.select(scope.keys)
    outcomes = _list_outcomes(scope, continuation)
    probabilities = estimate_outcomes(
        sequences,
        [sequences.get_codes(scope.expand_concepts([concept_id])) for concept_id in history],
        sequences.get_codes(outcomes),
        model=model,
        eventually=continuation.eventually,
    )
    ranked = sorted(zip(outcomes, probabilities.tolist(), strict=True), key=lambda item: (-item[1], item[0]))
    end_label = f"no later {continuation.phase}" if continuation.phase else "end of report"
    rows = [
        NextRow(
            **scope.describe_concept(concept, end_label),
            probability=probability,
            **scope.count_support(supports.get(concept, NO_SUPPORT), total_count),
        )
        for concept, probability in ranked[:limit]
    ]
    return rows, total_count


def find_outcome_reports(scope: Scope, history: Sequence[str], outcome: str, continuation: Continuation) -> Keys:
    """Return the reports in which `outcome`, a concept id or `END`, continues `history`."""
    supports = fetch_continuations(scope, history, continuation)
    concept_ids = [END] if outcome == END else scope.expand_concepts([outcome])
    return unite_keys(supports.get(concept_id, NO_SUPPORT).keys for concept_id in concept_ids)
