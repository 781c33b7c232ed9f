"""Checks that need no Docker engine."""

from pathlib import Path

import yaml

from tests.neo4j_server import OFFLINE_SETTINGS, get_server_version

DOCKER_DIRECTORY = Path(__file__).parents[2] / "docker"


def load_services():
    return yaml.safe_load((DOCKER_DIRECTORY / "compose.yaml").read_text())["services"]


def test_neo4j_is_the_tested_server_with_its_offline_settings():
    service = load_services()["neo4j"]
    assert service["image"] == f"neo4j:{get_server_version()}"
    for name, value in OFFLINE_SETTINGS.items():
        assert service["environment"][f"NEO4J_{name.replace('_', '__').replace('.', '_')}"] == value


def test_ports_are_on_loopback_and_secrets_have_no_default():
    for service in load_services().values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        secrets = [
            value for name, value in service["environment"].items() if name.endswith(("AUTH", "PASSWORD", "TOKEN"))
        ]
        assert secrets
        assert all(":?" in value for value in secrets)
