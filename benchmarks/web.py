"""Times every page of the workbench, and `kg view` until its picture is drawn.

Usage: python -m benchmarks.web GRAPH_DIRECTORY
"""

import os
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import urlencode

import httpx
import psutil
from playwright.sync_api import sync_playwright

import kg

REPEAT_COUNT = 5
# This keeps nearly every report, which is the slowest case, and no page has a cached result for it.
FILTER = "without=explosion"
FILTERED_PAGES = (
    "/?",
    "/graph?",
    "/graph?center=fall_to_lower_level&",
    "/graph/neighbours?concept=leak&",
    "/reports?",
    "/reports?cause=slip_trip&effect=fracture&",
    "/next?",
    "/next?concept=slip_trip&concept=fall_to_lower_level&",
    "/causes?concept=fall&",
    "/causes?concept=fall&view=chains&",
    "/causes?concept=fall&view=compare&by=year&",
    "/similar?text=ammonia+leaked+from+a+corroded+pipe&",
    "/brief?text=replace+roof+sheets+on+the+warehouse&",
    "/terms?",
    "/terms/review?",
)
OTHER_PAGES = (
    "/terms/map",
    "/draft?text=He+fell+off+the+step+ladder.",
    "/concepts?q=fal",
    "/cypher",
    "/edits",
    "/upload",
)


def time_request(client: httpx.Client, url: str, data: dict[str, str] | None = None) -> float:
    start = time.perf_counter()
    client.request("POST" if data else "GET", url, data=data).raise_for_status()
    return (time.perf_counter() - start) * 1000


def time_median(client: httpx.Client, url: str, data: dict[str, str] | None = None) -> float:
    return statistics.median(time_request(client, url, data) for _ in range(REPEAT_COUNT))


def time_pages(base_url: str, report_id: str, server: psutil.Process) -> None:
    print(f"{'page (ms)':<56}{'first':>8}{'median':>8}{'filtered':>10}{'CPU':>8}")
    with httpx.Client(base_url=base_url, timeout=600, trust_env=False) as client:
        for url in (*FILTERED_PAGES, f"/report?{urlencode({'id': report_id})}", *OTHER_PAGES):
            first, median = time_request(client, url), time_median(client, url)
            # The server's CPU time for the last column of requests depends less on other load than the wall time.
            cpu_start = sum(server.cpu_times()[:2])
            filtered = time_median(client, url + FILTER * (url in FILTERED_PAGES))
            cpu = (sum(server.cpu_times()[:2]) - cpu_start) * 1000 / REPEAT_COUNT
            cell = f"{filtered:.0f}" if url in FILTERED_PAGES else ""
            print(f"{url.rstrip('?&')[:55]:<56}{first:>8.0f}{median:>8.0f}{cell:>10}{cpu:>8.0f}", flush=True)
        query = {"query": "MATCH (step:Step) RETURN step.phase, count(*)"}
        print(f"{'POST /cypher (starts a process)':<64}{time_median(client, '/cypher', query):>8.0f}")


def time_drawing(command: list[str], base_url: str) -> None:
    with tempfile.TemporaryDirectory() as directory, sync_playwright() as playwright:
        path, start = Path(directory) / "view.html", time.perf_counter()
        subprocess.run([*command, "--output", str(path)], check=True, capture_output=True)
        print(f"kg view writes {path.stat().st_size / 1000:,.0f} kB in {time.perf_counter() - start:.2f} s")
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for name, url in (("the file", path.as_uri()), ("/graph", f"{base_url}graph")):
            start = time.perf_counter()
            page.goto(url)
            page.wait_for_selector(".diagram[data-ready]")
            print(f"Chromium draws {name} in {time.perf_counter() - start:.2f} s")


def main(graph_directory: str) -> None:
    graph = kg.open_graph(graph_directory)
    report_id = graph.list_reports(limit=1)["id"][0]
    print(f"{graph.get_stats().report_count:,} reports; first visits start as soon as the server does.")
    command, options = [sys.executable, "-m", "kg"], ["--graph", graph_directory]
    environment = os.environ | {"KG_TOKEN": ""}
    with subprocess.Popen(
        [*command, "serve", "--port", "0", *options], stderr=subprocess.PIPE, text=True, env=environment
    ) as server:
        try:
            assert server.stderr
            (base_url,) = re.findall(r"http://\S+", server.stderr.readline())
            time_pages(base_url, report_id, psutil.Process(server.pid))
            time_drawing([*command, "view", *options], base_url)
        finally:
            server.terminate()
    print(f"Load average: {os.getloadavg()[0]:.1f} on {os.cpu_count()} cores")


if __name__ == "__main__":
    main(*sys.argv[1:])
