"""Binding the workbench to an address."""

import socket
import sys
from collections.abc import Iterable
from contextlib import suppress

import uvicorn

from kg.web.app import create_app
from kg.web.security import AccessPolicy, is_loopback
from kg.workspace import Workspace
from ontology.errors import SafetyKgError

# The text of a similarity search is part of the URL.
MAX_REQUEST_HEAD_BYTES = 2**20
SHUTDOWN_TIMEOUT_SECONDS = 3


def create_policy(host: str, token: str | None, host_names: Iterable[str]) -> AccessPolicy:
    """Refuse to be reachable from other machines, directly or under another name, without a token."""
    names = [*host_names, *([] if is_loopback(host) else [host, socket.gethostname()])]
    if names and not token:
        raise SafetyKgError(
            f"Serving on {names[0]!r} lets other machines read the reports, so it needs a token. Set KG_TOKEN to a "
            "long random string, or leave out --host and --allow-host."
        )
    return AccessPolicy(token, frozenset(name.lower() for name in names))


def create_server(workspace: Workspace, policy: AccessPolicy) -> uvicorn.Server:
    # There is no access log, because URLs hold the text of searches.
    config = uvicorn.Config(
        create_app(workspace, policy),
        http="h11",
        ws="none",
        log_level="warning",
        access_log=False,
        server_header=False,
        h11_max_incomplete_event_size=MAX_REQUEST_HEAD_BYTES,
        timeout_graceful_shutdown=SHUTDOWN_TIMEOUT_SECONDS,
    )
    return uvicorn.Server(config)


def open_listener(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise SafetyKgError(f"Cannot listen on {host}:{port}: {error.strerror}. Set --host or --port.") from error
    # Connections inherit this. Without it, a response on a reused connection waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _format_host(host: str) -> str:
    """Return the bound address `host` as the host of a URL."""
    if host in ("0.0.0.0", "::", ""):
        return "localhost"
    return f"[{host}]" if ":" in host else host


def run_server(workspace: Workspace, host: str, port: int, token: str | None, host_names: Iterable[str]) -> None:
    """Serve until the process is interrupted."""
    server = create_server(workspace, create_policy(host, token, host_names))
    with open_listener(host, port) as listener, suppress(KeyboardInterrupt):
        url = f"http://{_format_host(host)}:{listener.getsockname()[1]}/"
        sys.stderr.write(f"The workbench for {workspace.directory} is at {url} (Ctrl+C stops it).\n")
        server.run([listener])
