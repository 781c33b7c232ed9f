import pytest

from ontology.errors import SafetyKgError


@pytest.mark.parametrize(
    ("name", "report_count", "skipped_count", "text_columns", "id_column", "date_column"),
    [
        ("osha-construction.xlsx", 4470, 0, ["Summary2"], "id", None),
        ("lng2011toPresent.xlsx", 32, 0, ["NARRATIVE"], "REPORT_NUMBER", "LOCAL_DATETIME"),
        ("ASRS_DBOnline.csv", 1646, 0, ["Report 1 Narrative", "Report 2 Narrative"], "ACN", "Date"),
        ("Test_malaysia.csv", 53, 0, ["column 3"], None, None),
        ("MsiaAccidentCases.xlsx", 235, 0, ["Summary Case"], None, None),
        ("HazmatCases(137).json", 135, 2, ["正文"], "_id.$oid", None),
    ],
)
def test_published_file(
    read_path, data_directory, name, report_count, skipped_count, text_columns, id_column, date_column
):
    summary = read_path(data_directory / "files" / name).summary
    assert (summary.report_count, summary.skipped_count) == (report_count, skipped_count)
    assert (summary.text_columns, summary.id_column, summary.date_column) == (text_columns, id_column, date_column)


def test_skipped_sheet_is_named(read_path, data_directory):
    summary = read_path(data_directory / "files" / "MsiaAccidentCases.xlsx").summary
    assert summary.sheets_read == ["MsiaAccidentCases-cleaned", "Test"]
    assert "--sheet" in summary.sheets_skipped["Sheet1"]


def test_lists_of_codes_are_not_a_narrative(read_path, data_directory):
    with pytest.raises(SafetyKgError, match=r"--text.*'Detailed what happened'"):
        read_path(data_directory / "files" / "pipeline-incidents-details.csv")


@pytest.mark.parametrize("name", ["labelled/ja.dev.jsonl", "labelled/en.dev.jsonl", "reports/osha-2015.jsonl.gz"])
def test_json_lines_need_no_option(read_path, data_directory, name):
    summary = read_path(data_directory / name).summary
    assert (summary.id_column, summary.text_columns, summary.skipped_count) == ("id", ["text"], 0)
