import csv
import re
from collections import Counter
from xml.etree import ElementTree

import numpy as np
import pytest

import kg
from kg.terminology import RejectTerm
from kg.terminology.map_drawing import draw_term_map
from kg.terminology.term_map import MapRow, Neighbour
from kg.vocabulary import build_vocabulary
from ontology.context_vectors import compute_context_vectors, list_contexts
from ontology.proposals import Candidate, DistinctionRules, propose_groups


def propose_for_equal_vectors(*candidates):
    """Propose with identical vectors, so that only the guards can keep terms apart."""
    vocabulary = build_vocabulary()
    rules = DistinctionRules(vocabulary.ontology, vocabulary.linker.link)
    return propose_groups(candidates, np.ones((len(candidates), 1), np.float32), rules)


@pytest.mark.parametrize(
    ("first", "second", "entity_type"),
    [
        ("p-101", "p-102", "Equipment"),
        ("p-101a", "p-101b", "Equipment"),
        ("p-101", "v-101", "Equipment"),
        ("zorbler a", "zorbler b", "Equipment"),
        ("二号机", "三号机", "Equipment"),
        ("first zorbler", "second zorbler", "Equipment"),
        ("left zorbler", "zorbler", "Equipment"),
        ("pump zorbler", "valve quaxer", "Equipment"),
        ("gathering zorbler", "distribution zorbler", "Equipment"),
        ("chub zorbler", "zorbler", "Equipment"),
        ("choking", "un-choking", "Activity"),
        ("hooking", "unhooking", "Activity"),
        ("pentene", "pentyne", "Gas"),
    ],
)
def test_distinct_terms_are_never_synonyms(first, second, entity_type):
    proposals = propose_for_equal_vectors(
        Candidate(first, entity_type, "en", None), Candidate(second, entity_type, "en", None)
    )
    assert [proposal.members for proposal in proposals] == [[0], [1]]


def test_alike_terms_are_grouped_and_get_a_concept():
    unlinked = [Candidate(text, "Equipment", "en", None) for text in ("zorbler", "quaxer")]
    (proposal,) = propose_for_equal_vectors(*unlinked, Candidate("forklift", "Equipment", "en", "forklift"))
    assert (proposal.members, proposal.nearest) == ([0, 1], 2)


@pytest.mark.parametrize(
    ("text", "linked", "entity_type"), [("methanal", "methanol", "Chemical"), ("pump zorbler", "pump", "Equipment")]
)
def test_a_distinct_concept_is_not_proposed(text, linked, entity_type):
    (proposal,) = propose_for_equal_vectors(
        Candidate(text, entity_type, "en", None), Candidate(linked, entity_type, "en", linked)
    )
    assert proposal.nearest is None


def test_terms_in_the_same_contexts_get_the_same_vector():
    texts = [
        "he drove the X into a wall",
        "she drove the X into a ditch",
        "acid burned his X badly",
        "acid burned her X",
    ]
    counts = [Counter(list_contexts(text, text.index("X"), text.index("X") + 1)) for text in texts]
    vectors = compute_context_vectors([*counts, Counter(["unique"])])
    assert (vectors @ vectors[0]).round(1).tolist() == [1, 1, 0, 0, 0]


def test_review_ranks_by_reports_and_skips_decided_terms(term_graph):
    top = term_graph.review_terms().iloc[0]
    assert (top.term, top.total_count) == ("zorbler", 6)
    assert top.report_count == (4 if "zorblers" in top.synonyms else 3)
    assert "zorbler" in top.evidence[0]["text"]
    term_graph.decide_terms([RejectTerm("zorbler")])
    rows = term_graph.review_terms(where={"Site": "North"})
    terms = {text for row in rows.itertuples() for text in (row.term, *row.synonyms)}
    assert "=snarf" in terms
    assert terms.isdisjoint({"zorbler", "forklift"})


def test_the_cache_is_reused_and_deleted_on_report_removal(term_graph):
    directory, expected = term_graph.workspace.directory, term_graph.review_terms()
    (cache_path,) = directory.rglob("term-vectors*")
    assert kg.open_graph(directory).review_terms().equals(expected)
    cache_path.write_bytes(b"damaged")
    assert kg.open_graph(directory).review_terms().equals(expected)
    term_graph.remove_reports("6")
    assert not list(directory.rglob("*.npz"))


def test_review_file_round_trips_through_a_spreadsheet(term_graph, find_ids, tmp_path):
    path = tmp_path / "review.csv"
    term_graph.review_terms(path)
    assert path.read_bytes().startswith(b"\xef\xbb\xbf")
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    assert not [cell for row in rows for cell in row if cell.startswith("=")]
    rows = [["Accept ", "'=snarf", "p-101 | p-102", "vehicle"], *rows, ["add", "zorbler", "", "forklift"]]
    with path.open("w", encoding="utf-16", newline="") as file:
        csv.writer(file, delimiter=";").writerows([header, *rows, [""] * len(header)])
    assert sorted(term_graph.apply_review(path)["term"]) == ["=snarf", "p-101", "p-102", "zorbler"]
    assert find_ids("vehicle") == ["1", "2", "3", "4", "5", "6"]
    assert term_graph.apply_review(path).empty
    with pytest.raises(kg.SafetyKgError, match="already exists"):
        term_graph.review_terms(path)


def test_invalid_rows_are_named_and_change_nothing(term_graph, tmp_path):
    path = tmp_path / "review.csv"
    path.write_text("decision,term,concept\nreject,quaxer,\nmaybe,zorbler,\n\naccept,zorbler,\naccept,x,nothing\n")
    with pytest.raises(kg.SafetyKgError) as error:
        term_graph.apply_review(path)
    assert re.findall(r"row (\d)", str(error.value)) == ["3", "5", "6"]
    assert term_graph.list_decisions().empty


def test_map_has_ten_terms_with_fifteen_neighbours(example_graph, tmp_path):
    rows = example_graph.map_terms(tmp_path / "map.html", language="en")
    assert len(rows) == 10
    assert {len(neighbours) for neighbours in (*rows["general"], *rows["adapted"])} == {15}
    assert list(rows["general"]) != list(rows["adapted"])
    page = (tmp_path / "map.html").read_text(encoding="utf-8")
    assert page.count("<circle") == 300
    assert not re.search(r"<script|src=|href=", page)


def test_map_shows_markup_as_text():
    neighbours = [Neighbour("<script>\x01&", None, 0.5)]
    root = ElementTree.fromstring(draw_term_map([MapRow('"><b>', None, 1, neighbours, neighbours)]))
    assert {'"><b>', "<script> &"} <= set(root.itertext())
