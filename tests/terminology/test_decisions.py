import msgspec
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.terminology import AcceptTerm, AddConcept, MergeTerm, PreferLabel, RejectTerm, UndoDecision
from kg.terminology.planning import Planner
from kg.vocabulary import DecisionLog, Vocabulary
from ontology import Concept, Ontology, load_ontology
from ontology.decisions import Decision

BASE = [
    Concept("Equipment", "EntityType", labels={"en": "equipment"}),
    Concept("vehicle", "Equipment", "Equipment", {"en": "vehicle"}),
    Concept("loader", "Equipment", "vehicle", {"en": "loader"}, {"en": ("shovel",)}),
    Concept("crane", "Equipment", "Equipment", {"en": "crane"}),
]
ADDITION = Decision(1, "add", "zorbler", "user:zorbler", broader=("loader", "vehicle", "Equipment"))


def plan_edits(*edits):
    planner = Planner(DecisionLog(), lambda _: None)
    planner.apply_edits(edits)
    return Vocabulary(load_ontology(), planner.build_log().decisions)


def test_accept_reject_and_undo_change_the_counts(term_graph, find_ids):
    added = term_graph.decide_terms([AcceptTerm("Zorbler", "muletto"), RejectTerm("FLT")])
    assert list(added["id"]) == [1, 2]
    assert find_ids("forklift") == find_ids("zorbler") == ["1", "2", "3", "4", "6"]
    assert term_graph.link_terms("flt")["concept"][0] is None
    assert term_graph.count_terms().set_index("concept").loc["forklift"].report_count == 5
    assert list(term_graph.decide_terms([UndoDecision(1), RejectTerm("quaxer")])["id"]) == [3]
    assert find_ids("forklift") == ["1", "4"]


def test_merging_unlinked_terms_adds_a_concept_that_persists_after_a_rebuild(term_graph, find_ids):
    term_graph.decide_terms([MergeTerm("quaxer", "zorbler")])
    term_graph.remove_reports("4")
    assert find_ids("quaxer") == find_ids("user:zorbler") == ["1", "2", "3", "5", "6"]
    assert term_graph.count_terms(type="Equipment")["concept"][0] == "user:zorbler"
    assert term_graph.check_draft("The quaxer broke.")["suggestion"][0] == "zorbler"


def test_an_invalid_edit_changes_nothing(term_graph):
    with pytest.raises(kg.SafetyKgError, match="Did you mean: forklift"):
        term_graph.decide_terms([RejectTerm("quaxer"), AcceptTerm("zorbler", "forklfit")])
    assert term_graph.list_decisions().empty


def test_a_decision_needs_a_graph(empty_graph):
    with pytest.raises(kg.SafetyKgError, match="no graph"):
        empty_graph.decide_terms([RejectTerm("zorbler")])
    assert not empty_graph.workspace.directory.exists()


@pytest.mark.parametrize(
    ("edits", "message"),
    [
        ([AcceptTerm("ladder", "forklift")], "kg terms merge ladder forklift"),
        ([AddConcept("forklift", "vehicle")], "already the name"),
        ([AddConcept("zorbling", "leak")], "steps and hazard classes are fixed"),
        ([AddConcept("zorbler")], "--broader"),
        ([MergeTerm("fire", "explosion")], "are fixed"),
        ([MergeTerm("vehicle", "forklift")], "narrower"),
        ([RejectTerm(" ")], "not a term"),
        ([RejectTerm("a" * 101)], "not a term"),
        ([AcceptTerm("zorbler", "forklift", "Italian")], "not a language code"),
        ([UndoDecision(7)], "No decision has the id 7"),
        ([AddConcept("zorbler", "vehicle", ("quaxer",)), UndoDecision(1)], "Undo them too: 2"),
    ],
)
def test_invalid_edits_are_named(edits, message):
    with pytest.raises(kg.SafetyKgError, match=message):
        plan_edits(*edits)


def test_a_merged_concept_transfers_its_names_and_children():
    vocabulary = plan_edits(AddConcept("zorbler", "forklift"), MergeTerm("forklift", "truck"))
    assert {vocabulary.linker.link(text) for text in ("forklifts", "muletto", "叉车")} == {"truck"}
    assert vocabulary.ontology.find_concept("forklift").id == "truck"
    assert vocabulary.ontology.concepts["user:zorbler"].broader == "truck"


