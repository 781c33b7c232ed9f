"""`kg segment`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from extractors.segmentation.methods import DEFAULT_METHOD, Method
from kg.cli.options import FileOptions, GraphOptions

if TYPE_CHECKING:
    from kg.segmentation import SegmentRow


def _print_rows(rows: list[SegmentRow]) -> None:
    from kg.cli.output import print_line, to_single_line

    for row in rows:
        terms = f"  [{', '.join(row.terms)}]" if row.terms else ""
        print_line((to_single_line(row.id), "bold"), "  ", " ".join(row.words), (terms, "cyan"))


def segment_file(
    file: Path,
    file_options: FileOptions,
    options: GraphOptions,
    method: Annotated[Method, Option(help="nes is neighbour entropy.", case_sensitive=False)] = DEFAULT_METHOD,
) -> None:
    """Print the words and the recurring long terms of each report, without building a graph."""
    from kg.cli.output import print_answer
    from kg.segmentation import segment_source

    answer = segment_source(options.open_workspace(), file, file_options.to_read_options(), method)
    print_answer(answer, options.format, _print_rows)
