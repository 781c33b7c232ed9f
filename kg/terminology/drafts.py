"""Advice on a draft report. The draft itself is never changed."""

from typing import Literal

from msgspec import Struct

from kg.answers.answer import Answer, build_answer, format_count
from kg.readers.cells import replace_unstorable
from kg.workspace import Workspace
from ontology import LANGUAGES
from ontology.concepts import check_language
from ontology.errors import SafetyKgError
from ontology.wording import Suggestion

MAX_DRAFT_LENGTH = 100_000
# For each phase that a report should have: the name of the omission, and the advice.
_OMISSIONS = {
    "Action": ("task", "No task was found. Say what work was being done."),
    "Condition": ("cause", "No cause was found. Say what was wrong or missing, or that the cause is unknown."),
    "Consequence": ("outcome", "No outcome was found. Say what harm or damage resulted, or that there was none."),
    "Measure": ("measures", "No measures were found. Say what will prevent a recurrence."),
}


class DraftAdvice(Struct, frozen=True):
    """A suggestion for `text`, the draft from `start` to `end`; or an omission, which has no span.

    Attributes:
        kind: "preferred" for the preferred term, "consistent" for a synonym used earlier, or "omission".
        start: An offset in Unicode code points.
        end: Exclusive.
        text: The words in the draft.
        suggestion: The term to use, uninflected; for an omission "task", "cause", "outcome" or "measures".
        concept: The concept that `text` denotes, if there is one.
        reason: The advice as a sentence.
    """

    kind: Literal["preferred", "consistent", "omission"]
    start: int | None
    end: int | None
    text: str | None
    suggestion: str
    concept: str | None
    reason: str


def check_draft(workspace: Workspace, text: str, *, language: str | None = None) -> Answer[DraftAdvice]:
    """Return the suggestions for `text` in text order, then its omissions. The workspace needs no graph."""
    if not text.strip():
        raise SafetyKgError("The draft is empty. Give the text of a report.")
    if len(text) > MAX_DRAFT_LENGTH:
        raise SafetyKgError(f"The draft has {len(text):,} characters; the limit is {MAX_DRAFT_LENGTH:,}. Split it.")
    check_language(language)
    text = replace_unstorable(text)
    vocabulary = workspace.load_vocabulary()
    extraction = workspace.load_models().load_extractor().tagger.extract(text)
    language = language or extraction.language
    if language not in LANGUAGES:
        raise SafetyKgError(f"The draft seems to be in none of {', '.join(LANGUAGES)}. If it is, set --language.")
    suggestions = vocabulary.wording_checker.suggest_terms(text, language)
    phases = {vocabulary.ontology.get_phase(step.concept) for step in extraction.steps}
    omissions = [omission for phase, omission in _OMISSIONS.items() if phase not in phases]
    rows = [_describe_suggestion(text, suggestion) for suggestion in suggestions]
    rows += [DraftAdvice("omission", None, None, None, name, None, reason) for name, reason in omissions]
    notes = ["Omissions come from the extraction model, which can miss what a draft does say."] if omissions else []
    title = f"{format_count(len(suggestions), 'suggestion')}, {format_count(len(omissions), 'omission')}"
    return build_answer(title, DraftAdvice, rows, notes)


def _describe_suggestion(text: str, suggestion: Suggestion) -> DraftAdvice:
    start, end, term, concept, is_preferred = suggestion
    basis = "is the preferred term" if is_preferred else "is used earlier in the draft"
    reason = f"“{term}” means the same, and {basis}."
    return DraftAdvice(
        "preferred" if is_preferred else "consistent", start, end, text[start:end], term, concept, reason
    )
