"""Matches the entries of a glossary to concepts, and plans the decisions that they stand for."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from kg.terminology.planning import Planner
from kg.vocabulary import build_vocabulary
from ontology import LANGUAGES, Concept
from ontology.decisions import Action
from ontology.errors import SafetyKgError
from ontology.glossary import GlossaryEntry, Name
from ontology.normalization import normalize_term
from ontology.synonym_sets import load_synonym_sets


class GlossaryImporter:
    """An entry extends the concept that it matches, and never moves it; any other entry is a new concept."""

    def __init__(self, planner: Planner, entries: Sequence[GlossaryEntry], default_broader: str | None) -> None:
        self._planner = planner
        self._entries = entries
        self._default_broader = default_broader and planner.resolve_concept(default_broader)
        self._concept_ids: dict[int, str] = {}
        # The index of each entry by label and by key, which is how `broader` refers to it.
        self._indexes = {normalize_term(name.text): i for i, entry in enumerate(entries) for name in entry.labels}
        self._indexes |= {normalize_term(entry.key): i for i, entry in enumerate(entries) if entry.key and entry.labels}
        self._preferred_terms = {
            normalize_term(term): synonym_set.terms[0]
            for language in LANGUAGES
            for synonym_set in load_synonym_sets(language)
            for term in synonym_set.terms
        }

    def import_entries(self) -> list[str]:
        """Plan every entry, parents first, and return the errors."""
        parents = {index: {self._find_parent_index(index)} - {None} for index in range(len(self._entries))}
        try:
            order = [index for index in TopologicalSorter(parents).static_order() if index is not None]
        except CycleError as error:
            locations = ", ".join(self._entries[index].location for index in error.args[1][1:])
            return [f"{locations}: these entries are broader than each other. Remove one of the links."]
        errors = {}
        # Names are added after all concepts, so that one entry's synonym cannot be matched as another entry's label.
        for plan_entry in (self._plan_concept, self._add_names):
            for index in order:
                try:
                    if index not in errors:
                        plan_entry(index)
                except SafetyKgError as error:
                    errors[index] = f"{self._entries[index].location}: {error}"
        return [errors[index] for index in sorted(errors)]

    def _find_parent_index(self, index: int) -> int | None:
        parent_index = self._indexes.get(normalize_term(self._entries[index].broader))
        return None if parent_index == index else parent_index

    def _plan_concept(self, index: int) -> None:
        self._concept_ids[index] = self._match_key_or_label(self._entries[index]) or self._match_synonym_or_add(index)

    def _match_key_or_label(self, entry: GlossaryEntry) -> str | None:
        editor = self._planner.editor
        if not entry.labels and not entry.key:
            raise SafetyKgError("the entry has no preferred term. Give it one.")
        if not entry.labels or entry.key in editor.concepts:
            return self._planner.resolve_concept(entry.key)
        for label, _ in entry.labels:
            if concept := editor.find_concept(label, preferred_only=True):
                return concept.id
            # A step concept cannot have a narrower one, so its other names match too.
            if (concept := editor.find_concept(label)) and not editor.is_entity_concept(concept.id):
                return concept.id
        terms = [normalize_term(name.text) for name in entry.labels]
        declared_ids = [editor.synonyms[term].concept for term in terms if term in editor.synonyms]
        exact_synonyms = [self._preferred_terms[term] for term in terms if term in self._preferred_terms]
        for name in declared_ids + exact_synonyms:
            if concept := editor.find_concept(name, preferred_only=True):
                return concept.id
        return None

    def _match_synonym_or_add(self, index: int) -> str:
        entry, editor = self._entries[index], self._planner.editor
        stated_id = self._resolve_broader(index)
        for synonym, _ in entry.synonyms:
            concept = editor.find_concept(synonym, preferred_only=True)
            if concept and stated_id in (None, *editor.list_lineage(concept.id)[1:]):
                return concept.id
        label, language = entry.labels[0]
        return self._planner.add_concept(label, self._choose_parent(label, stated_id), language, entry.definition)

    def _resolve_broader(self, index: int) -> str | None:
        broader, parent_index = self._entries[index].broader, self._find_parent_index(index)
        if parent_index is None:
            return self._planner.resolve_concept(broader) if broader else None
        if parent_index not in self._concept_ids:
            raise SafetyKgError(f"its broader entry, {self._entries[parent_index].location}, is invalid.")
        return self._concept_ids[parent_index]

    def _choose_parent(self, label: str, stated_id: str | None) -> str:
        """Prefer what `label` denotes now, if that is under the stated parent, so that no count loses a report."""
        editor = self._planner.editor
        linked_id = editor.overrides.get(normalize_term(label), build_vocabulary().linker.link(label))
        if linked_id and editor.is_entity_concept(linked_id) and stated_id in (None, *editor.list_lineage(linked_id)):
            return linked_id
        if parent_id := stated_id or self._planner.find_entity_type(label) or self._default_broader:
            return parent_id
        raise SafetyKgError(f"{label!r} is new, and has no broader concept. Give it one, or set --broader Equipment.")

    @cached_property
    def _concepts_by_name(self) -> dict[str, set[str]]:
        """The planned concepts that gain each name; an ambiguous abbreviation has several."""
        concept_ids = defaultdict(set)
        for index, concept_id in self._concept_ids.items():
            for _, name in self._list_new_names(index):
                concept_ids[normalize_term(name.text)].add(concept_id)
        return concept_ids

    def _add_names(self, index: int) -> None:
        location, concept_id, planner = self._entries[index].location, self._concept_ids[index], self._planner
        concepts_by_name = self._concepts_by_name
        for action, (text, language) in self._list_new_names(index):
            if homonym := planner.find_homonym(text, concept_id):
                planner.notes.append(f"{location}: left out {text!r}, the name of the concept {homonym.id}.")
            elif action != "label" and concepts_by_name[normalize_term(text)] - {concept_id}:
                planner.notes.append(f"{location}: left out {text!r}, which another entry also has.")
            else:
                planner.add_name(action, text, concept_id, language)

    def _list_new_names(self, index: int) -> Iterator[tuple[Action, Name]]:
        entry, concept = self._entries[index], self._planner.editor.concepts[self._concept_ids[index]]
        # An exported glossary repeats the built-in synonyms, which are not the user's decisions.
        known_names = {Name(text, language) for language, texts in concept.synonyms.items() for text in texts}
        if entry.key != concept.id:
            known_names.clear()
        for action, name in self._list_names(entry, concept):
            is_own_label = normalize_term(name.text) == normalize_term(concept.labels.get(name.language or "", ""))
            if not is_own_label and (action == "label" or name not in known_names):
                yield action, name

    def _list_names(self, entry: GlossaryEntry, concept: Concept) -> list[tuple[Action, Name]]:
        """Return the action for each name of `entry`; the first label in each language is the preferred one."""
        languages_by_label = {normalize_term(text): language for language, text in reversed(concept.labels.items())}
        labels: dict[str, str] = {}
        for text, language in entry.labels:
            known_language = language or languages_by_label.get(normalize_term(text))
            labels.setdefault(self._planner.resolve_language(text, known_language), text)
        return [
            *(("label", Name(text, language)) for language, text in labels.items()),
            *(("synonym", name) for name in entry.labels + entry.synonyms if name.text not in labels.values()),
            *(("link", name) for name in entry.variants),
        ]
