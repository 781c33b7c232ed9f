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
from ontology import Ontology
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_term

EXAMPLE_COUNT = 10
COMPLETION_COUNT = 12
NEXT_ROW_COUNT = 10
CAUSE_ROW_COUNT = 8
CAUSE_VIEWS = {"causes": "Causes", "groups": "By kind", "chains": "Chains", "compare": "Compare", "effects": "Effects"}


def _resolve_concepts(context: Context, snapshot: Snapshot) -> list[str]:
    """Return the concept ids. Those before a misspelled name stay in `context.values`, so the form keeps them."""
    selected = context.values["selected_concepts"] = []
    for name in context.get_list("concept"):
        concept = resolve_step_concept(snapshot.ontology, name)
        selected.append({"id": concept.id, "label": concept.label, "phase": snapshot.ontology.get_phase(concept.id)})
    return [concept["id"] for concept in selected]


def _list_examples(context: Context, snapshot: Snapshot) -> PageResult:
    return {"examples": rank_steps(snapshot, "Event", limit=EXAMPLE_COUNT, **context.filters).rows}


def show_next_steps(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        context.values["phases"] = snapshot.ontology.phases
        if not (history := _resolve_concepts(context, snapshot)):
            return _list_examples(context, snapshot)
        limit = context.get_row_limit(NEXT_ROW_COUNT)
        answer = next_steps.predict_next_steps(
            snapshot,
            history,
            phase=context.get_text("phase") or None,
            eventually=bool(context.get_text("eventually")),
            limit=limit,
            **context.filters,
        )
    return {"answer": answer, "limit": limit}


def _answer_view(context: Context, snapshot: Snapshot, view: str, concept_ids: list[str]) -> Answer[Any]:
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
        answer = _answer_view(context, snapshot, view, concept_ids)
    return {
        "answer": answer,
        "view": view,
        "views": CAUSE_VIEWS,
        "limit": context.get_integer("limit", CAUSE_ROW_COUNT),
    }


def _match_labels(ontology: Ontology, query: str, scope: str) -> list[tuple[str, str]]:
    """Return a (concept id, label) for each concept that matches `query`; prefixes and preferred labels sort first."""
    labels, penalties = {}, {}
    for concept, language, label in ontology.iterate_labels():
        if not language or concept.id in labels or query not in label.casefold():
            continue
        is_step = concept.kind in ontology.phases if scope == "leaf" else ontology.is_step_concept(concept.id)
        if scope == "any" or is_step:
            labels[concept.id] = label
            penalties[concept.id] = (not label.casefold().startswith(query)) + (label not in concept.labels.values())
    return sorted(labels.items(), key=lambda item: penalties[item[0]])


def complete_concept(context: Context) -> PageResult:
    """Send the labels, in any language, that contain the parameter `q`; `scope` is "step", "leaf" or "any"."""
    workspace, scope = context.workbench.workspace, context.get_text("scope")
    if context.workbench.has_graph():
        with workspace.read() as snapshot:
            ontology = snapshot.ontology
    else:
        ontology = workspace.load_vocabulary().ontology
    options = []
    for concept_id, label in _match_labels(ontology, normalize_term(context.get_text("q")), scope)[:COMPLETION_COUNT]:
        concept = ontology.concepts[concept_id]
        # A label that another concept shares would resolve to that one.
        value = label if ontology.find_concept(label, steps_only=scope != "any") == concept else concept_id
        options.append({"value": value, "hint": f"{label if value != label else concept.label} · {concept.kind}"})
    return send_json(options)
