import csv
import html
import io
import re
import threading
from html.parser import HTMLParser

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kg.web.highlighting import Highlight, highlight_text
from kg.web.pages import cypher
from queries.cookbook import list_recipes
from tests.web.support import get_text

FILTERS = "where=SITE%3DAshmere+Works&where=site%3DMinasawa+Plant&since=2024/2/10&until=2026-05-20&without=fire"


@pytest.mark.parametrize(
    "url",
    [
        "/?",
        f"/?{FILTERS}",
        f"/next?concept=slip_trip&{FILTERS}",
        "/next?concept=slip_trip&concept=fall&phase=Consequence",
        "/next?concept=leak&eventually=1",
        f"/causes?concept=fall&concept=leak&{FILTERS}",
        "/causes?concept=leak&view=groups",
        "/causes?concept=fracture&view=chains",
        "/causes?concept=fall&view=effects",
        f"/causes?concept=fall&view=compare&by=site&{FILTERS}",
        f"/causes?concept=fall&view=compare&by=year&{FILTERS}",
        "/terms?limit=12&with=leak",
    ],
)
def test_every_count_links_to_exactly_that_many_reports(client, url):
    links = set(re.findall(r'data-count="(\d+)" href="([^"]+)"', client.get(url).text))
    assert len(links) > 5
    for count, link in links:
        assert re.search(r"<h1>(\d+) report", client.get(html.unescape(link)).text)[1] == count, link


@pytest.mark.parametrize(
    ("columns", "expected_counts"),
    [
        ({"date": ["2023-11-01", "2024-05-01"] * 2}, [2, 0, 2]),
        ({"date": ["2016-11-01", "2018-05-01"] * 2, "quarter": ["Q4", "Q2"] * 2}, [2, 0, 2]),
        ({"year": ["2016", "2018"] * 2, "quarter": ["Q4", "Q2"] * 2}, [2, 2]),
    ],
)
def test_every_period_of_the_timeline_links_to_its_reports(serve, empty_graph, columns, expected_counts):
    texts = [f"Pump {number} leaked." for number in range(4)]
    empty_graph.add_reports(pd.DataFrame({"id": list("ABCD"), "description": texts, **columns}))
    client = serve(empty_graph)
    links = re.findall(r'data-count="(\d+)" href="([^"]+)" title', client.get("/").text)
    assert [int(count) for count, _ in links] == expected_counts
    for count, link in links:
        assert f"<h1>{count} report" in client.get(html.unescape(link)).text


@pytest.mark.parametrize(
    ("url", "message"),
    [
        ("/next?concept=slip_trip&concept=laek", "Did you mean: leak"),
        ("/causes?concept=leak&view=compare&by=nope", "not a category field"),
        ("/causes?view=nope", "Unknown view"),
        ("/?since=yesterday", "Invalid --since"),
        ("/?table=nope", "Unknown table"),
        ("/graph?center=forklift", "not a step"),
        ("/reports?offset=-1", "whole number"),
        ("/reports?where=site", "FIELD=VALUE"),
        ("/report?id=<b>", "No report has the id '<b>'"),
        ("/similar?text=leak&limit=0", "limit must be"),
        ("/brief?text=roofing&until=x", "Invalid --until"),
        ("/terms?type=nope", "Unknown type"),
        ("/terms/review?limit=x", "whole number"),
        ("/terms/map?type=nope", "Unknown type"),
        ("/upload/confirm?upload=nope", "Upload the file again"),
    ],
)
def test_bad_input_is_explained_on_the_page(client, url, message):
    response = client.get(url)
    assert response.status_code == 400
    assert message in get_text(response)


@pytest.mark.parametrize(
    "url",
    ["/?", "/graph?", "/reports?", "/next?", "/next?concept=leak&", "/causes?concept=leak&view=compare&", "/terms?"],
)
def test_filter_that_selects_nothing_gives_an_empty_state(client, url):
    response = client.get(f"{url}since=2099")
    assert response.status_code == 200
    assert "They keep 0 of" in get_text(response) or "No event was found" in get_text(response)


