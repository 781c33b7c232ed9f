"""Reads Excel and OpenDocument workbooks."""

import io

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from kg.readers.cells import format_cell
from kg.readers.files import FileError, check_cell_count
from kg.readers.grid import create_table
from kg.readers.records import ReadOptions, Table


def read_workbook(content: bytes, options: ReadOptions, *, has_merged_cells: bool) -> list[Table]:
    """Return a table for each worksheet; `has_merged_cells` says whether calamine reports them for the format."""
    tables = []
    try:
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for metadata in workbook.sheets_metadata:
                if metadata.typ != SheetTypeEnum.WorkSheet:
                    continue
                sheet = workbook.get_sheet_by_name(metadata.name, load_merged_cells=has_merged_cells)
                table = create_table(_read_rows(sheet, has_merged_cells), options)
                table.sheet, table.is_hidden = metadata.name, metadata.visible != SheetVisibleEnum.Visible
                tables.append(table)
    except PasswordError as error:
        raise FileError("the workbook is password-protected; save a copy without the password") from error
    except CalamineError as error:
        raise FileError(f"the file is not a readable workbook ({error}); save it as .xlsx or .csv") from error
    return tables


def _read_rows(sheet: CalamineSheet, has_merged_cells: bool) -> list[list[str]]:
    check_cell_count(sheet.total_height, sheet.total_width)
    rows = [list(map(format_cell, row)) for row in sheet.to_python(skip_empty_area=False)]
    for (top, left), (bottom, _) in sheet.merged_cell_ranges if has_merged_cells else ():
        # A site or date merged over several rows belongs to each. The longest cell is the narrative, and is not copied.
        if top < len(rows) and left < len(rows[top]) and len(rows[top][left]) < max(map(len, rows[top])):
            for row in rows[top + 1 : bottom + 1]:
                if any(row):
                    row[left] = rows[top][left]
    return rows
