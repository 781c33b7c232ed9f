"""Collecting corrections and term decisions, and applying them together."""

from starlette.responses import RedirectResponse

from kg import correcting
from kg.answers.concepts import list_concepts
from kg.terminology import edits as term_edits
from kg.web.context import Context, PageResult
from kg.web.jobs import Job
from kg.web.pending import PendingEdit
from ontology.errors import SafetyKgError


def _redirect_to_return_url(context: Context) -> PageResult:
    return RedirectResponse(context.get_local_url("return"), 303)


def _parse_correction(context: Context, report_id: str) -> correcting.Edit:
    get_integer, concept = context.get_integer, context.get_text("concept")
    match action := context.get_text("action"):
        case "reject":
            return correcting.RejectStep(report_id, get_integer("step"))
        case "relabel":
            return correcting.RelabelStep(report_id, get_integer("step"), concept)
        case "add":
            quote = (get_integer("start"), get_integer("end")) if context.get_text("end") else context.get_text("quote")
            return correcting.AddStep(report_id, quote, concept)
        case "link":
            return correcting.AddLink(report_id, get_integer("cause"), get_integer("step"))
        case "unlink":
            return correcting.RejectLink(report_id, get_integer("cause"), get_integer("step"))
    raise SafetyKgError(f"Unknown action {action!r}. Use reject, relabel, add, link, unlink or undo.")


def stage_correction(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        if context.get_text("revision") != snapshot.revision.manifest.revision:
            raise SafetyKgError("The graph changed after this page was loaded. Go back, reload it, and edit again.")
        document = snapshot.find_document(context.get_text("id"))
        if context.get_text("action") == "undo":
            row = correcting.find_correction(snapshot, document.id, context.get_integer("correction"))
            edit = PendingEdit(f"undo {row.description}", document.id, undo_id=row.id)
        else:
            step_edit = _parse_correction(context, document.id)
            anchor = correcting.anchor_edit(document, step_edit)
            description = correcting.describe_correction(anchor, document.report.text)
            edit = PendingEdit(description, document.id, step_edit, anchor)
    context.workbench.pending.add_edit(edit)
    return _redirect_to_return_url(context)


def _parse_decisions(context: Context, terms: list[str]) -> list[tuple[term_edits.TermEdit, str]]:
    """Return the edits for a group of `terms`, each with its description."""
    concept, first_term = context.get_text("concept"), terms[0]
    match action := context.get_text("action"):
        case "accept":
            return [(term_edits.AcceptTerm(term, concept), f"link “{term}” to {concept}") for term in terms]
        case "merge":
            return [(term_edits.MergeTerm(term, concept), f"make “{term}” a synonym of {concept}") for term in terms]
        case "reject":
            return [(term_edits.RejectTerm(term), f"leave “{term}” unlinked") for term in terms]
        case "add":
            names = ", ".join(f"“{term}”" for term in terms)
            return [(term_edits.AddConcept(first_term, synonyms=tuple(terms[1:])), f"add a concept for {names}")]
        case "undo":
            return [(term_edits.UndoDecision(context.get_integer("decision")), f"undo the decision on “{first_term}”")]
    raise SafetyKgError(f"Unknown action {action!r}. Use accept, merge, reject, add or undo.")


def stage_decision(context: Context) -> PageResult:
    if not (terms := context.get_list("term")):
        raise SafetyKgError("No term was given. Choose one on the review page.")
    if context.get_text("action") in ("accept", "merge"):
        with context.workbench.workspace.read() as snapshot:
            # An unknown name is refused now, with near spellings, rather than when all edits are applied.
            list_concepts(snapshot.ontology, context.get_text("concept", " "))
    for edit, description in _parse_decisions(context, terms):
        context.workbench.pending.add_edit(PendingEdit(description, terms[0], term_edit=edit))
    return _redirect_to_return_url(context)


def discard_edits(context: Context) -> PageResult:
    context.workbench.pending.discard_edits(*context.get_list("edit"))
    return _redirect_to_return_url(context)


def apply_edits(context: Context) -> PageResult:
    workbench = context.workbench
    workbench.start_job(
        Job("Applying the edits", context.get_local_url("return"), "/edits"), workbench.pending.apply_edits
    )
    return RedirectResponse("/progress", 303)


def show_edits(context: Context) -> PageResult:
    with context.workbench.workspace.read() as snapshot:
        return {"answer": correcting.list_corrections(snapshot)}
