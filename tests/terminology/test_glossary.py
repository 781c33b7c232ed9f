import http.server
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kg
from kg.terminology import AcceptTerm, AddConcept, PreferLabel
from kg.terminology.sheets import format_sheet, join_terms, read_sheet, split_terms
from ontology.glossary import parse_skos

GLOSSARY = """Site glossary

Preferred term;Synonyms;Broader;Language
mini zorbler;;zorbler;en
zorbler;"quaxer; ladder";vehicle;en
muletto;elevatorino;;it
sump zorb pump;;;
"""
SKOS = """@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
<urn:x:scheme> a skos:ConceptScheme ; skos:prefLabel "Site glossary" .
<urn:x:1> skos:prefLabel "Vehicle"@en-GB ; skos:narrower <urn:x:2> .
<urn:x:2> skos:prefLabel "zorbler"@en, "zorblatore"@it ; skos:altLabel "quaxer"@en .
"""
TERMS = st.text("a1 |;；\\'\"=,-/叉", min_size=1, max_size=8).map(str.strip).filter(bool)


@given(st.lists(TERMS, min_size=1, max_size=4))
def test_terms_round_trip_through_a_sheet(tmp_path_factory, terms):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    path.write_text(format_sheet(["term", "synonyms"], [(terms[0], join_terms(terms))]), "utf-8", newline="")
    ((_, row),) = read_sheet(path, {"term": (), "synonyms": ()}, "term", None)
    assert (row["term"], split_terms(row["synonyms"])) == (terms[0], terms)


def test_text_that_a_spreadsheet_would_convert_is_escaped():
    assert format_sheet(["a"], [["007", "1/2", "mar-10", "true", "=x", "pump"]]).endswith(
        "'007,'1/2,'mar-10,'true,'=x,pump\r\n"
    )


def test_only_a_repeated_header_is_skipped(tmp_path):
    path = tmp_path / "sheet.csv"
    path.write_text("Term\nlabel\nterm\nname\n")
    rows = read_sheet(path, {"term": ("label", "name")}, "term", None)
    assert rows == [(2, {"term": "label"}), (4, {"term": "name"})]


def test_skos_may_have_relative_iris_and_blank_labels():
    content = b"""@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
        <a> skos:prefLabel "zorbler" ; skos:altLabel ""@en, "quaxer" .
        <b> skos:prefLabel "mini zorbler" ; skos:broader <a> ."""
    parent, child = parse_skos(content, "turtle")
    assert (parent.synonyms, child.broader) == ([("quaxer", None)], parent.key)


def test_csv_glossary(term_graph, find_ids, tmp_path):
    path = tmp_path / "glossary.csv"
    path.write_text(GLOSSARY, encoding="utf-8-sig")
    assert "row 5: left out 'ladder'" in term_graph.import_glossary(path).attrs["notes"][0]
    concepts = term_graph.workspace.load_vocabulary().ontology.concepts
    assert concepts["user:mini_zorbler"].broader == "user:zorbler"
    assert concepts["user:sump_zorb_pump"].broader == "pump"
    assert concepts["forklift"].labels["it"] == "muletto"
    assert find_ids("quaxer") == ["1", "2", "3", "5", "6"]
    assert find_ids("elevatorino") == ["1", "2", "4"]
    assert term_graph.import_glossary(path).empty


def test_a_term_with_a_concept_is_a_synonym(term_graph, find_ids, tmp_path):
    (tmp_path / "glossary.csv").write_text("term,concept,Owner\nquaxer,Muletto,Stores\n")
    decisions = term_graph.import_glossary(tmp_path / "glossary.csv")
    assert (list(decisions["action"]), decisions.attrs["notes"]) == (
        ["synonym"],
        ["These columns were not read: Owner."],
    )
    assert find_ids("forklift") == ["1", "2", "4", "5"]


def test_a_synonym_of_two_entries_denotes_neither(empty_graph, tmp_path):
    path = tmp_path / "glossary.csv"
    path.write_text("term,synonyms,broader\nzorbler,ZRB;quaxer,vehicle\nzorb rig,zrb,pump\n")
    assert sum("another entry" in note for note in empty_graph.import_glossary(path).attrs["notes"]) == 2
    assert empty_graph.link_terms(["zrb", "quaxer"])["concept"].fillna("").tolist() == ["", "user:zorbler"]


def test_skos_glossary_before_the_first_build(empty_graph, tmp_path):
    (tmp_path / "glossary.ttl").write_text(SKOS)
    empty_graph.import_glossary(tmp_path / "glossary.ttl")
    assert list(empty_graph.link_terms(["quaxer", "zorblatori"])["concept"]) == ["user:zorbler"] * 2
    assert empty_graph.workspace.load_vocabulary().ontology.concepts["user:zorbler"].broader == "vehicle"
    assert empty_graph.count_terms().empty
    assert empty_graph.review_terms().empty
    assert empty_graph.map_terms(tmp_path / "map.html").empty


@pytest.mark.parametrize("suffix", [".csv", ".ttl"])
def test_export_and_import_give_the_same_vocabulary(term_graph, tmp_path, suffix):
    edits = [AddConcept("zorbler", "vehicle", ("=snarf",), definition="Zorbles."), AcceptTerm("007", "zorbler")]
    term_graph.decide_terms([*edits, PreferLabel("muletto", "forklift", "it")])
    term_graph.export_glossary(tmp_path / f"vocabulary{suffix}")
    other_graph = kg.open_graph(tmp_path / "other")
    assert len(other_graph.import_glossary(tmp_path / f"vocabulary{suffix}")) == 4
    actual, expected = (graph.workspace.load_vocabulary() for graph in (other_graph, term_graph))
    assert actual.ontology.concepts == expected.ontology.concepts
    assert (actual.overrides, actual.synonyms.keys()) == (expected.overrides, expected.synonyms.keys())


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b"term\nzorbler\n", "row 2: 'zorbler' is new"),
        ("a.csv", b"term,broader\nzorb,quax\nquax,zorb\n", "broader than each other"),
        ("a.csv", b"term,broader\nzorb,vehicle,x\n", "row 2 has more cells"),
        ("a.csv", b'term,broader\n"zorb,vehicle\nquax,vehicle\n', "row 2 has an unbalanced quote"),
        ("a.csv", b"term\nunit\xe0\n", "--encoding"),
        ("a.csv", b"word\nzorbler\n", "no header row has the column 'term'"),
        ("a.csv", b"term\n", "no entries"),
        ("a.ttl", b"<a> <b>", "not valid RDF"),
        ("a.jsonld", b"{}", "not supported"),
    ],
)
def test_an_invalid_glossary_creates_nothing(empty_graph, tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(kg.SafetyKgError, match=message):
        empty_graph.import_glossary(tmp_path / name)
    assert not empty_graph.workspace.directory.exists()


def test_rdf_xml_fetches_nothing(empty_graph, tmp_path):
    requested_paths = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            requested_paths.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        (tmp_path / "glossary.rdf").write_text(
            f'<!DOCTYPE r:RDF SYSTEM "{url}/dtd" [<!ENTITY e SYSTEM "{url}/entity">]>'
            '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns="http://www.w3.org/2004/02/skos/core#">'
            f'<Concept r:about="{url}/1"><prefLabel>zorbler&e;</prefLabel><broader r:resource="{url}/2"/></Concept>'
            "</r:RDF>"
        )
        decisions = empty_graph.import_glossary(tmp_path / "glossary.rdf", broader="vehicle")
        server.shutdown()
    assert (list(decisions["term"]), requested_paths) == (["zorbler"], [])
