"""The connection to Neo4j: its settings, its driver, and messages that name the cause of a failure."""

import atexit
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cache
from typing import Literal, Self

import neo4j
from neo4j import exceptions

from ontology.errors import SafetyKgError

CONNECTION_TIMEOUT_SECONDS = 10
_URI_EXAMPLE = "such as bolt://localhost:7687"


@dataclass(frozen=True)
class Neo4jSettings:
    """Settings come only from the environment, so that the password is in no argument and no file."""

    uri: str
    username: str
    password: str = field(repr=False)
    database: str | None

    @classmethod
    def from_environment(cls) -> Self:
        if not (uri := os.environ.get("NEO4J_URI")):
            raise SafetyKgError(f"NEO4J_URI is not set. Set it to the server's address, {_URI_EXAMPLE}.")
        if "@" in uri:
            raise SafetyKgError("NEO4J_URI must not hold credentials. Set NEO4J_USERNAME and NEO4J_PASSWORD instead.")
        if not re.match(r"(bolt|neo4j)(\+s|\+ssc)?://", uri):
            raise SafetyKgError(f"NEO4J_URI {uri!r} is not a Bolt address, {_URI_EXAMPLE}.")
        if not (password := os.environ.get("NEO4J_PASSWORD")):
            raise SafetyKgError("NEO4J_PASSWORD is not set. Set it to the password of the Neo4j user.")
        return cls(uri, os.environ.get("NEO4J_USERNAME") or "neo4j", password, os.environ.get("NEO4J_DATABASE") or None)


@cache
def _get_driver(settings: Neo4jSettings) -> neo4j.Driver:
    """Return the connection pool that all threads of a process share."""
    try:
        driver = neo4j.GraphDatabase.driver(
            settings.uri,
            auth=(settings.username, settings.password),
            connection_timeout=CONNECTION_TIMEOUT_SECONDS,
            connection_acquisition_timeout=CONNECTION_TIMEOUT_SECONDS,
            # Check each pooled connection before use, because a server restart closes them.
            liveness_check_timeout=0,
            notifications_min_severity="OFF",
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise SafetyKgError(f"NEO4J_URI {settings.uri!r} is invalid: {error}") from error
    atexit.register(driver.close)
    return driver


@contextmanager
def open_session(settings: Neo4jSettings, access_mode: Literal["READ", "WRITE"]) -> Iterator[neo4j.Session]:
    """Yield a session, and turn the driver's errors in the block into `SafetyKgError`."""
    try:
        with _get_driver(settings).session(database=settings.database, default_access_mode=access_mode) as session:
            yield session
    except exceptions.AuthError as error:
        raise SafetyKgError(
            f"Neo4j at {settings.uri} rejected the password of the user {settings.username!r}. "
            "Check NEO4J_USERNAME and NEO4J_PASSWORD."
        ) from error
    except exceptions.Neo4jError as error:
        raise SafetyKgError(f"Neo4j at {settings.uri} reported: {error.message}") from error
    except exceptions.DriverError as error:
        raise SafetyKgError(
            f"The connection to Neo4j at {settings.uri} failed: {str(error).splitlines()[0]} "
            "Check that the server is running, and that NEO4J_URI is its Bolt address."
        ) from error
