"""`kg cypher`."""

import json
from collections.abc import Sequence
from typing import Annotated, Any

from typer import Argument, Option

from kg.cli.options import EngineOptions, read_text_argument
from kg.defaults import CYPHER_ROW_LIMIT, CYPHER_TIMEOUT_SECONDS
from ontology.errors import SafetyKgError


def _parse_assignments(option_name: str, assignments: Sequence[str] | None) -> dict[str, str]:
    values = {}
    for assignment in assignments or ():
        name, separator, value = assignment.partition("=")
        if not separator or not name.isidentifier() or name in values:
            raise SafetyKgError(f"{option_name} needs NAME=VALUE, with each NAME once, not {assignment!r}.")
        values[name] = value
    return values


def _parse_json(name: str, value: str) -> Any:
    try:
        return json.loads(value)
    except ValueError as error:
        example = f"{name}={json.dumps(value, ensure_ascii=False)}"
        raise SafetyKgError(
            f"--parameter needs a JSON value, not {value!r}. For a string, write '{example}'."
        ) from error


def print_query_result(
    query: Annotated[str, Argument(help="One read-only Cypher statement, or - to read it from standard input.")],
    options: EngineOptions,
    parameter: Annotated[list[str] | None, Option(metavar="NAME=JSON", help="Bind $NAME to a value.")] = None,
    embed: Annotated[list[str] | None, Option(metavar="NAME=TEXT", help="Bind $NAME to a text's embedding.")] = None,
    limit: Annotated[int, Option(min=1, metavar="N", help="The most rows to print.")] = CYPHER_ROW_LIMIT,
    timeout: Annotated[float, Option(metavar="SECONDS", help="When to stop the query.")] = CYPHER_TIMEOUT_SECONDS,
) -> None:
    """Run your own read-only Cypher query."""
    from kg.cli.output import print_answer
    from kg.cypher.runner import run_cypher

    parameters = {
        name: _parse_json(name, value) for name, value in _parse_assignments("--parameter", parameter).items()
    }
    texts = _parse_assignments("--embed", embed)
    query = read_text_argument(query)
    answer = run_cypher(options.open_workspace(), query, parameters, embed=texts, limit=limit, timeout=timeout)
    print_answer(answer, options.format)
