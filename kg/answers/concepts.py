"""Concepts as users name them: by id, or by any label in any language."""

from collections.abc import Iterable, Sequence

from msgspec import Struct

from kg.answers.answer import Answer, build_answer, format_count
from ontology import Concept, Ontology
from ontology.errors import SafetyKgError


class ConceptEntry(Struct, frozen=True):
    """A concept of the ontology."""

    id: str
    label: str
    kind: str
    broader: str | None
    definition: str


def list_concepts(ontology: Ontology, name: str | None = None) -> Answer[ConceptEntry]:
    """List the concept `name` and those under it; by default, every step concept."""
    concept_ids = ontology.step_concept_ids
    if name:
        if (root := ontology.find_concept(name)) is None:
            raise SafetyKgError(f"Unknown concept {name!r}.{format_suggestions(ontology.suggest_concepts(name))}")
        concept_ids = ontology.get_descendants(root.id)
    concepts = [ontology.concepts[concept_id] for concept_id in concept_ids]
    rows = [ConceptEntry(item.id, item.label, item.kind, item.broader, item.definition) for item in concepts]
    return build_answer(format_count(len(rows), "concept"), ConceptEntry, rows, [])


def format_suggestions(suggestions: Iterable[str]) -> str:
    names = ", ".join(suggestions)
    return f" Did you mean: {names}?" if names else ""


def resolve_step_concept(ontology: Ontology, name: str) -> Concept:
    if concept := ontology.find_concept(name, steps_only=True):
        return concept
    if concept := ontology.find_concept(name):
        raise SafetyKgError(
            f"{name!r} is a thing that reports mention ({concept.kind}), not a step. "
            f"Ask about a step such as leak or fall, and filter it: --with {concept.id}."
        )
    suggestions = format_suggestions(ontology.suggest_concepts(name, steps_only=True))
    raise SafetyKgError(f"Unknown concept {name!r}.{suggestions} `kg concepts` lists them all.")


def resolve_step_concepts(ontology: Ontology, names: str | Sequence[str]) -> list[str]:
    """Return the concept id for each of `names`; a string is one name."""
    names = [names] if isinstance(names, str) else list(names)
    if not names:
        raise SafetyKgError("No concept was given. `kg concepts` lists them all.")
    return [resolve_step_concept(ontology, name).id for name in names]


def resolve_phase(ontology: Ontology, name: str) -> str:
    for phase in ontology.phases:
        if name.casefold() in (label.casefold() for label in (phase, *ontology.concepts[phase].labels.values())):
            return phase
    raise SafetyKgError(f"Unknown phase {name!r}. The phases are {', '.join(ontology.phases)}.")


def format_concept(ontology: Ontology, concept_id: str) -> str:
    label = ontology.concepts[concept_id].label
    return label if label == concept_id else f"{label} ({concept_id})"


def format_concepts(ontology: Ontology, concept_ids: Iterable[str], separator: str) -> str:
    return separator.join(format_concept(ontology, concept_id) for concept_id in concept_ids)
