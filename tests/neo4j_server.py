"""A real Neo4j server on loopback, for the tests and the benchmark.

`python -m tests.neo4j_server` fetches its jars from Maven Central. It needs Maven and Java 25.
"""

import os
import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path
from xml.etree import ElementTree

POM_PATH = Path(__file__).with_name("neo4j_server.pom.xml")
TOOLS_DIRECTORY = Path(__file__).parents[1] / ".tools"
START_TIMEOUT_SECONDS = 300
MAIN_CLASS = "org.neo4j.server.Neo4jCommunity"
# By default the server reports usage to its vendor and broadcasts on the local network.
OFFLINE_SETTINGS = {
    "dbms.usage_report.enabled": "false",
    "dbms.fleet_manager.enabled": "false",
    "server.fleet_discovery.enabled": "false",
    "server.bolt.telemetry.enabled": "false",
    "client.allow_telemetry": "false",
}


def get_server_version():
    return ElementTree.parse(POM_PATH).findtext(".//{*}dependency/{*}version")


def get_jar_directory():
    return TOOLS_DIRECTORY / f"neo4j-{get_server_version()}"


def fetch_jars():
    """Copy the server's jars into the jar directory, which exists only once it is complete."""
    if (directory := get_jar_directory()).is_dir():
        return
    partial_directory = directory.with_name(f"{directory.name}.partial")
    options = ["-DincludeScope=runtime", f"-DoutputDirectory={partial_directory}"]
    subprocess.run(
        [shutil.which("mvn") or "mvn", "-B", "-q", "-f", POM_PATH, "dependency:copy-dependencies", *options], check=True
    )
    partial_directory.rename(directory)


def find_free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Neo4jServer:
    """A server process that keeps its data in `home_directory`. It can be killed and started again."""

    def __init__(self, home_directory, heap_size="1g", page_cache_size="256m"):
        self.home_directory = home_directory
        self.heap_size = heap_size
        self.page_cache_size = page_cache_size
        self.port = find_free_port()
        self.uri = f"bolt://127.0.0.1:{self.port}"
        self.password = secrets.token_hex(12)
        self.environment = {"NEO4J_URI": self.uri, "NEO4J_USERNAME": "neo4j", "NEO4J_PASSWORD": self.password}
        self._process = None

    def __enter__(self):
        try:
            self.start()
            with self.open_driver("neo4j") as driver:
                query = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $password"
                driver.execute_query(query, password=self.password, database_="system")
        except BaseException:
            self.kill()
            raise
        return self

    def __exit__(self, *exception):
        self.kill()

    def open_driver(self, password=None):
        from neo4j import GraphDatabase

        auth = ("neo4j", password or self.password)
        return GraphDatabase.driver(self.uri, auth=auth, telemetry_disabled=True, notifications_min_severity="OFF")

    def start(self):
        settings = OFFLINE_SETTINGS | {
            "server.default_listen_address": "127.0.0.1",
            "server.bolt.enabled": "true",
            "server.bolt.listen_address": f"127.0.0.1:{self.port}",
            "server.bolt.advertised_address": f"127.0.0.1:{self.port}",
            "server.http.enabled": "false",
            "server.memory.pagecache.size": self.page_cache_size,
            "db.tx_log.preallocate": "false",
            "dbms.security.auth_enabled": "true",
            # A test sends a wrong password, which must not lock the others out.
            "dbms.security.auth_max_failed_attempts": "0",
        }
        self.home_directory.mkdir(parents=True, exist_ok=True)
        (self.home_directory / "neo4j.conf").write_text(
            "".join(f"{name}={value}\n" for name, value in settings.items())
        )
        command = [
            "java",
            f"-Xmx{self.heap_size}",
            "--enable-native-access=ALL-UNNAMED",
            "--add-modules=jdk.incubator.vector",
            *(f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in ("java.nio", "java.io", "sun.nio.ch")),
            *("-cp", f"{get_jar_directory()}{os.sep}*", MAIN_CLASS),
            *(f"--home-dir={self.home_directory}", f"--config-dir={self.home_directory}", "--console-mode"),
        ]
        log_path = self.home_directory / "console.log"
        with log_path.open("wb") as log:
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        deadline = time.monotonic() + START_TIMEOUT_SECONDS
        while b" Started." not in log_path.read_bytes():
            if self._process.poll() is not None or time.monotonic() > deadline:
                self.kill()
                raise RuntimeError(f"Neo4j did not start:\n{log_path.read_text(errors='replace')}")
            time.sleep(0.1)

    def kill(self):
        if self._process:
            self._process.kill()
            self._process.wait()


if __name__ == "__main__":
    fetch_jars()
