"""Staged edits, which are applied in one batch, because each update projects the whole graph again."""

import secrets
from dataclasses import dataclass, field

from kg.answers.answer import format_count
from kg.correcting import Edit, anchor_edit, correct_reports, describe_correction
from kg.corrections import Correction
from kg.terminology.decisions import decide_terms
from kg.terminology.edits import TermEdit
from kg.workspace import Workspace
from ontology.errors import SafetyKgError


@dataclass(frozen=True)
class PendingEdit:
    """One of `step_edit`, `undo_id` and `term_edit` is set.

    Attributes:
        description: The edit in words.
        subject: The id of its report, or its term.
        step_edit: A correction, by step numbers.
        anchor: `step_edit` with the spans that its step numbers had when it was staged.
        undo_id: A stored correction to delete.
        term_edit: A decision on the vocabulary.
        id: Identifies the edit in forms.
    """

    description: str
    subject: str
    step_edit: Edit | None = None
    anchor: Correction | None = None
    undo_id: int | None = None
    term_edit: TermEdit | None = None
    id: str = field(default_factory=lambda: secrets.token_hex(8), compare=False)


class PendingEdits:
    """The edits of all users of one server, in the order in which they were made."""

    def __init__(self) -> None:
        self._edits: dict[str, PendingEdit] = {}

    def list_edits(self) -> list[PendingEdit]:
        return list(self._edits.values())

    def add_edit(self, edit: PendingEdit) -> None:
        if edit not in self.list_edits():
            self._edits[edit.id] = edit

    def discard_edits(self, *edit_ids: str) -> None:
        for edit_id in edit_ids:
            self._edits.pop(edit_id, None)

    def apply_edits(self, workspace: Workspace) -> list[str]:
        """Apply the corrections in one update and the term decisions in another; what fails stays pending."""
        edits, lines = self.list_edits(), []
        if corrections := [edit for edit in edits if not edit.term_edit]:
            _check_anchors(workspace, corrections)
            step_edits = [edit.step_edit for edit in corrections if edit.step_edit]
            correct_reports(workspace, step_edits, [edit.undo_id for edit in corrections if edit.undo_id is not None])
            self.discard_edits(*(edit.id for edit in corrections))
            lines.append(f"Applied {format_count(len(corrections), 'correction')}.")
        if decisions := {edit.id: edit.term_edit for edit in edits if edit.term_edit}:
            try:
                answer = decide_terms(workspace, list(decisions.values()))
            except SafetyKgError as error:
                raise SafetyKgError(" ".join([*lines, f"The term decisions were not applied: {error}"])) from error
            self.discard_edits(*decisions)
            lines += [f"{answer.title}.", *answer.notes]
        return lines


def _check_anchors(workspace: Workspace, edits: list[PendingEdit]) -> None:
    """Raise if another process has renumbered the steps, or changed the text, that one of `edits` refers to."""
    with workspace.read() as snapshot:
        for edit in edits:
            if not edit.step_edit:
                continue
            document = snapshot.find_document(edit.subject)
            anchor = anchor_edit(document, edit.step_edit)
            # The anchor has only offsets; the description quotes the text at them.
            if anchor != edit.anchor or describe_correction(anchor, document.report.text) != edit.description:
                raise SafetyKgError(
                    f"Report {edit.subject} changed after this edit was made: {edit.description}. "
                    "Discard the edit, and make it again."
                )
