import datetime
import zipfile

import openpyxl
import pytest

from ontology.errors import SafetyKgError

HEADER = ["ID", "Date", "Description"]
SHEETS = {
    "Fields": [["Field name", "Description"], ["ID", "The number that the register gives to each report."]],
    "Read me": [["Fill in one row for each incident, and send the file to the safety office every month."]],
    "North": [["Incident log"], [], HEADER, [7.0, datetime.datetime(2026, 4, 3, 14, 30), "He fell."]],
    "South": [HEADER, ["007", "25/04/2026", "She slipped."], [8, 46137, "A cable burned."], [9, None, None]],
    "Codes": [["Code", "Description"], ["A", "Fall from a height"], ["B", "Struck by a moving object"]],
    "Old": [HEADER, [1, None, "A draft report."]],
    "Blank": [],
}


def test_report_sheets_are_read_and_the_others_accounted_for(read_path, write_workbook):
    result = read_path(write_workbook(SHEETS, hidden=["Old"]))
    assert [(report.source_id, str(report.date), report.fields) for report in result.reports] == [
        ("7", "2026-04-03", {"Sheet": "North"}),
        ("007", "2026-04-25", {"Sheet": "South"}),
        ("8", "2026-04-25", {"Sheet": "South"}),
    ]
    assert result.summary.sheets_read == ["North", "South"]
    assert set(result.summary.sheets_skipped) == {"Fields", "Read me", "Codes", "Old", "Blank"}
    assert result.summary.skipped["has no text"].rows == ["South!4"]


def test_sheet_option(read_path, write_workbook):
    path = write_workbook(SHEETS, hidden=["Old"])
    assert [report.text for report in read_path(path, sheet=(" old",)).reports] == ["A draft report."]
    with pytest.raises(SafetyKgError, match=r"--sheet 'West'.*'North'"):
        read_path(path, sheet=("West",))


def test_sheet_with_other_headers_is_read(read_path, write_workbook):
    sheets = {"2025": [["Plant", "Narrative"], ["North", "He fell."]], "2026": [HEADER, [1, 46137, "She slipped."]]}
    assert read_path(write_workbook(sheets)).summary.sheets_read == ["2025", "2026"]


def test_rows_copied_to_another_sheet_count_once(read_path, write_workbook):
    rows = [["Description"], ["Slipped on ice."], ["The fitter slipped on oil beside the pump and cut his wrist. " * 2]]
    summary = read_path(write_workbook({"All": rows, "Serious": rows})).summary
    assert (summary.report_count, summary.merged_count) == (3, 1)


def test_vertically_merged_cell_belongs_to_each_row(read_path, write_workbook):
    rows = [["Site", "Description"], ["North", "The fitter fell."], [None, "She slipped."]]
    reports = read_path(write_workbook({"Log": rows}, merged_ranges=["A2:A3"])).reports
    assert [report.fields for report in reports] == [{"Site": "North"}] * 2


def test_stray_cell_in_the_last_position_is_refused(read_path, tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active["A1"], workbook.active["A2"], workbook.active["XFD1048576"] = "text", "He fell.", "x"
    workbook.save(tmp_path / "sparse.xlsx")
    with pytest.raises(SafetyKgError, match="limit"):
        read_path(tmp_path / "sparse.xlsx")


def test_opendocument(read_path, tmp_path):
    rows = "".join(
        f'<table:table-row><table:table-cell office:value-type="string"><text:p>{text}</text:p></table:table-cell>'
        "</table:table-row>"
        for text in ("Description", "He fell.")
    )
    with zipfile.ZipFile(tmp_path / "log.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr(
            "content.xml", f'<office:body><table:table table:name="Log">{rows}</table:table></office:body>'
        )
    assert [report.text for report in read_path(tmp_path / "log.ods").reports] == ["He fell."]
