"""Checks edits against the vocabulary, and turns them into the decisions to store."""

import re
from collections.abc import Callable, Iterable
from typing import Any

from extractors.language import detect_language
from kg.answers.concepts import format_suggestions
from kg.terminology.edits import AcceptTerm, AddConcept, MergeTerm, PreferLabel, RejectTerm, TermEdit, UndoDecision
from kg.terms import Term
from kg.vocabulary import DecisionLog
from ontology import LANGUAGES, Concept, load_ontology
from ontology.decisions import Action, Decision, OntologyEditor
from ontology.errors import SafetyKgError
from ontology.normalization import MAX_TERM_LENGTH, normalize_term

MAX_DECISION_COUNT = 100_000
_UNSTORABLE_PATTERN = re.compile("[\0-\x1f\x7f-\x9f\ud800-\udfff\ufffd-\uffff]")


class Planner:
    """Accumulates the decisions of one update. After an error, its state must not be stored.

    Args:
        log: The stored decisions.
        find_term: Returns the term in the reports that has a text, for its type and language.
    """

    def __init__(self, log: DecisionLog, find_term: Callable[[str], Term | None]) -> None:
        self._find_term = find_term
        self.added: list[Decision] = []
        self.undone: list[Decision] = []
        self.notes: list[str] = []
        self._last_id = log.last_id
        self._decisions = {decision.id: decision for decision in log.decisions}
        self._editor: OntologyEditor | None = None

    @property
    def editor(self) -> OntologyEditor:
        """The ontology under the decisions so far."""
        if self._editor is None:
            self._editor = OntologyEditor(load_ontology(), self._decisions.values())
        return self._editor

    def build_log(self) -> DecisionLog:
        """Return the decisions to store, unless an undo has removed a concept that others need."""
        decisions = tuple(self._decisions.values())
        missing_ids = _list_added_ids(self.undone) - _list_added_ids(decisions)
        dependent_ids = [str(decision.id) for decision in decisions if missing_ids & _list_required_ids(decision)]
        if dependent_ids:
            raise SafetyKgError(
                f"Other decisions use {', '.join(sorted(missing_ids))}. Undo them too: {' '.join(dependent_ids)}."
            )
        return DecisionLog(self._last_id, decisions)

    def apply_edits(self, edits: Iterable[TermEdit]) -> None:
        for edit in edits:
            match edit:
                case AcceptTerm(term, concept, language):
                    self.add_name("link", term, self.resolve_concept(concept), language)
                case RejectTerm(term):
                    if self.editor.overrides.get(normalize_term(term), "") is not None:
                        self._record("unlink", _clean_term(term))
                case MergeTerm(term, into, language):
                    self._merge_term(term, into, language)
                case AddConcept(label, broader, synonyms, language, definition):
                    concept_id = self.add_concept(label, broader, language, definition)
                    for synonym in [synonyms] if isinstance(synonyms, str) else synonyms:
                        self.add_name("synonym", synonym, concept_id, language)
                case PreferLabel(label, concept, language):
                    self.add_name("label", label, self.resolve_concept(concept), language)
                case UndoDecision(decision_id):
                    self._undo_decision(decision_id)
                case _:
                    raise TypeError(f"{edit!r} is not an edit, such as AcceptTerm(term, concept).")

    def resolve_concept(self, name: str) -> str:
        if concept := self.editor.find_concept(name):
            return concept.id
        suggestions = format_suggestions(self.editor.build_ontology().suggest_concepts(name))
        raise SafetyKgError(f"Unknown concept {name!r}.{suggestions} `kg terms add` adds a concept.")

    def find_homonym(self, text: str, concept_id: str) -> Concept | None:
        """Return the other concept that has `text` as its id or preferred label, unless `concept_id` shares it."""
        homonym = self.editor.find_concept(text, preferred_only=True)
        own_labels = map(normalize_term, self.editor.concepts[concept_id].labels.values())
        return None if not homonym or homonym.id == concept_id or normalize_term(text) in own_labels else homonym

    def add_name(self, action: Action, text: str, concept_id: str, language: str | None) -> None:
        """Record a "link", "synonym" or "label" decision, unless it is already in effect."""
        text, editor = _clean_term(text), self.editor
        language, term = self.resolve_language(text, language), normalize_term(text)
        if homonym := self.find_homonym(text, concept_id):
            raise SafetyKgError(
                f"{text!r} is the name of the concept {homonym.id!r}. "
                f"If that means the same as {concept_id!r}, use `kg terms merge {homonym.id} {concept_id}`."
            )
        labels = editor.concepts[concept_id].labels
        is_linked = editor.overrides.get(term) == concept_id
        if action == "label":
            is_in_effect = labels.get(language) == text and editor.overrides.get(term, concept_id) == concept_id
        else:
            is_label = term in map(normalize_term, labels.values())
            is_in_effect = is_linked and (is_label or (term in editor.synonyms) == (action == "synonym"))
        if not is_in_effect:
            self._record(action, text, concept=concept_id, language=language)

    def add_concept(self, label: str, broader: str | None, language: str | None, definition: str = "") -> str:
        """Return the id of the new concept, or of the one that the same edit added before."""
        label, editor = _clean_term(label), self.editor
        parent_id = self.resolve_concept(broader) if broader else self.find_entity_type(label)
        if homonym := editor.find_concept(label, preferred_only=True):
            if homonym.id not in load_ontology().concepts and (not broader or homonym.broader == parent_id):
                return homonym.id
            raise SafetyKgError(f"{label!r} is already the name of the concept {homonym.id!r}. Choose another label.")
        if parent_id is None:
            raise SafetyKgError(
                f"{label!r} is neither a concept nor an entity in the reports. Add it with a broader concept, "
                "such as Equipment: `kg terms add LABEL --broader CONCEPT`."
            )
        concept_id = editor.create_id(label)
        self._record(
            "add",
            label,
            concept=concept_id,
            language=self.resolve_language(label, language),
            broader=editor.list_lineage(parent_id),
            definition=" ".join(_UNSTORABLE_PATTERN.sub(" ", definition).split()),
        )
        return concept_id

    def find_entity_type(self, text: str) -> str | None:
        term = self._find_term(text)
        return term.type if term and term.type in load_ontology().entity_types else None

    def resolve_language(self, text: str, language: str | None) -> str:
        """Return the primary subtag of `language`, or without it a guess at the language of `text`."""
        if not language:
            return self._guess_language(text)
        if not (match := re.fullmatch(r"([a-z]{2,3})(?:[-_]\w+)*", normalize_term(language), re.ASCII)):
            raise SafetyKgError(f"{language!r} is not a language code. Use one such as {', '.join(LANGUAGES)}.")
        return match[1]

    def _guess_language(self, text: str) -> str:
        language, term = detect_language(text), self._find_term(text)
        # The reports' language applies only to its own script: a Latin term in a Japanese report is not Japanese.
        if term and (term.language in ("ja", "zh")) == (language in ("ja", "zh")):
            language = term.language
        return language if language in LANGUAGES else "en"

    def _merge_term(self, text: str, into: str, language: str | None) -> None:
        target = self.editor.find_concept(into)
        target_id = target.id if target else self._add_term_concept(into)
        if source := self.find_homonym(text, target_id):
            self._record("merge", source.id, concept=target_id)
        else:
            self.add_name("synonym", text, target_id, language)

    def _add_term_concept(self, text: str) -> str:
        """Make a term of the reports a concept, under the concept that it denoted."""
        if (term := self._find_term(text)) is None:
            return self.resolve_concept(text)
        is_entity = term.concept and self.editor.is_entity_concept(term.concept)
        return self.add_concept(text, term.concept if is_entity else None, None)

    def _undo_decision(self, decision_id: int) -> None:
        if decision_id not in self._decisions:
            raise SafetyKgError(f"No decision has the id {decision_id}. `kg terms decisions` lists them.")
        self.undone.append(self._decisions.pop(decision_id))
        self._editor = None

    def _record(self, action: Action, term: str, **fields: Any) -> None:
        if len(self._decisions) >= MAX_DECISION_COUNT:
            raise SafetyKgError(f"The vocabulary has reached the limit of {MAX_DECISION_COUNT:,} decisions. Undo some.")
        decision = Decision(self._last_id + 1, action, term, **fields)
        self.editor.apply(decision)
        self._last_id = decision.id
        self._decisions[decision.id] = decision
        self.added.append(decision)


def _list_added_ids(decisions: Iterable[Decision]) -> set[str]:
    return {decision.concept for decision in decisions if decision.action == "add"}


def _list_required_ids(decision: Decision) -> set[str]:
    """Return the ids of the concepts that `decision` refers to."""
    return (
        {decision.concept, decision.term} if decision.action == "merge" else {decision.concept, *decision.broader[:1]}
    )


def _clean_term(text: str) -> str:
    term = " ".join(text.split())
    if not 0 < len(term) <= MAX_TERM_LENGTH or _UNSTORABLE_PATTERN.search(term):
        raise SafetyKgError(
            f"{term[: MAX_TERM_LENGTH + 1]!r} is not a term: it needs 1 to {MAX_TERM_LENGTH} printable characters."
        )
    return term
