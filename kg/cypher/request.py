"""What the runner and its worker process exchange."""

from typing import Any

from msgspec import Struct

# The column names and the rows.
type Result = tuple[list[str], list[list[Any]]]


class Request(Struct, frozen=True):
    """`query` has passed the guard; `row_limit` is the most rows to fetch, or None for all."""

    engine: str
    graph_path: str
    query: str
    parameters: dict[str, Any]
    row_limit: int | None
    timeout: float
