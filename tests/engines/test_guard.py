import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kg import SafetyKgError
from kg.cypher.guard import FORBIDDEN_KEYWORDS, MAX_QUERY_LENGTH, sanitize_query
from kg.engines.embedded import EmbeddedEngine
from kg.engines.neo4j_connection import Neo4jSettings, open_session

FRAGMENTS = [*"'\"`\\/*;\n\r .:$(){}1", "//", "/*", "*/", "u0027", "u005C", "u0060", "AS", "LOAD", "load", "CALL", "é"]
fragment_texts = st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)
string_values = fragment_texts | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=12)


@pytest.mark.parametrize(
    "query",
    [
        "",
        "// only a comment",
        "CREATE (:Report)",
        "MATCH (n) DETACH DELETE n",
        "match (n) set n.text = ''",
        "MATCH (n) REMOVE n.text",
        "WITH 1 AS x MERGE (:Report)",
        "WITH 1 AS x INSERT (:Report)",
        "MATCH (n) CALL (n) { DELETE n } RETURN 1",
        "LOAD FROM 'reports.csv' RETURN *",
        "WITH 1 AS x LOAD CSV FROM 'file:///reports.csv' AS row RETURN row",
        "WITH 1 AS x/**/LOAD/**/FROM 'reports.csv' RETURN *",
        "WITH 1 AS x // comment\rLOAD FROM 'reports.csv' RETURN *",
        "WITH '\\\\' AS x LOAD FROM 'reports.csv' RETURN *",
        "WITH 1 AS x WHERE x = 1LOAD FROM 'reports.csv' RETURN *",
        "WITH 1 AS x \\u004cOAD CSV FROM 'file:///reports.csv' AS row RETURN row",
        "WITH 1 AS `x\\u0060 LOAD CSV FROM 'file:///reports.csv' AS \\u0060row` RETURN 1",
        "COPY (MATCH (n:Report) RETURN n.id) TO 'out.csv'",
        "EXPORT DATABASE 'out'",
        "CALL timeout=0",
        "WITH 1 AS x CALL read_csv('reports.csv') RETURN *",
        "RETURN 1; COPY (RETURN 1) TO 'out.csv'",
        "CALL { USE system SHOW USERS } RETURN 1",
        "RETURN apoc.cypher.runFirstColumnSingle('RETURN 1', {})",
        "RETURN `apoc` . /**/ `version` ()",
        "RETURN `apoc.version`()",
        "RETURN 'unclosed",
        "RETURN 1 /* unclosed",
        pytest.param("RETURN " + "1" * MAX_QUERY_LENGTH, id="too long"),
    ],
)
def test_refuses_all_but_one_reading_statement(query):
    with pytest.raises(SafetyKgError):
        sanitize_query(query)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("MATCH (r:Report) WHERE r.text CONTAINS 'load' RETURN r.id", None),
        ("MATCH (a)-[:NEXT*1..3]->(b) WHERE a.x >= 1.5e-3 AND b.y IN [$p, 0x1F] RETURN count(*)", None),
        ("RETURN vector.similarity.cosine($a, $b), date.truncate('month', $day)", None),
        ("MATCH (r) CALL (r) { RETURN 1 AS one } RETURN one", None),
        ("RETURN 'a; // b /* c'", None),
        ("// CREATE\nRETURN /* DELETE */ 1; ", " \nRETURN   1"),
        ("RETURN \"it's\", '\\d\\u0027'", "RETURN 'it\\'s', '\\\\d\\''"),
        ("MATCH (n) RETURN n.set AS load ORDER BY load", "MATCH (n) RETURN n.`set` AS `load` ORDER BY `load`"),
        ("WITH 1 AS load load FROM 'x' RETURN 1", "WITH 1 AS `load` `load` FROM 'x' RETURN 1"),
        ("RETURN 1 AS 件数", "RETURN 1 AS `件数`"),
    ],
)
def test_admits_reading_statements(query, expected):
    assert sanitize_query(query) == (expected or query)


@settings(max_examples=2000)
@given(fragment_texts)
def test_admitted_text_has_no_comment_escape_or_forbidden_keyword_outside_quotes(tail):
    try:
        text = sanitize_query(f"RETURN {tail}")
    except SafetyKgError:
        return
    unquoted = re.sub(r"'(?:[^'\\]|\\[\\'])*'|`[^`\\]*`", "?", text)
    assert unquoted.isascii()
    assert not re.search(r"""['"`\\;]|//|/\*""", unquoted)
    words = re.findall("[A-Z_][A-Z_0-9]*", re.sub(r"\bCALL\s*[({]", " ", unquoted).upper())
    assert not FORBIDDEN_KEYWORDS.intersection(words)
    assert sanitize_query(text).split() == text.split()


def test_engine_reads_each_string_as_the_guard_did(engine_graph):
    with engine_graph.workspace.read() as snapshot:
        engine = snapshot.graph.engine

    def run_query(query):
        if isinstance(engine, EmbeddedEngine):
            return engine.run(query, {})
        with open_session(Neo4jSettings.from_environment(), "READ") as session:
            return session.run(query).data()

    @settings(max_examples=150)
    @given(string_values, st.sampled_from("'\""), fragment_texts)
    def check_round_trip(value, quote, comment):
        literal = quote + value.replace("\\", "\\\\").replace(quote, f"\\{quote}") + quote
        comment = re.sub("[\r\n]", "", comment)
        query = sanitize_query(f"RETURN {literal} AS value, //{comment}\n'end' AS marker")
        assert run_query(query) == [{"value": value, "marker": "end"}]

    check_round_trip()