def test_paging_lists_every_report_once(client, example_graph):
    url, ids = "/reports", []
    while url:
        text = client.get(url).text
        ids += re.findall(r"<b>(EX-\d+)</b>", text)
        url = next(iter(re.findall(r'rel="next" href="([^"]+)"', text)), None)
    assert ids == list(example_graph.list_reports()["id"])


def test_csv_has_a_bom_and_every_row(client, example_graph):
    for url, expected in (
        ("/reports?format=csv", example_graph.list_reports()),
        ("/causes?concept=fall&format=csv", example_graph.find_causes(["fall"])),
        ("/next?concept=leak&format=csv", example_graph.predict_next_steps(["leak"], limit=None)),
        ("/?table=causes", example_graph.find_causes(["Event"])),
    ):
        content = client.get(url).content
        assert content.startswith(b"\xef\xbb\xbf")
        header, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""))
        assert (header, len(rows)) == (list(expected.columns), len(expected))


def test_cypher_csv_keeps_formulas_as_text_and_is_never_cut(client):
    assert "'=1+1" in client.post("/cypher", data={"query": "RETURN '=1+1' AS cell", "format": "csv"}).text
    response = client.post("/cypher", data={"query": "UNWIND range(1, 10001) AS n RETURN n", "format": "csv"})
    assert "over 10,000 rows" in get_text(response)


def test_recipe_with_an_embedding_runs(client):
    recipe = next(recipe for recipe in list_recipes() if recipe.embed)
    fields = {f"embed:{name}": text for name, text in recipe.embed.items()}
    assert all(name in client.get("/cypher", params={"recipe": recipe.name}).text for name in fields)
    assert "EX-" in client.post("/cypher", data={"query": recipe.query, **fields}).text


def test_slow_query_times_out_while_other_pages_respond(client, monkeypatch):
    monkeypatch.setattr(cypher, "TIMEOUT_SECONDS", 2)
    total = "a.position + b.position + c.position + d.position"
    query = f"MATCH (a:Step), (b:Step), (c:Step), (d:Step) WHERE {total} = -1 RETURN count(*)"
    responses = []
    thread = threading.Thread(target=lambda: responses.append(client.post("/cypher", data={"query": query})))
    thread.start()
    assert client.get("/reports").status_code == 200
    thread.join()
    assert "timeout" in get_text(responses[0])


def test_completion_finds_labels_in_any_language_that_resolve(client):
    for query in ("墜落", "Cadut", "fall"):
        options = client.get("/concepts", params={"q": query, "scope": "step"}).json()
        assert options
        assert client.get("/next", params={"concept": options[0]["value"]}).status_code == 200
    assert not client.get("/concepts?q=pallet+jack&scope=step").json()
    assert client.get("/concepts?q=forkl&scope=any").json()[0]["value"] == "forklift"


class MarkParser(HTMLParser):
    """Records each character with the ids of the elements around it."""

    def __init__(self):
        super().__init__()
        self.open_ids, self.characters = [], []

    def handle_starttag(self, tag, attributes):
        self.open_ids.append(int(dict(attributes)["id"]))

    def handle_endtag(self, tag):
        self.open_ids.pop()

    def handle_data(self, data):
        self.characters += [(character, list(self.open_ids)) for character in data]


@given(
    st.text("a<&\"'>\r\n👷İ漏ｱ", max_size=20), st.lists(st.tuples(st.integers(-3, 23), st.integers(-3, 23)), max_size=5)
)
def test_highlights_cover_exactly_their_code_points(text, spans):
    parser = MarkParser()
    parser.feed(highlight_text(text, [Highlight(*span, "mark", {"id": index}) for index, span in enumerate(spans)]))
    parser.close()
    assert parser.characters == [
        (character, [index for index, (start, end) in enumerate(spans) if start <= offset < end])
        for offset, character in enumerate(text)
    ]
