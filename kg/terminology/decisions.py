"""Making, listing and undoing decisions on the vocabulary."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import asdict

from kg.answers.answer import Answer, build_answer, format_count
from kg.store import Store
from kg.terminology.edits import TermEdit
from kg.terminology.mentions import get_mention_index
from kg.terminology.planning import Planner
from kg.vocabulary import DECISIONS_SETTING, DecisionLog, Vocabulary, load_decision_log, load_vocabulary
from kg.workspace import Workspace
from ontology.decisions import Action, Decision

_DESCRIPTIONS: dict[Action, str] = {
    "link": "“{term}” denotes {concept}",
    "unlink": "“{term}” stays unlinked",
    "synonym": "“{term}” is a synonym of {concept}",
    "label": "“{term}” is the preferred label of {concept} in {language}",
    "add": "“{term}” is the new concept {concept}, under {broader[0]}",
    "merge": "the concept {term} is merged into {concept}",
}


class DecisionRow(Struct, frozen=True):
    """A stored decision; `problem` says why it has no effect, or less than it had, as after an upgrade."""

    id: int
    action: Action
    term: str
    concept: str | None
    description: str
    problem: str | None


def _build_row(vocabulary: Vocabulary, decision: Decision) -> DecisionRow:
    description = _DESCRIPTIONS[decision.action].format_map(asdict(decision))
    problem = vocabulary.problems.get(decision.id)
    return DecisionRow(decision.id, decision.action, decision.term, decision.concept or None, description, problem)


def list_decisions(workspace: Workspace) -> Answer[DecisionRow]:
    """List the stored decisions, oldest first."""
    with workspace.open_store() as store:
        vocabulary = load_vocabulary(store)
    rows = [_build_row(vocabulary, decision) for decision in vocabulary.decisions]
    return build_answer(format_count(len(rows), "decision"), DecisionRow, rows, [])


def decide_terms(workspace: Workspace, edits: Sequence[TermEdit]) -> Answer[DecisionRow]:
    """Apply all `edits` in order in one update, or none of them, and return the new decisions."""
    return update_vocabulary(workspace, lambda planner: planner.apply_edits(edits))


def update_vocabulary(
    workspace: Workspace, plan: Callable[[Planner], None], *, can_create_graph: bool = False
) -> Answer[DecisionRow]:
    """Store the decisions that `plan` makes; if it raises, nothing changes."""
    mentions = None
    if workspace.has_store or not can_create_graph:
        with workspace.read() as snapshot:
            mentions = get_mention_index(snapshot)
    else:
        # A dry run first: a failure must not leave an empty graph directory.
        plan(Planner(DecisionLog(), lambda _: None))

    def store_decisions(store: Store) -> tuple[Planner, Vocabulary]:
        planner = Planner(load_decision_log(store), lambda text: mentions.find_term(text) if mentions else None)
        plan(planner)
        if planner.added or planner.undone:
            store.put_setting(DECISIONS_SETTING, planner.build_log())
        return planner, load_vocabulary(store)

    planner, vocabulary = workspace.update(store_decisions)
    notes = planner.notes
    concept_ids = {decision.concept for decision in planner.added}
    if step_ids := sorted(filter(vocabulary.ontology.is_step_concept, concept_ids)):
        notes.append(f"A step concept counts steps, not terms, so its counts do not change: {', '.join(step_ids)}.")
    changes = [
        f"{verb} {format_count(len(decisions), 'decision')}"
        for verb, decisions in (("stored", planner.added), ("undid", planner.undone))
        if decisions
    ]
    title = " and ".join(changes).capitalize() or "Nothing to change"
    return build_answer(title, DecisionRow, [_build_row(vocabulary, decision) for decision in planner.added], notes)