def test_a_relinked_synonym_is_removed_from_its_concept():
    vocabulary = plan_edits(AcceptTerm("FLT", "truck"))
    assert vocabulary.ontology.find_concept("flt").id == vocabulary.linker.link("FLT") == "truck"


def test_a_repeated_edit_is_stored_once():
    edits = [AddConcept("zorbler", "vehicle", ("quaxer",)), RejectTerm("x1"), PreferLabel("muletto", "forklift", "it")]
    assert plan_edits(*edits, *edits).decisions == plan_edits(*edits).decisions


def test_the_stored_form_is_stable():
    stored = b'{"last_id":1,"decisions":[{"id":1,"action":"link","term":"FLT","concept":"forklift","language":"it"}]}'
    log = DecisionLog(1, (Decision(1, "link", "FLT", "forklift", "it"),))
    assert msgspec.json.encode(log) == stored
    assert msgspec.json.decode(stored, type=DecisionLog) == log


def test_decisions_apply_after_an_upgrade_deletes_a_concept():
    decisions = (ADDITION, Decision(2, "link", "digger", "loader"), Decision(3, "link", "derrick", "crane"))
    vocabulary = Vocabulary(Ontology(concept for concept in BASE if concept.id != "loader"), decisions)
    assert vocabulary.ontology.concepts["user:zorbler"].broader == "vehicle"
    assert [vocabulary.linker.link(text) for text in ("digger", "derrick")] == [None, "crane"]
    assert list(vocabulary.problems) == [2]


def test_decisions_apply_after_an_upgrade_adds_concepts_with_their_names():
    new_concepts = [Concept(name, "Equipment", "loader", {"en": name}) for name in ("zorbler", "digger", "derrick")]
    decisions = (ADDITION, Decision(2, "link", "digger", "vehicle"), Decision(3, "link", "derrick", "crane"))
    vocabulary = Vocabulary(Ontology([*BASE, *new_concepts]), decisions)
    ontology, link = vocabulary.ontology, vocabulary.linker.link
    assert link("zorbler") == "user:zorbler"
    assert "user:zorbler" in ontology.get_descendants(ontology.find_concept("zorbler").id)
    assert link("digger") in ontology.get_descendants("vehicle")
    assert (link("derrick"), list(vocabulary.problems)) == ("crane", [3])


def test_no_built_in_id_can_collide_with_a_user_id():
    assert not [concept_id for concept_id in load_ontology().concepts if ":" in concept_id]


NAMES = st.sampled_from(["vehicle", "loader", "crane", "Equipment", "shovel", "zorbler", "user:zorbler", "gone"])
ACTIONS = st.sampled_from(["link", "unlink", "synonym", "label", "merge", "add"])


@given(st.lists(st.tuples(ACTIONS, NAMES, NAMES), max_size=12))
def test_any_decisions_give_a_consistent_vocabulary(items):
    decisions = tuple(
        Decision(index, action, term, f"user:{index}", broader=(concept, "Equipment"))
        if action == "add"
        else Decision(index, action, term, concept)
        for index, (action, term, concept) in enumerate(items)
    )
    vocabulary = Vocabulary(Ontology(BASE), decisions)
    assert set(vocabulary.overrides.values()) <= {None, *vocabulary.ontology.concepts}
    assert {decision.concept for decision in vocabulary.synonyms.values()} <= set(vocabulary.ontology.concepts)


def test_commands_add_list_and_undo(run_kg, term_graph):
    options = ("--graph", term_graph.workspace.directory, "--format", "json")
    rows = run_kg("terms", "add", "zorbler", "--broader", "vehicle", "--synonym", "quaxer", *options).rows
    assert [(row["action"], row["concept"]) for row in rows] == [("add", "user:zorbler"), ("synonym", "user:zorbler")]
    assert run_kg("terms", "--limit", 1, *options).rows[0]["report_count"] == 5
    run_kg("terms", "undo", "1-2", *options)
    assert term_graph.list_decisions().empty
