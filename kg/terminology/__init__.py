"""Tools for whoever owns the vocabulary, and for whoever writes a report."""

from kg.terminology.edits import AcceptTerm, AddConcept, MergeTerm, PreferLabel, RejectTerm, TermEdit, UndoDecision

__all__ = ["AcceptTerm", "AddConcept", "MergeTerm", "PreferLabel", "RejectTerm", "TermEdit", "UndoDecision"]
