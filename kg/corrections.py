"""A user's corrections to an extraction, anchored to character spans so that they apply to any model's output."""

from collections.abc import Iterable, Sequence
from itertools import product
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from extractors.extraction import Extraction, Link, Span, Step
from ontology import load_ontology

type CorrectionAction = Literal["reject_step", "set_step", "reject_link", "add_link"]


class Correction(Struct, frozen=True):
    """`set_step` relabels the step at `step.spans`, or adds it; a link runs from `step` to `effect`."""

    action: CorrectionAction
    step: Step
    effect: Step | None = None


def measure_overlap(first: Span, second: Span) -> int:
    """Return the number of characters that two spans share."""
    return max(min(first[1], second[1]) - max(first[0], second[0]), 0)


def is_same_passage(first_spans: Sequence[Span], second_spans: Sequence[Span]) -> bool:
    """Return whether a span of each sequence overlaps the other by at least half of the shorter one."""
    return any(
        2 * measure_overlap(first, second) >= min(first[1] - first[0], second[1] - second[0])
        for first, second in product(first_spans, second_spans)
    )


class _ExtractionEditor:
    """Links refer to steps by their spans, which stay valid while steps are added and removed."""

    def __init__(self, extraction: Extraction) -> None:
        self.steps = steps = list(extraction.steps)
        self.links = {(steps[link.cause].spans, steps[link.effect].spans): link.confidence for link in extraction.links}

    def find_steps(self, anchor: Step) -> list[Step]:
        """Return the steps at `anchor`, those of its concept first."""
        matches = [step for step in self.steps if is_same_passage(step.spans, anchor.spans)]
        return sorted(matches, key=lambda step: step.concept != anchor.concept)

    def get_or_add_step(self, anchor: Step) -> Step:
        """Return the step at `anchor`, adding `anchor` after the last step of the same or an earlier phase."""
        if matches := self.find_steps(anchor):
            return matches[0]
        ontology = load_ontology()
        phases = ontology.phases[: ontology.phases.index(ontology.get_phase(anchor.concept)) + 1]
        index = max(
            (number for number, step in enumerate(self.steps, 1) if ontology.get_phase(step.concept) in phases),
            default=0,
        )
        self.steps.insert(index, replace(anchor, confidence=1.0))
        return self.steps[index]

    def remove_step(self, step: Step) -> None:
        """Remove `step` and its links, so that a step added later at the same spans does not inherit them."""
        self.steps.remove(step)
        self.links = {ends: confidence for ends, confidence in self.links.items() if step.spans not in ends}

    def apply_correction(self, correction: Correction) -> None:
        match correction:
            case Correction("reject_step", anchor):
                matches = self.find_steps(anchor)
                # A later model may merge or split steps, so a match of the rejected concept is preferred.
                for step in [step for step in matches if step.concept == anchor.concept] or matches:
                    self.remove_step(step)
            case Correction("set_step", anchor):
                step = self.get_or_add_step(anchor)
                self.steps[self.steps.index(step)] = replace(step, concept=anchor.concept, confidence=1.0)
            case Correction("add_link", anchor, Step() as effect_anchor):
                cause, effect = self.get_or_add_step(anchor).spans, self.get_or_add_step(effect_anchor).spans
                self.links[cause, effect] = 1.0
                self.links.pop((effect, cause), None)
            case Correction("reject_link", anchor, Step() as effect_anchor):
                self.links = {
                    (cause, effect): confidence
                    for (cause, effect), confidence in self.links.items()
                    if not (is_same_passage(cause, anchor.spans) and is_same_passage(effect, effect_anchor.spans))
                }


def apply_corrections(extraction: Extraction, corrections: Iterable[Correction]) -> Extraction:
    """Apply `corrections` in order. Rejecting a step also deletes its links."""
    editor = _ExtractionEditor(extraction)
    for correction in corrections:
        editor.apply_correction(correction)
    indexes = {step.spans: index for index, step in enumerate(editor.steps)}
    links = tuple(
        Link(indexes[cause], indexes[effect], confidence) for (cause, effect), confidence in editor.links.items()
    )
    return replace(extraction, steps=tuple(editor.steps), links=links)
