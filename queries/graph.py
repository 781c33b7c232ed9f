"""One revision of a graph, as the questions read it from either engine."""

import datetime
from collections import defaultdict
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ontology import Ontology
from queries.keys import Keys, to_keys, unite_keys
from queries.sequences import Sequences

type Record = dict[str, Any]

CYPHER_DIRECTORY = Path(__file__).with_name("cypher")
ORIGIN_FIELDS = ("source", "language")


class Engine(Protocol):
    """A graph database that runs the product's own read queries."""

    name: str

    def run(self, query: str, parameters: Mapping[str, Any]) -> list[Record]: ...


@cache
def read_cypher(name: str) -> str:
    return (CYPHER_DIRECTORY / f"{name}.cypher").read_text(encoding="utf-8")


class Graph:
    """A revision never changes, so results that take no user input are cached."""

    def __init__(self, engine: Engine, ontology: Ontology) -> None:
        self.engine = engine
        self.ontology = ontology
        self._keys_by_field: dict[str, dict[str, Keys]] = {}

    def run(self, query_name: str, **parameters: Any) -> list[Record]:
        return self.engine.run(read_cypher(query_name), parameters)

    @cached_property
    def sequences(self) -> Sequences:
        (record,) = self.run("sequences")
        return Sequences.parse(record["keys"] or [], record["sequences"] or [], self.ontology)

    @cached_property
    def keys(self) -> Keys:
        return unite_keys(self.get_keys_by_origin("language").values())

    @cached_property
    def keys_by_date(self) -> dict[datetime.date, Keys]:
        return {record["date"]: np.array(record["keys"], np.int64) for record in self.run("reports_by_date")}

    def get_keys_by_value(self, field: str) -> dict[str, Keys]:
        """Group the reports by the category column `field`."""
        if field not in self._keys_by_field:
            records = self.run("reports_by_value", field=field)
            self._keys_by_field[field] = {record["value"]: to_keys(record["keys"]) for record in records}
        return self._keys_by_field[field]

    def get_keys_by_origin(self, field: str) -> dict[str, Keys]:
        """Group the reports by one of `ORIGIN_FIELDS`."""
        groups: dict[str, list[int]] = defaultdict(list)
        for record in self._origin_records:
            groups[record[field]] += record["keys"]
        return {value: to_keys(keys) for value, keys in groups.items()}

    @cached_property
    def _origin_records(self) -> list[Record]:
        return self.run("reports_by_origin")
