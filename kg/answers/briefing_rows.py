"""The parts of a task briefing."""

from msgspec import Struct

from kg.answers.similar_rows import SimilarRow
from queries.counts import Counts


class BriefingRow(Counts, frozen=True):
    """A count among the close reports. `concepts` is one step concept, or a causal chain from cause to outcome."""

    concepts: list[str]
    label: str
    report_ids: list[str]


class BriefingSection(Struct, frozen=True):
    """`note` counts the reports behind the section, and warns if they are few or none."""

    title: str
    rows: list[BriefingRow]
    note: str


class Guidance(Struct, frozen=True):
    """The ontology's general controls for one action or hazard; they do not come from the reports."""

    concept: str
    label: str
    controls: list[str]


class Briefing(Struct, frozen=True):
    """What the reports close to `task` say.

    Attributes:
        task: The text that was asked about.
        report_ids: The close reports, closest first; their number is the `total_count` of every row.
        warning: Set when there are too few close reports to rely on.
        outcomes: The Consequences, worst first.
        chains: The causal chains, those with the worst outcomes first.
        safeguards: The safeguards that were missing, commonest first.
        measures: The measures taken afterwards, commonest first.
        cases: Up to three reports to read out.
        guidance: General controls for the task's actions and hazards.
        notes: The filters, and the limits of the answer.
    """

    task: str
    report_ids: list[str]
    warning: str | None
    outcomes: BriefingSection
    chains: BriefingSection
    safeguards: BriefingSection
    measures: BriefingSection
    cases: list[SimilarRow]
    guidance: list[Guidance]
    notes: list[str]

    @property
    def sections(self) -> tuple[BriefingSection, ...]:
        return self.outcomes, self.chains, self.safeguards, self.measures
