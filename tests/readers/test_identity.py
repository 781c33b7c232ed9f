import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from ontology.errors import SafetyKgError


def get_texts_by_id(result):
    return {report.source_id: report.text for report in result.reports}


def test_ids_are_text(read_content):
    assert list(get_texts_by_id(read_content("id,text\n007,He fell.\n7,He fell.\nNA,He fell.\n"))) == ["007", "7", "NA"]


def test_exact_repeats_without_an_id_are_distinct_reports(read_content):
    first, second = read_content("Site,text\nNorth,Slipped on ice.\nSouth,Slipped on ice.\n").reports
    assert second.source_id == f"{first.source_id}-2"


def test_hash_is_stable_across_releases_line_ends_and_accent_forms(read_content):
    contents = ['text\n"Caff\xe8 spilled.\nHe fell."\n', 'text\r\n"Caffe\u0300 spilled.\r\nHe fell."\r\n']
    assert [read_content(content).reports[0].source_id for content in contents] == ["badfa75a82c2"] * 2


def test_same_id_and_text_merge(read_content):
    result = read_content("id,Site,Shift,text\n1,North,,He fell.\n1,,Night,He fell.\n")
    assert result.summary.merged_count == 1
    assert [report.fields for report in result.reports] == [{"Site": "North", "Shift": "Night"}]


def test_same_id_with_another_text_is_kept_or_refused(read_content):
    content = "id,text\n1,He fell.\n1,She slipped.\n"
    texts = get_texts_by_id(read_content(content))
    assert "1" in texts
    assert sorted(texts.values()) == ["He fell.", "She slipped."]
    with pytest.raises(SafetyKgError, match=r"'1'.*--id"):
        read_content(content, id="id")


def test_blank_id_is_kept(read_content):
    assert read_content("id,text\n1,He fell.\n,She slipped.\n,She slipped.\n", id="id").summary.report_count == 3


@settings(
    derandomize=True, max_examples=100, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture]
)
@given(st.data())
def test_row_order_changes_no_report(read_content, data):
    cells = (["", "1", "1-2", "2"], ["", "2026-04-03"], ["North", "South"], ["He fell.", "She slipped."])
    rows = data.draw(st.lists(st.tuples(*map(st.sampled_from, cells)), min_size=1, max_size=10))

    def read_rows(rows):
        reports = read_content("\n".join(map(",".join, [("id", "Date", "Site", "text"), *rows]))).reports
        return {report.source_id: report for report in reports}

    reports = read_rows(rows)
    assert reports == read_rows(data.draw(st.permutations(rows)))
    assert len(reports) == len({(row[0], row[3]) for row in rows if row[0]}) + sum(not row[0] for row in rows)
