import threading
from contextlib import ExitStack

import httpx
import pytest

from kg.web.security import AccessPolicy
from kg.web.server import create_server, open_listener
from kg.workspace import Workspace
from tests.view.browser_fixtures import browser, page  # noqa: F401


def start_workbench(stack, directory, policy):
    """Run a real server on loopback until `stack` closes, and return a client for it."""
    server = create_server(Workspace(directory), policy)
    listener = stack.enter_context(open_listener("127.0.0.1", 0))
    thread = threading.Thread(target=server.run, args=[[listener]])
    url = f"http://127.0.0.1:{listener.getsockname()[1]}"
    thread.start()
    stack.callback(thread.join)
    stack.callback(setattr, server, "should_exit", True)
    client = stack.enter_context(httpx.Client(base_url=url, follow_redirects=True, timeout=120, trust_env=False))
    client.url, client.workbench = url, server.config.app.state.workbench
    return client


@pytest.fixture(scope="module")
def client(example_directory):
    """The workbench of the shared example: use `serve` for a graph that the test changes."""
    with ExitStack() as stack:
        yield start_workbench(stack, example_directory, AccessPolicy())


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda graph, token=None: start_workbench(stack, graph.workspace.directory, AccessPolicy(token))
