"""Printing rows as JSON Lines, as CSV, or in the table format."""

import re
import sys
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from kg.answers.answer import Answer
from kg.cli.options import OutputFormat
from kg.tabular import write_csv

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

PIPED_WIDTH = 120
_CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@cache
def get_console() -> Console:
    """Return a console that never reads its input as markup."""
    from rich.console import Console

    return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else PIPED_WIDTH)


def replace_controls(text: str) -> str:
    """Replace each control character, which a terminal would interpret, with one space, so offsets stay valid."""
    return _CONTROL_CHARACTER.sub(" ", text)


def to_single_line(text: str) -> str:
    return " ".join(replace_controls(text).split())


def print_line(*parts: str | tuple[str, str] | Text, indent: int = 0) -> None:
    """Print text, or (text, style) pairs, wrapped under `indent`."""
    from rich.text import Text

    console, text = get_console(), Text.assemble(*parts)
    text.plain = replace_controls(text.plain)
    for line in text.wrap(console, console.width - indent):
        line.rstrip()
        console.print(Text(" " * indent) + line, soft_wrap=True)


def print_notes(notes: Iterable[str], output_format: OutputFormat) -> None:
    """Print `notes` to standard output in the table format, and to standard error in the others."""
    for note in notes:
        if output_format == "table":
            print_line((note, "dim"))
        else:
            sys.stderr.write(f"{replace_controls(note)}\n")


def print_table(rows: Sequence[Any]) -> None:
    """Print structs or dicts in columns."""
    from rich import box
    from rich.table import Table

    records = msgspec.to_builtins(rows)
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for column in records[0]:
        table.add_column(to_single_line(column), overflow="fold")
    for record in records:
        table.add_row(*(to_single_line(_format_value(value)) for value in record.values()))
    get_console().print(table)


def _format_value(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_format_value, value))
    if isinstance(value, float) and abs(value) < 1:
        return f"{value:.4g}"
    return "" if value is None else str(value)


def write_rows(rows: Iterable[Any], columns: Sequence[str], output_format: OutputFormat) -> None:
    """Write `rows` as CSV, or else as JSON Lines."""
    if output_format == "csv":
        write_csv(sys.stdout, columns, rows)
    else:
        sys.stdout.writelines(f"{msgspec.json.encode(row).decode()}\n" for row in rows)


def print_answer[Row](
    answer: Answer[Row], output_format: OutputFormat, print_rows: Callable[[list[Row]], None] = print_table
) -> None:
    """Print the title, rows and notes of `answer`; `print_rows` is called only for the table format."""
    if output_format == "table":
        print_line((answer.title, "bold"), "\n")
        if answer.rows:
            print_rows(answer.rows)
            print_line()
    else:
        print_notes([answer.title], output_format)
        write_rows(answer.rows, answer.columns, output_format)
    print_notes(answer.notes, output_format)


def print_record[Row: msgspec.Struct](row: Row, output_format: OutputFormat, print_row: Callable[[Row], None]) -> None:
    """Print a result that is one object; `print_row` is called only for the table format."""
    if output_format == "table":
        print_row(row)
    else:
        write_rows([row], row.__struct_fields__, output_format)
