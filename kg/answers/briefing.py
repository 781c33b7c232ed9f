"""A briefing for a crew: what the reports close to a task say, worst outcomes first."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Unpack

import numpy as np

from kg.answers.answer import check_limit, format_count
from kg.answers.briefing_rows import Briefing, BriefingRow, BriefingSection, Guidance
from kg.answers.filters import Filters
from kg.answers.similar import NOTHING_CLOSE, Search, search_close_reports
from kg.snapshot import Snapshot
from kg.store import Document
from queries.counts import Support
from queries.sequences import POSITION_BITS

# One step concept, or several that each directly caused the next.
type Pattern = tuple[str, ...]

MAX_REPORT_COUNT = 50
# A report that scores under this share of the reference score is about another task.
MIN_RELATIVE_SCORE = 0.6
# With fewer reports than these, the briefing or the section warns of thin evidence.
THIN_REPORT_COUNT = 10
THIN_SECTION_REPORT_COUNT = 3
ROW_COUNT = 4
MAX_CHAIN_LENGTH = 4
# Added to the severity of a chain that starts at a Condition, because that chain names what to prevent.
CONDITION_BONUS = 3.5
CASE_COUNT = 3
# A case of this severity would rank as if its similarity score were doubled.
CASE_SEVERITY_SCALE = 20
GUIDANCE_COUNT = 5
# The share of the close reports that must hold an action or event for its controls to be given.
GUIDANCE_SHARES = {"Event": 0.25, "Action": 0.4}
NO_INJURY = "no_injury"
LIMITS_NOTE = (
    "Counts are of filed reports, read by a model: they are not the risk of the work, and a hazard that is not "
    "listed may still be present. This page does not replace a risk assessment or a permit."
)


class CloseReports:
    """The reports that a briefing counts, closest first."""

    def __init__(self, search: Search) -> None:
        self.search, self.ontology = search, search.snapshot.ontology
        scores = list(search.scores.values())
        # The reference is the runner-up, so that one exact copy of the task does not exclude all other reports.
        min_score = MIN_RELATIVE_SCORE * min(scores[:2], default=0)
        keys = [key for key, score in search.scores.items() if score >= min_score]
        self.documents = list(map(search.snapshot.get_document, keys))
        self.steps = self._collect_supports(
            (document, [position]) for document in self.documents for position in range(len(document.extraction.steps))
        )
        self.chains = self._collect_supports(
            (document, path) for document in self.documents for path in _list_paths(document)
        )

    def _collect_supports(self, paths: Iterable[tuple[Document, Sequence[int]]]) -> dict[Pattern, Support]:
        """Group paths of step positions by their concepts; the first step of a path is its evidence."""
        step_ids, weights = defaultdict(list), defaultdict(list)
        for document, path in paths:
            steps = [document.extraction.steps[position] for position in path]
            pattern = tuple(step.concept for step in steps)
            step_ids[pattern].append(document.key << POSITION_BITS | path[0])
            # Evidence is chosen by this weight: a confident step of a close report.
            weights[pattern].append(min(step.confidence for step in steps) * self.search.scores[document.key])
        return {pattern: Support(np.array(ids), np.array(weights[pattern])) for pattern, ids in step_ids.items()}

    def get_support(self, pattern: Pattern) -> Support:
        return (self.steps if len(pattern) == 1 else self.chains)[pattern]

    def count_reports(self, pattern: Pattern) -> int:
        return len(self.get_support(pattern).keys)

    def get_severity(self, pattern: Pattern) -> int:
        """Return the severity of the worst outcome of `pattern`, or 0 if it does not end in one."""
        severities = [self.ontology.concepts[concept_id].severity for concept_id in pattern]
        return max(severities) if severities[-1] else 0

    def list_steps(self, ancestor_id: str) -> list[Pattern]:
        """Return the step concepts under `ancestor_id` that the reports hold: worst first, then commonest."""
        patterns = [pattern for pattern in self.steps if ancestor_id in self.ontology.get_ancestors(pattern[0])]
        return sorted(
            patterns, key=lambda pattern: (-self.get_severity(pattern), -self.count_reports(pattern), pattern)
        )

    def build_section(
        self, title: str, patterns: Sequence[Pattern], shown: Sequence[Pattern], noun: str
    ) -> BriefingSection:
        """`shown` are those of `patterns` that get a row; `noun` names one of them in the note."""
        total_count = len(self.documents)
        stated_count = len(Support.unite(map(self.get_support, patterns)).keys)
        note = f"{stated_count} of {format_count(total_count)} {'states' if stated_count == 1 else 'state'} {noun}."
        if not stated_count:
            note = f"No evidence: no close report states {noun}. That does not show that there was none."
        elif stated_count < THIN_SECTION_REPORT_COUNT:
            note = f"Thin evidence: only {note}"
        return BriefingSection(title, list(map(self._build_row, shown)), note)

    def _build_row(self, pattern: Pattern) -> BriefingRow:
        support = self.get_support(pattern)
        return BriefingRow(
            concepts=list(pattern),
            label=" → ".join(self.ontology.concepts[concept_id].label for concept_id in pattern),
            report_ids=[document.id for document in self.documents if document.key in support.keys],
            **self.search.scope.count_support(support, len(self.documents)),
        )


def _list_paths(document: Document) -> Iterator[tuple[int, ...]]:
    """Yield each path of causal links with 2 to `MAX_CHAIN_LENGTH` steps, none of them a repeated concept."""
    steps, effects = document.extraction.steps, defaultdict(list)
    for link in document.extraction.links:
        if steps[link.effect].concept != NO_INJURY:
            effects[link.cause].append(link.effect)
    paths: list[tuple[int, ...]] = [(position,) for position in effects]
    for _ in range(MAX_CHAIN_LENGTH - 1):
        paths = [
            (*path, effect)
            for path in paths
            for effect in effects.get(path[-1], ())
            if all(steps[position].concept != steps[effect].concept for position in path)
        ]
        yield from paths


def _select_chains(reports: CloseReports, limit: int) -> list[Pattern]:
    """Choose the chains with the worst outcomes that each add a starting cause, preferring stated Conditions."""
    get_phase = reports.ontology.get_phase
    ranked = sorted(
        (chain for chain in reports.chains if get_phase(chain[0]) in ("Action", "Condition", "Event")),
        key=lambda chain: (
            -reports.get_severity(chain) - CONDITION_BONUS * (get_phase(chain[0]) == "Condition"),
            -reports.count_reports(chain),
            -len(chain),
            chain,
        ),
    )
    selected: list[Pattern] = []
    for chain in ranked:
        if len(selected) < limit and all(chain[0] not in other for other in selected):
            selected.append(chain)
    return sorted(selected, key=lambda chain: -reports.get_severity(chain))


def _select_cases(reports: CloseReports) -> list[Document]:
    """Choose reports of different texts: the closest, then those that are closest for their severity."""

    def compute_priority(document: Document) -> float:
        severity = max((reports.get_severity((step.concept,)) for step in document.extraction.steps), default=0)
        return reports.search.scores[document.key] * (1 + severity / CASE_SEVERITY_SCALE)

    by_text: dict[str, Document] = {}
    for document in [*reports.documents[:1], *sorted(reports.documents, key=compute_priority, reverse=True)]:
        by_text.setdefault(document.report.text, document)
    return list(by_text.values())[:CASE_COUNT]


def _list_guidance(reports: CloseReports) -> list[Guidance]:
    """Give the controls of what the task names, then those of the actions and events common in the reports."""
    profile, ontology = reports.search.profile, reports.ontology
    common_ids = [
        pattern[0]
        for phase, share in GUIDANCE_SHARES.items()
        for pattern in reports.list_steps(phase)
        if reports.count_reports(pattern) >= max(share * len(reports.documents), 2)
    ]
    concept_ids = dict.fromkeys([*profile.steps, *profile.term_concepts, *profile.hazard_classes, *common_ids])
    concepts = [ontology.concepts[concept_id] for concept_id in concept_ids if ontology.concepts[concept_id].controls]
    return [Guidance(concept.id, concept.label, list(concept.controls)) for concept in concepts[:GUIDANCE_COUNT]]


def create_briefing(snapshot: Snapshot, text: str, *, limit: int = ROW_COUNT, **filters: Unpack[Filters]) -> Briefing:
    """Summarise the reports that pass `filters` and are close to the task `text`, in `limit` rows a section."""
    check_limit(limit)
    search = search_close_reports(snapshot, text, None, MAX_REPORT_COUNT, filters)
    reports = CloseReports(search)
    report_count, warning = len(reports.documents), None
    if not report_count:
        warning = f"{NOTHING_CLOSE} in the {format_count(search.scope.report_count)} searched. "
        warning += "That does not mean that the task is safe."
    elif report_count < THIN_REPORT_COUNT:
        warning = f"Thin evidence: only {format_count(report_count)} close to this task. Treat them as examples."

    def build_step_section(title: str, ancestor_id: str, noun: str) -> BriefingSection:
        patterns = reports.list_steps(ancestor_id)
        return reports.build_section(title, patterns, patterns[:limit], noun)

    basis = [f"Based on the {format_count(report_count)} closest to the task."] if report_count else []
    return Briefing(
        task=search.profile.text,
        report_ids=[document.id for document in reports.documents],
        warning=warning,
        outcomes=build_step_section("Worst outcomes", "Consequence", "an outcome"),
        chains=reports.build_section(
            "What led there", list(reports.chains), _select_chains(reports, limit), "a causal link"
        ),
        safeguards=build_step_section("Safeguards that were missing", "safeguard", "a missing safeguard"),
        measures=build_step_section("Measures taken afterwards", "Measure", "a measure"),
        cases=list(map(search.explain_hit, _select_cases(reports))),
        guidance=_list_guidance(reports),
        notes=[*basis, *search.notes, LIMITS_NOTE],
    )
