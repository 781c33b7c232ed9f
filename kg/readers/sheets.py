"""Chooses the tables that hold reports, and checks the column options against them."""

from kg.categories import is_site_field
from kg.readers.columns import Layout, detect_layout, find_columns, find_excluded_columns
from kg.readers.files import FileError
from kg.readers.records import Column, ReadOptions, ReadSummary, Table
from kg.readers.vocabulary import is_dictionary_header
from ontology.normalization import normalize_term

SHEET_FIELD = "Sheet"


class NoReportsError(FileError):
    """Every row was skipped, or there is none."""

    def __init__(self, summary: ReadSummary) -> None:
        reasons = [f"{', '.join(rows.rows[:3])} ({reason})" for reason, rows in summary.skipped.items()]
        cause = "skipped " + "; ".join(reasons) if reasons else "it is empty or has only a header"
        super().__init__(f"no reports were found: {cause}")


def select_layouts(tables: list[Table], options: ReadOptions, summary: ReadSummary) -> list[Layout]:
    """Return the layout of each table to read, and record the other sheets in `summary`."""
    selected = _select_named_sheets(tables, options.sheet) if options.sheet else tables
    summary.sheets_skipped = {table.sheet or "": "not named by --sheet" for table in tables if table not in selected}
    if not any(table.locations for table in selected):
        for table in selected:
            summary.add_rejected_rows(table)
        raise NoReportsError(summary)
    _check_column_options(selected, options)

    layouts = [detect_layout(table, options) for table in selected]
    reasons = {layout.table: _find_skip_reason(layout, options, len(layouts)) for layout in layouts}
    candidates = [layout for layout in layouts if not reasons[layout.table]]
    if not candidates:
        raise FileError(f"no narrative column was found; name it with --text. {_describe_columns(selected)}")
    if not options.sheet:
        main = max(candidates, key=_rank_layout)
        for layout in candidates:
            if not _is_report_sheet(layout, main):
                reasons[layout.table] = f"its columns differ from those of {main.table.sheet!r}; read it with --sheet"
    summary.sheets_skipped |= {table.sheet or "": reason for table, reason in reasons.items() if reason}
    layouts = [layout for layout in candidates if not reasons[layout.table]]
    if len(layouts) > 1:
        for layout in layouts:
            _add_sheet_field(layout)
    return layouts


def _add_sheet_field(layout: Layout) -> None:
    """Keep the sheet's name as a field: it is often the only record of a site or year."""
    if not find_columns(layout.table.columns, [SHEET_FIELD]):
        cells = [layout.table.sheet or ""] * len(layout.table.locations)
        layout.other.append(Column(SHEET_FIELD, SHEET_FIELD, cells))


def _select_named_sheets(tables: list[Table], names: tuple[str, ...]) -> list[Table]:
    sheets = {normalize_term(table.sheet): table.sheet for table in tables if table.sheet}
    for name in names:
        if normalize_term(name) not in sheets:
            known = f"The sheets are: {', '.join(map(repr, sheets.values()))}" if sheets else "It is not a workbook"
            raise FileError(f"--sheet {name!r} matches no sheet. {known}")
    return [table for table in tables if normalize_term(table.sheet or "") in map(normalize_term, names)]


def _check_column_options(tables: list[Table], options: ReadOptions) -> None:
    columns = [column for table in tables for column in table.columns]
    for name in options.exclude:
        if not find_excluded_columns(columns, [name]):
            raise FileError(f"--exclude {name!r} matches no column. {_describe_columns(tables)}")
    excluded = find_excluded_columns(columns, options.exclude)
    column_options = [("--text", name) for name in options.text] + [("--id", options.id), ("--date", options.date)]
    for option, column_name in column_options:
        if column_name is None:
            continue
        matches = find_columns(columns, [column_name])
        if not matches:
            raise FileError(f"{option} {column_name!r} matches no column. {_describe_columns(tables)}")
        if all(column in excluded for column in matches):
            raise FileError(f"{option} and --exclude both name the column {column_name!r}; remove one of them")


def _describe_columns(tables: list[Table]) -> str:
    names = dict.fromkeys(column.name for table in tables for column in table.columns)
    return f"The columns are: {', '.join(map(repr, names))}"


def _find_skip_reason(layout: Layout, options: ReadOptions, table_count: int) -> str | None:
    table = layout.table
    if not table.locations:
        return "it is empty"
    if not layout.text:
        return "it has no column named by --text" if options.text else "no narrative column was found; set --text"
    if options.sheet or table_count == 1:
        return None
    if table.is_hidden:
        return "it is hidden; read it with --sheet"
    if not layout.date and any(is_dictionary_header(column.header) for column in table.columns):
        return "it is a data dictionary"
    return None


def _rank_layout(layout: Layout) -> tuple[bool, bool, int]:
    text_length = sum(sum(map(len, column.cells)) for column in layout.text)
    return bool(layout.text[0].header), layout.date is not None, text_length


def _is_report_sheet(layout: Layout, main: Layout) -> bool:
    """Return whether `layout` holds reports as `main` does, rather than instructions or a list of codes."""
    names, main_names = ({normalize_term(column.name) for column in item.table.columns} for item in (layout, main))
    has_site = any(is_site_field(column.header) for column in layout.other)
    return layout.date is not None or has_site or len(names & main_names) > len(names | main_names) / 2
