import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import kg
from kg.building import add_example_reports
from tests.support import skip_unless_ci

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")

pytest_plugins = [
    "tests.neo4j_fixtures",
]


@pytest.fixture(scope="session")
def data_directory():
    """The public reports, which are not part of the project."""
    directory = Path(os.environ.get("KG_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not directory.is_dir():
        skip_unless_ci("the public reports are missing: set KG_DATA to their directory")
    return directory


@pytest.fixture(scope="session")
def example_directory(tmp_path_factory):
    """The example graph, shared by all tests: use `graph_copy` to change it."""
    directory = tmp_path_factory.mktemp("example") / "José 安全 O'Neil"
    add_example_reports(kg.open_graph(directory).workspace)
    return directory


@pytest.fixture(scope="session")
def example_graph(example_directory):
    return kg.open_graph(example_directory)


@pytest.fixture
def graph_copy(example_directory, tmp_path):
    return kg.open_graph(shutil.copytree(example_directory, tmp_path / "copy"))


@pytest.fixture
def empty_graph(tmp_path):
    return kg.open_graph(tmp_path / "graph")


@pytest.fixture
def run_kg(tmp_path):
    """Run the real command in `tmp_path`; with `--format json`, the result has the parsed `rows`."""

    def run_command(*arguments, expected_status=0, env=None):
        command = [sys.executable, "-m", "kg", *map(str, arguments)]
        environment = os.environ | (env or {})
        result = subprocess.run(command, capture_output=True, encoding="utf-8", cwd=tmp_path, env=environment)
        assert result.returncode == expected_status, result.stderr
        assert "Traceback" not in result.stderr
        if "json" in command:
            result.rows = [json.loads(line) for line in result.stdout.split("\n") if line]
        return result

    return run_command
