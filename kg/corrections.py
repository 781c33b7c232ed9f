"""A user's corrections to an extraction, anchored to character spans so that they outlive a model."""

from collections.abc import Iterable, Sequence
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


def is_same_passage(first: Sequence[Span], second: Sequence[Span]) -> bool:
    """Return whether two spans overlap by at least half of the shorter one."""
    return any(2 * (min(b, d) - max(a, c)) >= min(b - a, d - c) for a, b in first for c, d in second)


class _Editor:
    """Links refer to steps by their spans, which stay valid while steps are added and removed."""

    def __init__(self, extraction: Extraction) -> None:
        self.steps = steps = list(extraction.steps)
        self.links = {(steps[link.cause].spans, steps[link.effect].spans): link.confidence for link in extraction.links}

    def find_steps(self, anchor: Step) -> list[Step]:
        """Return the steps at `anchor`, those of its concept first."""
        matches = [step for step in self.steps if is_same_passage(step.spans, anchor.spans)]
        return sorted(matches, key=lambda step: step.concept != anchor.concept)

    def require_step(self, anchor: Step) -> Step:
        """Return the step at `anchor`, adding `anchor` after the last step of the same or an earlier phase."""
        if matches := self.find_steps(anchor):
            return matches[0]
        ontology = load_ontology()
        *ranks, rank = (ontology.phases.index(ontology.get_phase(step.concept)) for step in [*self.steps, anchor])
        index = max((index + 1 for index, other_rank in enumerate(ranks) if other_rank <= rank), default=0)
        self.steps.insert(index, replace(anchor, confidence=1.0))
        return self.steps[index]

    def apply(self, correction: Correction) -> None:
        match correction:
            case Correction("reject_step", anchor):
                matches = self.find_steps(anchor)
                # A later model may merge or split steps, so a match of the rejected concept is preferred.
                for step in [step for step in matches if step.concept == anchor.concept] or matches:
                    self.steps.remove(step)
            case Correction("set_step", anchor):
                step = self.require_step(anchor)
                self.steps[self.steps.index(step)] = replace(step, concept=anchor.concept, confidence=1.0)
            case Correction("add_link", anchor, Step() as effect_anchor):
                cause, effect = self.require_step(anchor).spans, self.require_step(effect_anchor).spans
                self.links[cause, effect] = 1.0
                self.links.pop((effect, cause), None)
            case Correction("reject_link", anchor, Step() as effect_anchor):
                self.links = {
                    (cause, effect): confidence
                    for (cause, effect), confidence in self.links.items()
                    if not (is_same_passage(cause, anchor.spans) and is_same_passage(effect, effect_anchor.spans))
                }


def apply_corrections(extraction: Extraction, corrections: Iterable[Correction]) -> Extraction:
    """Apply `corrections` in order; a rejected step takes its links with it."""
    editor = _Editor(extraction)
    for correction in corrections:
        editor.apply(correction)
    indexes = {step.spans: index for index, step in enumerate(editor.steps)}
    links = tuple(
        Link(indexes[cause], indexes[effect], confidence)
        for (cause, effect), confidence in editor.links.items()
        if cause in indexes and effect in indexes
    )
    return replace(extraction, steps=tuple(editor.steps), links=links)
