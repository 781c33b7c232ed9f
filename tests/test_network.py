"""No command opens a network connection. strace sees native libraries and child processes too."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import urllib.request

import psutil
import pytest

from tests.neo4j_server import find_free_port
from tests.reference import iterate_commands
from tests.support import skip_unless_ci, write_csv

TEXTS = [f"A fitter slipped on oil beside zorbex {number} and fell from a ladder." for number in range(12)]
COMMANDS = [
    ["inspect", "log.csv"],
    ["extract", "log.csv"],
    ["segment", "log.csv"],
    ["build", "log.csv"],
    ["stats"],
    ["next", "fall"],
    ["order", "fall", "slip_trip"],
    ["causes", "fall"],
    ["similar", "fell from a ladder"],
    ["brief", "working on a ladder"],
    ["reports"],
    ["show", "1"],
    ["concepts"],
    ["check", "The FLT hit a rack."],
    ["correct", "1", "--reject", "1"],
    ["cypher", "RETURN size($text)", "--embed", "text=ladder"],
    ["export", "--output", "graph.ttl"],
    ["view", "--output", "graph.html"],
    ["terms"],
    ["terms", "link", "FLT"],
    ["terms", "review", "--output", "review.csv"],
    ["terms", "accept", "zorbex", "pump"],
    ["terms", "map", "--output", "map.html"],
    ["terms", "export", "--output", "glossary.ttl"],
    ["terms", "import", "glossary.ttl"],
    ["remove", "2"],
    ["train", "labels.jsonl"],
    ["evaluate"],
    ["demo"],
]
# `serve` has its own test. The others are aimed at a server, or at a model hub.
OTHER_COMMANDS = {"serve", "sync", "tune-embedding"}
# One process runs every command, which saves starting Python for each.
SCRIPT = """
import json, sys
from kg.cli import app
for arguments in json.loads(sys.argv[1]):
    app(arguments, standalone_mode=False)
"""


@pytest.fixture
def start_traced(tmp_path):
    if not shutil.which("strace"):
        skip_unless_ci("strace is not installed")
    (tmp_path / "home").mkdir()

    def start_process(*arguments):
        tracer = ["strace", "-f", "--seccomp-bpf", "-e", "trace=connect,sendto,sendmsg,sendmmsg", "-o", "trace.log"]
        # With none of the opt-out variables that this environment may set.
        environment = {"PATH": os.environ["PATH"], "HOME": str(tmp_path / "home")}
        command = [*tracer, sys.executable, *arguments]
        return subprocess.Popen(command, cwd=tmp_path, env=environment, stdout=subprocess.DEVNULL)

    return start_process


def assert_no_connection(directory):
    lines = (directory / "trace.log").read_text().splitlines()
    assert lines
    assert [line for line in lines if "AF_INET" in line] == []
    assert not (directory / "home" / ".cache" / "Microsoft").exists()


def test_commands_open_no_connection(start_traced, tmp_path):
    assert {name.split()[1] for name, _ in iterate_commands()} == {name for name, *_ in COMMANDS} | OTHER_COMMANDS
    write_csv(tmp_path / "log.csv", id=range(len(TEXTS)), description=TEXTS)
    labels = [{"text": text, "steps": [{"concept": "slip_trip", "spans": [[0, 23]]}], "links": []} for text in TEXTS]
    (tmp_path / "labels.jsonl").write_text("\n".join(map(json.dumps, labels)))
    assert start_traced("-c", SCRIPT, json.dumps(COMMANDS)).wait() == 0
    assert_no_connection(tmp_path)


def test_workbench_opens_no_connection(start_traced, tmp_path, example_directory):
    port = find_free_port()
    with start_traced("-m", "kg", "serve", "--port", str(port), "--graph", example_directory) as process:
        try:
            while not any(item.laddr.port == port for item in psutil.net_connections("tcp") if item.status == "LISTEN"):
                assert process.poll() is None
                time.sleep(0.1)
            opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert opener.open(f"http://127.0.0.1:{port}/similar?text=ammonia+leak").status == 200
        finally:
            for child in psutil.Process(process.pid).children():
                child.send_signal(signal.SIGINT)
    assert_no_connection(tmp_path)
