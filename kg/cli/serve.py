"""`kg serve`."""

import os
from typing import Annotated

from typer import Option

from kg.cli.options import EngineOptions


def serve_workbench(
    options: EngineOptions,
    host: Annotated[
        str, Option(metavar="ADDRESS", help="The address to bind; any but loopback needs a token in KG_TOKEN.")
    ] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, metavar="N", help="The port; 0 picks a free one.")] = 8000,
    allow_host: Annotated[
        list[str] | None, Option(metavar="NAME", help="Another host name that browsers use for this server.")
    ] = None,
) -> None:
    """Run the workbench, for use in a browser."""
    from kg.web.server import run_server

    run_server(options.open_workspace(), host, port, os.environ.get("KG_TOKEN") or None, allow_host or ())
