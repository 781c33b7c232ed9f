"""A user's decisions on terms and concepts, applied to an ontology."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import chain, count
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from ontology.concepts import Concept, Ontology
from ontology.errors import SafetyKgError
from ontology.normalization import normalize_name, normalize_term

type Action = Literal["link", "unlink", "synonym", "label", "add", "merge"]

# No built-in id has a colon, so a concept added by an upgrade cannot collide with a user's.
USER_ID_PREFIX = "user:"


class Decision(Struct, frozen=True, omit_defaults=True):
    """One stored decision. The field names and the actions are part of the store format.

    Attributes:
        id: Never reused; decisions apply in order of id.
        action: "link": `term` denotes `concept` or a kind of it. "unlink": `term` denotes nothing. "synonym": `term`
            means exactly `concept`. "label": `term` is the preferred label of `concept`. "add": `concept` is new,
            with the label `term`. "merge": the concept with the id `term` becomes part of `concept`.
        term: The text as the user gave it.
        concept: A concept id.
        language: The language of `term`.
        broader: For "add", the ancestors from the parent to the entity type; the first that exists is the parent.
        definition: For "add", what the concept covers.
    """

    id: int
    action: Action
    term: str
    concept: str = ""
    language: str = "en"
    broader: tuple[str, ...] = ()
    definition: str = ""


class OntologyEditor:
    """A mutable copy of an ontology, to which decisions are applied one at a time.

    Attributes:
        concepts: The concepts by id.
        overrides: A concept id by normalised term; None for a term that must stay unlinked.
        synonyms: The decisions that make a term interchangeable with a preferred label, by normalised term.
        problems: Why a decision has no effect, or less than it had, by decision id.
    """

    def __init__(self, ontology: Ontology, decisions: Iterable[Decision] = ()) -> None:
        self.concepts = dict(ontology.concepts)
        self.overrides: dict[str, str | None] = {}
        self.synonyms: dict[str, Decision] = {}
        self.problems: dict[int, str] = {}
        self._base = ontology
        self._ids_by_name: dict[str, list[str]] = defaultdict(list)
        for concept, _, name in ontology.iterate_labels():
            self._ids_by_name[normalize_name(name)].append(concept.id)
        for decision in decisions:
            try:
                self.apply(decision)
            except SafetyKgError as error:
                self.problems[decision.id] = str(error)

    def build_ontology(self) -> Ontology:
        return Ontology(self.concepts.values())

    def find_concept(self, text: str, *, preferred_only: bool = False) -> Concept | None:
        """Return the concept with `text` as its id or preferred label, else as a synonym."""
        if text in self.concepts:
            return self.concepts[text]
        name = normalize_name(text)
        candidates = self._list_candidates(name)
        matches = [concept for concept in candidates if name in map(normalize_name, _list_preferred_names(concept))]
        if not preferred_only:
            matches += [concept for concept in candidates if name in map(normalize_name, _list_synonyms(concept))]
        return matches[0] if matches else None

    def list_lineage(self, concept_id: str) -> tuple[str, ...]:
        """Return `concept_id` and its ancestors, nearest first."""
        broader = self.concepts[concept_id].broader
        return (concept_id, *(self.list_lineage(broader) if broader else ()))

    def is_entity_concept(self, concept_id: str) -> bool:
        return concept_id in self.concepts and self.list_lineage(concept_id)[-1] in self._base.entity_types

    def create_id(self, label: str) -> str:
        """Return an unused id for a user's concept."""
        stem = USER_ID_PREFIX + ("_".join(re.findall(r"\w+", normalize_term(label))) or "concept")
        candidate_ids = chain([stem], (f"{stem}_{number}" for number in count(2)))
        return next(concept_id for concept_id in candidate_ids if not self.find_concept(concept_id))

    def apply(self, decision: Decision) -> None:
        """Apply `decision`, or raise `SafetyKgError` and change nothing."""
        if decision.action == "add":
            self._add_concept(decision)
        elif decision.action == "unlink":
            self._assign_term(decision.term, None)
        elif decision.action == "merge":
            self._merge_concept(self._get_concept(decision.term), self._get_concept(decision.concept))
        else:
            self._add_name(decision)

    def _list_candidates(self, name: str) -> list[Concept]:
        """Return the concepts that have or once had the normalised `name`; `_ids_by_name` keeps stale entries."""
        return [self.concepts[id_] for id_ in self._ids_by_name.get(name, ()) if id_ in self.concepts]

    def _get_concept(self, concept_id: str) -> Concept:
        if concept_id not in self.concepts:
            raise SafetyKgError(f"The concept {concept_id!r} no longer exists. Undo this decision, and decide again.")
        return self.concepts[concept_id]

    def _add_concept(self, decision: Decision) -> None:
        parent_id = next((id_ for id_ in decision.broader if id_ in self.concepts), decision.broader[-1])
        root = self.list_lineage(self._get_concept(parent_id).id)[-1]
        if root not in self._base.entity_types:
            raise SafetyKgError(
                f"A concept cannot be added under {parent_id!r}: steps and hazard classes are fixed. "
                f"Use one of {', '.join(self._base.entity_types)}, or a concept under one."
            )
        # An upgrade has added the same concept; as its child, the user's is counted under both names.
        if (homonym := self.find_concept(decision.term, preferred_only=True)) and homonym.kind == root:
            parent_id = homonym.id
        self._assign_term(decision.term, decision.concept)
        concept = Concept(
            id=decision.concept,
            kind=root,
            broader=parent_id,
            labels={decision.language: decision.term},
            definition=decision.definition,
            hazard_classes=self.concepts[parent_id].hazard_classes,
        )
        self._put_concept(concept)

    def _add_name(self, decision: Decision) -> None:
        term, language = decision.term, decision.language
        concept = self._get_concept(decision.concept)
        homonym = self.find_concept(term, preferred_only=True)
        if homonym and homonym.id != concept.id:
            # An upgrade has made the term a concept. A link to one of its ancestors is still true.
            if decision.action == "link" and concept.id in self.list_lineage(homonym.id):
                return
            self.problems[decision.id] = (
                f"{term!r} has become the name of the concept {homonym.id!r}, which --with now matches. "
                "Undo this decision, or merge the two concepts."
            )
        self._assign_term(term, concept.id)
        concept = self.concepts[concept.id]
        if decision.action == "label":
            previous_label = concept.labels.get(language)
            concept = replace(concept, labels=concept.labels | {language: term})
            if previous_label and normalize_term(previous_label) != normalize_term(term):
                concept = _add_synonym(concept, language, previous_label)
                self.synonyms[normalize_term(previous_label)] = replace(decision, term=previous_label)
        elif homonym is None or homonym.id != concept.id:
            concept = _add_synonym(concept, language, term)
        if decision.action != "link":
            self.synonyms[normalize_term(term)] = decision
        self._put_concept(concept)

    def _merge_concept(self, source: Concept, target: Concept) -> None:
        if not (source.broader and self.is_entity_concept(source.id) and self.is_entity_concept(target.id)):
            raise SafetyKgError(
                f"Cannot merge {source.id!r} into {target.id!r}: steps, hazard classes and entity types are fixed."
            )
        if source.id in self.list_lineage(target.id):
            raise SafetyKgError(f"Cannot merge {source.id!r} into {target.id!r}, which is the same or narrower.")
        del self.concepts[source.id]
        self._move_children(source.id, target.id)
        for language, texts in source.synonyms.items():
            for text in texts:
                target = _add_synonym(target, language, text)
        for term, decision in self.synonyms.items():
            if decision.concept == source.id:
                self.synonyms[term] = replace(decision, concept=target.id)
        self.overrides |= {term: target.id for term, concept_id in self.overrides.items() if concept_id == source.id}
        for language, label in source.labels.items():
            target = _add_synonym(target, language, label)
            self.synonyms[normalize_term(label)] = Decision(0, "synonym", label, target.id, language)
        if normalize_name(source.id) != normalize_name(source.label):
            target = _add_synonym(target, "en", source.id)
        hazard_classes = tuple(sorted({*target.hazard_classes, *source.hazard_classes}))
        self._put_concept(replace(target, hazard_classes=hazard_classes))

    def _move_children(self, source_id: str, target_id: str) -> None:
        for child in [concept for concept in self.concepts.values() if concept.broader == source_id]:
            self.concepts[child.id] = replace(child, broader=target_id)
        root = self.list_lineage(target_id)[-1]
        self.concepts |= {
            concept.id: replace(concept, kind=root)
            for concept in self.concepts.values()
            if concept.kind != root and target_id in self.list_lineage(concept.id)[1:]
        }

    def _assign_term(self, term: str, concept_id: str | None) -> None:
        """Link `term` to `concept_id`, and remove it from the synonyms of every concept."""
        name = normalize_name(term)
        for concept in self._list_candidates(name):
            synonyms = {
                language: tuple(text for text in texts if normalize_name(text) != name)
                for language, texts in concept.synonyms.items()
            }
            self.concepts[concept.id] = replace(concept, synonyms=synonyms)
        self.overrides[normalize_term(term)] = concept_id
        self.synonyms.pop(normalize_term(term), None)

    def _put_concept(self, concept: Concept) -> None:
        self.concepts[concept.id] = concept
        for text in _list_preferred_names(concept) + _list_synonyms(concept):
            if concept.id not in (concept_ids := self._ids_by_name[normalize_name(text)]):
                concept_ids.append(concept.id)


def _list_preferred_names(concept: Concept) -> list[str]:
    return [concept.id, *concept.labels.values()]


def _list_synonyms(concept: Concept) -> list[str]:
    return list(chain.from_iterable(concept.synonyms.values()))


def _add_synonym(concept: Concept, language: str, text: str) -> Concept:
    texts = concept.synonyms.get(language, ())
    return concept if text in texts else replace(concept, synonyms=concept.synonyms | {language: (*texts, text)})
