import datetime

import pandas as pd
import pytest

import kg

REPORTS = pd.DataFrame(
    [
        ("1", "2025-01-31", "NA", "Café", "A forklift struck a pallet rack near pump P-101."),
        ("2", "2025-02-01", "EU", "CAFE\u0301", "フォークリフトが横転し、運転者が腕を骨折した。"),
        ("3", None, "NA", "Yard", "A fitter fell from a ladder beside pump P-1012."),
        ("4", "2026-12-31", "EU", "Yard", "El trabajador se cayó de la escalera y se rompió el brazo en el almacén."),
    ],
    columns=["id", "date", "Region", "Area", "description"],
)


@pytest.fixture(scope="module")
def graph(tmp_path_factory):
    graph = kg.open_graph(tmp_path_factory.mktemp("filters"))
    assert graph.add_reports(REPORTS).untrained_language_count == 1
    return graph


@pytest.mark.parametrize(
    ("filters", "expected_ids"),
    [
        ({"until": "2025-01"}, "1"),
        ({"since": datetime.date(2025, 2, 1), "until": "2026"}, "24"),
        ({"since": "2100"}, ""),
        ({"where": "region=na"}, "13"),
        ({"where": ["Region=NA", "Region=EU", "Area=Yard"]}, "34"),
        ({"where": {"area": "café"}}, "12"),
        ({"where": {"language": "ja"}}, "2"),
        ({"limit": 10**30}, "1234"),
        ({"with_": "vehicle"}, "12"),
        ({"with_": ["叉车", "fracture"]}, "2"),
        ({"with_": "p-101"}, "1"),
        ({"without": ["muletto", "P-1012"]}, "4"),
    ],
)
def test_filter_selects_reports(graph, filters, expected_ids):
    assert "".join(sorted(graph.list_reports(**filters).id)) == expected_ids


def test_answer_states_what_filters_left_out(graph):
    notes = " ".join(graph.find_causes(["fall"], since="2025-02").attrs["notes"])
    assert "since 2025-02-01" in notes
    assert "keep 2 of 4 reports" in notes
    assert "1 report with no date" in notes


@pytest.mark.parametrize(
    ("filters", "message"),
    [
        ({"since": "03/04/2026"}, "YYYY-MM-DD"),
        ({"since": "2026-02-30"}, "2026-02-30"),
        ({"since": "2026", "until": "2025"}, "later than"),
        ({"where": "Region"}, "FIELD=VALUE"),
        ({"where": "Regoin=NA"}, "Region"),
        ({"where": "Region=US"}, "EU, NA"),
        ({"where": {"Region": []}}, "no value for 'Region'"),
        ({"where": {"Region": None}}, "no value for 'Region'"),
        ({"with_": "forklfit"}, "forklift"),
        ({"without": "?"}, "no known concept"),
        ({"limit": 0}, "limit"),
    ],
)
def test_invalid_filter_is_an_error(graph, filters, message):
    with pytest.raises(kg.SafetyKgError, match=message):
        graph.find_causes(["fall"], **filters)


@pytest.mark.parametrize("selector", [{"phase": "Event"}, {"eventually": True, "effect": "fall"}])
def test_continuation_without_sequence_is_an_error(graph, selector):
    with pytest.raises(kg.SafetyKgError, match="need --sequence"):
        graph.list_reports(**selector)


def test_report_id_may_be_an_integer(graph):
    assert graph.get_report(3).text == REPORTS.description[2]


def test_report_id_of_invalid_utf8_is_not_found(graph):
    with pytest.raises(kg.SafetyKgError, match="No report has the id"):
        graph.get_report("\udc80")


def test_concepts_may_be_a_series(graph):
    assert graph.find_causes(pd.Series(["fall", "leak"])).equals(graph.find_causes(["fall", "leak"]))


def test_unknown_keyword_is_not_ignored(graph):
    with pytest.raises(TypeError, match="site"):
        graph.list_reports(site="North")


def test_a_field_name_may_hold_an_equals_sign(empty_graph):
    empty_graph.add_reports(REPORTS.assign(**{"Risk (1=low)": ["a=b", "high", "high", "a=b"]}))
    assert sorted(empty_graph.list_reports(where="risk (1=low)=a=b").id) == ["1", "4"]
