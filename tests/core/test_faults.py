"""Kills, full disks, concurrent builds and damaged files, with real processes."""

import resource
import shutil
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pandas as pd
import pytest

import kg
from kg.building import EXAMPLE_PATH
from tests.support import count_extractions

NEW_REPORT_COUNT = 153


@pytest.fixture
def new_reports(tmp_path):
    reports = pd.read_csv(EXAMPLE_PATH)
    reports.assign(id="NEW-" + reports.id, description="Copy. " + reports.description).to_csv(
        tmp_path / "new.csv", index=False
    )
    return tmp_path / "new.csv"


def start_build(graph, path, **options):
    command = [sys.executable, "-m", "kg", "build", path, "--graph", graph.workspace.directory]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def execute_sql(graph, statement):
    with closing(sqlite3.connect(graph.workspace.directory / "store.sqlite", timeout=30, autocommit=True)) as store:
        return store.execute(statement).fetchall()


def count_stored_extractions(graph):
    return execute_sql(graph, "SELECT count(*) FROM extractions")[0][0]


def wait_until(condition, process):
    while not condition():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.002)


def assert_same_answers(graph, expected_graph):
    assert graph.get_stats() == expected_graph.get_stats()
    pd.testing.assert_frame_equal(graph.find_causes(["fall"]), expected_graph.find_causes(["fall"]))


def test_kill_during_extraction_resumes(graph_copy, example_graph, new_reports):
    reports = pd.read_csv(new_reports)
    copies = [reports.assign(id=f"{n}-" + reports.id, description=f"{n}. " + reports.description) for n in range(4)]
    pd.concat(copies).to_csv(new_reports, index=False)
    initial_count = count_stored_extractions(graph_copy)
    with start_build(graph_copy, new_reports) as process:
        wait_until(lambda: count_stored_extractions(graph_copy) > initial_count, process)
        process.kill()
    assert_same_answers(graph_copy, example_graph)
    saved_count = count_stored_extractions(graph_copy) - initial_count
    assert count_extractions(graph_copy, new_reports) == 4 * NEW_REPORT_COUNT - saved_count
    assert graph_copy.get_stats().report_count == 5 * NEW_REPORT_COUNT


def test_second_build_is_refused_and_kill_during_projection_loses_nothing(
    graph_copy, example_graph, new_reports, run_kg
):
    directory = graph_copy.workspace.directory
    with start_build(graph_copy, new_reports) as process:
        wait_until(lambda: len(list(directory.glob("projection-*/graph.lbug"))) == 2, process)
        process.send_signal(signal.SIGSTOP)
        try:
            assert "Another update" in run_kg("build", new_reports, "--graph", directory, expected_status=1).stderr
            assert_same_answers(graph_copy, example_graph)
        finally:
            process.kill()
    assert_same_answers(kg.open_graph(directory), example_graph)
    assert count_extractions(graph_copy, new_reports) == 0
    assert graph_copy.get_stats().report_count == 2 * NEW_REPORT_COUNT
    assert len(list(directory.glob("projection-*"))) == 1


@pytest.mark.parametrize("max_file_size", [100_000, 1_500_000], ids=["store", "graph"])
def test_full_disk_leaves_the_last_graph(graph_copy, example_graph, new_reports, max_file_size):
    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (max_file_size, max_file_size))

    with start_build(graph_copy, new_reports, preexec_fn=limit_file_size) as process:
        error = process.stderr.read()
    assert process.returncode == 1
    assert "Error: " in error
    assert "Traceback" not in error
    assert_same_answers(graph_copy, example_graph)


def test_open_reader_sees_the_build_of_another_process(graph_copy, new_reports):
    with start_build(graph_copy, new_reports) as process:
        while process.poll() is None:
            assert len(graph_copy.list_reports(where="site=Ashmere Works", limit=1)) == 1
            time.sleep(0.05)
    assert process.returncode == 0
    assert graph_copy.get_stats().report_count == 2 * NEW_REPORT_COUNT


@pytest.mark.parametrize("damage", ["missing", "truncated", "overwritten"])
def test_damaged_projection_is_rebuilt(graph_copy, example_graph, damage):
    (path,) = graph_copy.workspace.directory.glob("projection-*/graph.lbug")
    head = path.read_bytes()[:8192]
    if damage == "missing":
        shutil.rmtree(path.parent)
    else:
        path.write_bytes(head if damage == "truncated" else head.ljust(path.stat().st_size, b"\0"))
    assert_same_answers(graph_copy, example_graph)


def test_newer_store_format_is_refused(graph_copy, run_kg, new_reports):
    execute_sql(graph_copy, "PRAGMA user_version = 99")
    for command in (["stats"], ["build", new_reports]):
        result = run_kg(*command, "--graph", graph_copy.workspace.directory, expected_status=1)
        assert "store format 99" in result.stderr


def test_damaged_store_is_named(graph_copy, run_kg):
    (graph_copy.workspace.directory / "store.sqlite").write_bytes(b"not a database" * 100)
    assert "store.sqlite" in run_kg("stats", "--graph", graph_copy.workspace.directory, expected_status=1).stderr
