"""`kg export`."""

from pathlib import Path
from typing import Annotated

from typer import Option

from kg.cli.options import GraphOptions


def write_export(
    output: Annotated[Path, Option(metavar="FILE", help="A .ttl (Turtle) or .graphml (GraphML) file.")],
    options: GraphOptions,
) -> None:
    """Write the graph as Turtle or GraphML."""
    from kg.cli.output import print_notes
    from kg.exports.files import export_graph

    export_graph(options.open_workspace(), output)
    print_notes([f"Wrote {output}."], options.format)
