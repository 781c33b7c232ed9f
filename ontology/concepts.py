"""The concept hierarchy at run time, loaded from the compiled form of the Turtle files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path

import msgspec

from ontology.errors import SafetyKgError
from ontology.normalization import normalize_name

LANGUAGES = ("en", "ja", "zh", "it")
COMPILED_PATH = Path(__file__).with_name("compiled.json")
_MIN_PLURAL_LENGTH = 4
_SUGGESTION_COUNT = 5
_SUGGESTION_MIN_SCORE = 70


class Concept(msgspec.Struct, frozen=True, omit_defaults=True):
    """One node of the hierarchy.

    Attributes:
        id: Unique among concepts of all kinds.
        kind: A step concept's phase, an entity concept's type, or "Phase", "Group", "EntityType" or "HazardClass".
        broader: The parent's id; None for a root.
        labels: The preferred label by language.
        synonyms: The other labels by language.
        definition: What the concept covers, in English.
        hazard_classes: Ids of the hazard classes of a substance.
        severity: The rank of a Consequence concept, from 0 (`no_injury`) to 10 (`fatality`).
        controls: General guidance in English, for a task briefing.
    """

    id: str
    kind: str
    broader: str | None = None
    labels: dict[str, str] = {}
    synonyms: dict[str, tuple[str, ...]] = {}
    definition: str = ""
    hazard_classes: tuple[str, ...] = ()
    severity: int = 0
    controls: tuple[str, ...] = ()

    def __hash__(self) -> int:
        return hash(self.id)

    @property
    def label(self) -> str:
        """The English label; a user's concept without one falls back to another language, then to its id."""
        return self.labels.get("en") or next(iter(self.labels.values()), self.id)


class Ontology:
    """An immutable forest of concepts, with look-up by id and by label."""

    def __init__(self, concepts: Iterable[Concept]) -> None:
        self.concepts: dict[str, Concept] = {}
        for concept in concepts:
            if concept.id in self.concepts:
                raise SafetyKgError(f"Concept id {concept.id!r} is already in use. Choose another id.")
            self.concepts[concept.id] = concept
        for concept in self.concepts.values():
            for class_id in concept.hazard_classes:
                if class_id not in self.concepts:
                    raise SafetyKgError(f"Concept {concept.id!r} has unknown hazard class {class_id!r}. Remove it.")
        self.phases = self._list_ids("Phase")
        self.entity_types = self._list_ids("EntityType")
        self.step_concept_ids = self._list_ids(*self.phases)
        self._ancestors = {concept_id: self._compute_ancestors(concept_id) for concept_id in self.concepts}

    def get_phase(self, concept_id: str) -> str:
        """Return the phase of a step concept, a group or a phase."""
        if not self.is_step_concept(concept_id):
            raise SafetyKgError(f"Concept {concept_id!r} has no phase. Use a step concept, such as 'leak'.")
        return self.get_root(concept_id)

    def get_root(self, concept_id: str) -> str:
        """Return the phase, entity type or hazard class at the top of the branch of `concept_id`."""
        return (concept_id, *self._ancestors[concept_id])[-1]

    def get_ancestors(self, concept_id: str) -> tuple[str, ...]:
        """Return the ids above `concept_id`, nearest first."""
        return self._ancestors[concept_id]

    def get_descendants(self, concept_id: str) -> tuple[str, ...]:
        """Return `concept_id` and the ids below it; for a hazard class, the substances that carry it."""
        return (concept_id, *self._strict_descendants[concept_id])

    def is_step_concept(self, concept_id: str) -> bool:
        """Return whether `concept_id` is a step concept, a group or a phase."""
        return concept_id in self.concepts and self.get_root(concept_id) in self.phases

    def find_concept(self, text: str, steps_only: bool = False) -> Concept | None:
        """Return the concept with `text` as its exact id, else as its id or preferred label, else as a synonym.

        A step concept wins a tie. An English plural finds its singular.
        """
        name = normalize_name(text)
        candidate_ids = (text, *self._ids_by_name.get(name, ()))
        if len(name) >= _MIN_PLURAL_LENGTH:
            candidate_ids += tuple(self._ids_by_name.get(name.removesuffix("s"), ()))
        return next((self.concepts[id_] for id_ in candidate_ids if self._is_eligible(id_, steps_only)), None)

    def suggest_concepts(self, text: str, steps_only: bool = False) -> list[str]:
        """Return the ids of up to five concepts with a name spelled like `text`, nearest first."""
        from rapidfuzz import fuzz, process

        name = normalize_name(text)
        suggestions: dict[str, None] = {}
        # Whole-name matches come first; the second scorer adds names that share words with `text`.
        for scorer in (fuzz.ratio, fuzz.token_set_ratio):
            matches = process.extract(
                name, list(self._ids_by_name), scorer=scorer, score_cutoff=_SUGGESTION_MIN_SCORE, limit=None
            )
            for match, _, _ in matches:
                suggestions |= {id_: None for id_ in self._ids_by_name[match] if self._is_eligible(id_, steps_only)}
        return list(suggestions)[:_SUGGESTION_COUNT]

    def iterate_labels(self) -> Iterator[tuple[Concept, str | None, str]]:
        """Yield each concept, language and label in order of precedence; an id is a label with no language."""
        concepts = sorted(self.concepts.values(), key=lambda concept: not self.is_step_concept(concept.id))
        for concept in concepts:
            yield concept, None, concept.id
            for language, label in concept.labels.items():
                yield concept, language, label
        for concept in concepts:
            for language, synonyms in concept.synonyms.items():
                for synonym in synonyms:
                    yield concept, language, synonym

    def _is_eligible(self, concept_id: str, steps_only: bool) -> bool:
        return self.is_step_concept(concept_id) if steps_only else concept_id in self.concepts

    def _list_ids(self, *kinds: str) -> tuple[str, ...]:
        return tuple(concept.id for concept in self.concepts.values() if concept.kind in kinds)

    def _compute_ancestors(self, concept_id: str) -> tuple[str, ...]:
        path = [concept_id]
        while (broader := self.concepts[path[-1]].broader) is not None:
            if broader not in self.concepts:
                raise SafetyKgError(f"Concept {path[-1]!r} has unknown broader concept {broader!r}. Add that first.")
            if broader in path:
                raise SafetyKgError(f"Concept {broader!r} is its own ancestor. Give it another broader concept.")
            path.append(broader)
        return tuple(path[1:])

    @cached_property
    def _strict_descendants(self) -> dict[str, list[str]]:
        descendants: dict[str, list[str]] = {concept_id: [] for concept_id in self.concepts}
        for concept in self.concepts.values():
            for ancestor_id in (*self._ancestors[concept.id], *concept.hazard_classes):
                descendants[ancestor_id].append(concept.id)
        return descendants

    @cached_property
    def _ids_by_name(self) -> dict[str, list[str]]:
        """Concept ids by normalised name, in order of precedence."""
        index = defaultdict(list)
        for concept, _, name in self.iterate_labels():
            index[normalize_name(name)].append(concept.id)
        return dict(index)


def check_language(language: str | None) -> None:
    if language not in (None, *LANGUAGES):
        raise SafetyKgError(f"Unknown language {language!r}. Use one of: {', '.join(LANGUAGES)}.")


@cache
def load_ontology() -> Ontology:
    """Return the built-in ontology."""
    return Ontology(msgspec.json.decode(COMPILED_PATH.read_bytes(), type=list[Concept]))
