"""Extraction on a real Dask scheduler."""

from concurrent.futures import ThreadPoolExecutor

import pandas as pd
import psutil
import pytest
from distributed import LocalCluster

import kg
from kg.building import EXAMPLE_PATH

CLUSTER_OPTIONS = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}


def test_cluster_equals_local_cores_when_a_worker_is_killed(example_graph, empty_graph):
    with LocalCluster(n_workers=2, **CLUSTER_OPTIONS) as cluster, ThreadPoolExecutor(1) as executor:
        build = executor.submit(empty_graph.add_reports, EXAMPLE_PATH, scheduler=cluster.scheduler_address)
        busy_workers = []
        while not busy_workers:
            assert not build.done(), build.result()
            busy_workers = [worker for worker in list(cluster.scheduler.workers.values()) if worker.processing]
        psutil.Process(busy_workers[0].pid).kill()
        assert build.result().report_count == example_graph.get_stats().report_count
    query = "MATCH (r:Report) RETURN r.id AS id, r.digest AS digest ORDER BY id"
    pd.testing.assert_frame_equal(empty_graph.run_cypher(query), example_graph.run_cypher(query))


def test_cluster_without_workers_is_an_error(empty_graph):
    with LocalCluster(n_workers=0, **CLUSTER_OPTIONS) as cluster, pytest.raises(kg.SafetyKgError, match="no workers"):
        empty_graph.add_reports(EXAMPLE_PATH, scheduler=cluster.scheduler_address)
