"""Runs a user's query in a process of its own.

Neither engine's limits stop one large function call, such as range(1, 250000000), but killing the process does.
"""

import datetime
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Mapping
from contextlib import nullcontext, suppress
from typing import Any

import msgspec
import numpy as np
import psutil

from extractors.extraction import EMBEDDING_DTYPE
from kg.answers.answer import Answer, check_limit
from kg.cypher.guard import sanitize_query
from kg.cypher.request import Request, Result
from kg.defaults import CYPHER_ROW_LIMIT, CYPHER_TIMEOUT_SECONDS
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

MAX_TIMEOUT_SECONDS = 86_400
MEMORY_LIMIT_BYTES = 2 * 2**30
POLL_INTERVAL_SECONDS = 0.05


def run_cypher(
    workspace: Workspace,
    query: str,
    parameters: Mapping[str, Any] | None = None,
    *,
    embed: Mapping[str, str] | None = None,
    limit: int | None = CYPHER_ROW_LIMIT,
    timeout: float = CYPHER_TIMEOUT_SECONDS,
) -> Answer[dict[str, Any]]:
    """Run a read-only `query` on the workspace's engine. The answer has a note only if rows were left out.

    Args:
        workspace: The graph. Call this outside `Workspace.read`, so that a slow query blocks no update.
        query: One Cypher statement.
        parameters: The values of its $parameters.
        embed: Texts by parameter name; each parameter is bound to the embedding of its text.
        limit: The most rows to return, or None for all.
        timeout: The seconds after which the query is stopped.
    """
    check_limit(limit)
    if not 0 < timeout <= MAX_TIMEOUT_SECONDS:
        raise SafetyKgError(f"timeout must be above 0 and at most {MAX_TIMEOUT_SECONDS} seconds, not {timeout}.")
    query, values = sanitize_query(query), _convert_parameters(parameters or {})
    with workspace.read() as snapshot:
        engine, graph_path = snapshot.graph.engine, snapshot.revision.graph_path
        for name, text in (embed or {}).items():
            if name in values or not text.strip():
                raise SafetyKgError(f"Cannot embed ${name}: it needs a text, and a name that no parameter has.")
            values[name] = np.frombuffer(
                snapshot.models.load_extractor().extract(text).embedding, EMBEDDING_DTYPE
            ).tolist()
    # One extra row shows whether the result was truncated.
    request = Request(engine.name, str(graph_path), query, values, limit and limit + 1, timeout)
    try:
        # Only Neo4j can change during a query; an embedded graph file is immutable.
        with getattr(engine, "check_unchanged", nullcontext)():
            columns, rows = _run_worker(request)
    except SafetyKgError:
        if graph_path.exists():
            raise
        # An update replaced the revision before the worker opened it.
        return run_cypher(workspace, query, values, limit=limit, timeout=timeout)
    if len(set(columns)) < len(columns):
        raise SafetyKgError(f"The columns {columns} repeat a name. Name each one with AS.")
    notes = []
    if limit and len(rows) > limit:
        notes.append(f"The result was cut at the row limit of {limit:,}; the query has more rows. Raise the limit.")
    return Answer("Query result", columns, [dict(zip(columns, row, strict=True)) for row in rows[:limit]], notes)


def _convert_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    def convert_array(value: Any) -> Any:
        if not hasattr(value, "tolist"):
            raise SafetyKgError(
                f"A parameter cannot be a {type(value).__name__}. Use numbers, strings, dates and lists."
            )
        return value.tolist()

    builtin_types = [datetime.date, datetime.datetime]
    return dict(msgspec.to_builtins(dict(parameters), builtin_types=builtin_types, enc_hook=convert_array))


def _measure_memory(process_id: int) -> int:
    with suppress(psutil.NoSuchProcess):
        worker = psutil.Process(process_id)
        # On Windows, a virtual environment's python.exe starts the interpreter as its child.
        children = worker.children() if os.name == "nt" else []
        return sum(process.memory_info().rss for process in (worker, *children))
    return 0


def _run_worker(request: Request) -> Result:
    # The worker gets this process's import path, and -P keeps the working directory out of it.
    command = [sys.executable, "-P", "-m", "kg.cypher.worker"]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
    deadline, pipe = time.monotonic() + request.timeout, subprocess.PIPE
    unsent_input: bytes | None = pickle.dumps(request)
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe, env=environment) as process:
        try:
            while True:
                with suppress(subprocess.TimeoutExpired):
                    output, error_output = process.communicate(unsent_input, POLL_INTERVAL_SECONDS)
                    break
                unsent_input = None
                if time.monotonic() > deadline:
                    raise SafetyKgError(
                        f"The query was stopped at the timeout of {request.timeout:g} s. Narrow it, or raise --timeout."
                    )
                if _measure_memory(process.pid) > MEMORY_LIMIT_BYTES:
                    raise SafetyKgError(
                        f"The query was stopped at the memory limit of {MEMORY_LIMIT_BYTES >> 20} MiB. Narrow it."
                    )
        finally:
            process.kill()
    if process.returncode:
        last_line = error_output.decode(errors="replace").strip().rpartition("\n")[2]
        raise SafetyKgError(f"The query failed with exit status {process.returncode}. {last_line}".strip())
    response: Result | str = pickle.loads(output)
    if isinstance(response, str):
        raise SafetyKgError(response)
    return response
