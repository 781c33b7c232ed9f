"""The ontology together with a user's own decisions on it."""

from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

from msgspec import Struct

from kg.store import Store
from ontology import Ontology, load_ontology
from ontology.decisions import Decision, OntologyEditor

if TYPE_CHECKING:
    from ontology.linking import TermLinker
    from ontology.wording import WordingChecker

DECISIONS_SETTING = "decisions"


class DecisionLog(Struct, frozen=True):
    """The stored decisions, oldest first; `last_id` keeps the id of an undone one from being used again."""

    last_id: int = 0
    decisions: tuple[Decision, ...] = ()


class Vocabulary:
    """`base` with `decisions` applied; `OntologyEditor` describes the attributes."""

    def __init__(self, base: Ontology, decisions: tuple[Decision, ...] = ()) -> None:
        # An editor indexes every label, which a command with no decisions can skip.
        editor = OntologyEditor(base, decisions) if decisions else None
        self.decisions = decisions
        self.ontology = editor.build_ontology() if editor else base
        self.overrides = editor.overrides if editor else {}
        self.synonyms = editor.synonyms if editor else {}
        self.problems = editor.problems if editor else {}

    @cached_property
    def linker(self) -> TermLinker:
        from ontology.linking import TermLinker

        return TermLinker(self.ontology, self.overrides)

    @cached_property
    def wording_checker(self) -> WordingChecker:
        from ontology.wording import WordingChecker

        return WordingChecker(self.ontology, self.synonyms.values(), self.overrides)


@lru_cache(maxsize=2)
def build_vocabulary(decisions: tuple[Decision, ...] = ()) -> Vocabulary:
    """Return the built-in ontology with `decisions` applied."""
    return Vocabulary(load_ontology(), decisions)


def load_decision_log(store: Store) -> DecisionLog:
    return store.get_setting(DECISIONS_SETTING, DecisionLog) or DecisionLog()


def load_vocabulary(store: Store) -> Vocabulary:
    return build_vocabulary(load_decision_log(store).decisions)
