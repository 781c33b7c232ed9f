"""What happens next, what causes it, and the completion of concept names."""

from typing import Any

from kg.answers import causes, next_steps
from kg.answers.answer import Answer
from kg.answers.concepts import resolve_step_concept
from kg.answers.diagram_rankings import rank_steps
from kg.answers.filters import PERIODS, group_reports, list_fields
from kg.snapshot import Snapshot
from kg.web.context import Context, PageResult
from kg.web.rendering import send_json
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

EXAMPLE_COUNT = 10
COMPLETION_COUNT = 12
NEXT_ROW_COUNT = 10
CAUSE_ROW_COUNT = 8
CAUSE_VIEWS = {"causes": "Causes", "groups": "By kind", "chains": "Chains", "compare": "Compare", "effects": "Effects"}


def _resolve_concepts(context: Context, snapshot: Snapshot) -> list[str]:
    """Keep the names that resolve for the form, so that one misspelling does not lose the others."""
    chosen = context.values["chosen"] = []
    for name in context.get_list("concept"):
        concept = resolve_step_concept(snapshot.ontology, name)
        chosen.append({"id": concept.id, "label": concept.label, "phase": snapshot.ontology.get_phase(concept.id)})
    return [concept["id"] for concept in chosen]


def _list_examples(context: Context, snapshot: Snapshot) -> PageResult:
    return {"examples": rank_steps(snapshot, "Event", limit=EXAMPLE_COUNT, **context.filters).rows}


def show_next_steps(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        context.values["phases"] = snapshot.ontology.phases
        if not (history := _resolve_concepts(context, snapshot)):
            return _list_examples(context, snapshot)
        limit = None if context.get_text("format") else context.get_integer("limit", NEXT_ROW_COUNT)
        answer = next_steps.predict_next_steps(
            snapshot,
            history,
            phase=context.get_text("phase") or None,
            eventually=bool(context.get_text("eventually")),
            limit=limit,
            **context.filters,
        )
    return {"answer": answer, "limit": limit}


def _ask_causes(context: Context, snapshot: Snapshot, view: str, concept_ids: list[str]) -> Answer[Any]:
    if view == "effects":
        return causes.find_effects(snapshot, concept_ids, **context.filters)
    by = None
    if view == "compare":
        fields = context.values["fields"] = list(dict.fromkeys([*list_fields(snapshot), *PERIODS]))
        by = context.values["by"] = group_reports(snapshot, context.get_text("by", fields[0]))[0]
    return causes.answer_causes(
        snapshot, concept_ids, groups=view == "groups", chains=view == "chains", by=by, **context.filters
    )


def show_causes(context: Context) -> PageResult:
    if (view := context.get_text("view", "causes")) not in CAUSE_VIEWS:
        raise SafetyKgError(f"Unknown view {view!r}. Use one of: {', '.join(CAUSE_VIEWS)}.")
    with context.workbench.workspace.read() as snapshot:
        if not (concept_ids := _resolve_concepts(context, snapshot)):
            return _list_examples(context, snapshot)
        if view == "effects" and len(concept_ids) > 1:
            # A list of reports takes one cause, so the counts for several could not be opened.
            view = "causes"
        answer = _ask_causes(context, snapshot, view, concept_ids)
    return {
        "answer": answer,
        "view": view,
        "views": CAUSE_VIEWS,
        "limit": context.get_integer("limit", CAUSE_ROW_COUNT),
    }


def complete_concept(context: Context) -> PageResult:
    """Send the labels, in any language, that hold the typed text; the `scope` is "step", "leaf" or "any"."""
    workspace, scope, typed = (
        context.workbench.workspace,
        context.get_text("scope"),
        normalize_term(context.get_text("q")),
    )
    if context.workbench.has_graph():
        with workspace.read() as snapshot:
            ontology = snapshot.ontology
    else:
        ontology = workspace.load_vocabulary().ontology
    matches: dict[str, tuple[int, str]] = {}
    for concept, language, label in ontology.iterate_labels():
        if language and concept.id not in matches and (index := label.casefold().find(typed)) >= 0:
            is_step = concept.kind in ontology.phases if scope == "leaf" else ontology.is_step_concept(concept.id)
            if scope == "any" or is_step:
                matches[concept.id] = (bool(index) + (label not in concept.labels.values()), label)
    options = []
    for concept_id in sorted(matches, key=lambda concept_id: matches[concept_id][0])[:COMPLETION_COUNT]:
        concept, label = ontology.concepts[concept_id], matches[concept_id][1]
        # A label that another concept shares would resolve to that one.
        value = label if ontology.find_concept(label, steps_only=scope != "any") == concept else concept_id
        options.append({"value": value, "hint": f"{label if value != label else concept.label} · {concept.kind}"})
    return send_json(options)
