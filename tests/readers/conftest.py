import openpyxl
import pytest

from kg.readers import ReadOptions, read_reports


@pytest.fixture
def read_path():
    """Read a path or DataFrame, and check what holds for every result."""

    def read(source, /, **options):
        result = read_reports(source, ReadOptions(**options))
        summary = result.summary
        assert summary.row_count == summary.report_count + summary.merged_count + summary.skipped_count
        assert len({report.source_id for report in result.reports}) == summary.report_count == len(result.reports)
        return result

    return read


@pytest.fixture
def read_content(tmp_path, read_path):
    def read(content, name="reports.csv", **options):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_path(path, **options)

    return read


@pytest.fixture
def write_workbook(tmp_path):
    def write(sheets, *, hidden=(), merged_ranges=()):
        workbook = openpyxl.Workbook()
        workbook.remove(workbook.active)
        for name, rows in sheets.items():
            sheet = workbook.create_sheet(name)
            sheet.sheet_state = "hidden" if name in hidden else "visible"
            for row in rows:
                sheet.append(row)
            for merged_range in merged_ranges:
                sheet.merge_cells(merged_range)
        workbook.save(tmp_path / "reports.xlsx")
        return tmp_path / "reports.xlsx"

    return write
