"""Writing whole reports to Neo4j. A report owns its steps, and the edges that start at it or at them."""

from collections import defaultdict
from collections.abc import Sequence

import pyarrow as pa
import pyarrow.compute as pc

from kg.engines.neo4j_writer import Row, Writer
from kg.schema import EDGE_TYPES, REPORT, STEP
from kg.tables import OWNER_SHIFTS, Tables, list_rows, select_owned_rows, select_rows
from queries.sequences import POSITION_BITS

REPORT_NODES = (REPORT, STEP)
_REPORT_EDGES = [edge for edge in EDGE_TYPES if edge.source in REPORT_NODES]


class ReportTables:
    """The rows that the reports `keys` own, sorted by report key, so that selecting a batch does not scan them."""

    def __init__(self, tables: Tables, keys: Sequence[int]) -> None:
        self._tables = {name: select_owned_rows(tables, name, keys) for name in OWNER_SHIFTS}
        self._report_keys = {
            name: table.column(0).to_numpy() >> OWNER_SHIFTS[name] for name, table in self._tables.items()
        }

    def select(self, name: str, keys: Sequence[int]) -> pa.Table:
        """Return the rows of the table `name` that belong to the reports `keys`."""
        start, stop = self._report_keys[name].searchsorted([min(keys), max(keys) + 1])
        return select_rows(self._tables[name][start:stop], pa.array(self._report_keys[name][start:stop]), keys)


def match_steps(old_steps: Sequence[Row], new_steps: Sequence[Row]) -> dict[int, int]:
    """Map old ids to new ones for the (id, concept, text) steps that a report still has, at any position."""
    candidates = defaultdict(list)
    for step_id, *content in sorted(new_steps, reverse=True):
        candidates[step_id >> POSITION_BITS, *content].append(step_id)
    return {
        step_id: matches.pop()
        for step_id, *content in sorted(old_steps)
        if (matches := candidates[step_id >> POSITION_BITS, *content])
    }


def _fetch_steps(writer: Writer, report_keys: Sequence[int]) -> list[Row]:
    return writer.fetch_steps([(key << POSITION_BITS, (key + 1) << POSITION_BITS) for key in report_keys])


def delete_reports(writer: Writer, keys: Sequence[int]) -> None:
    writer.delete_nodes(STEP, [step[0] for step in _fetch_steps(writer, keys)])
    writer.delete_nodes(REPORT, keys)


def write_reports(writer: Writer, tables: ReportTables, keys: Sequence[int], stored_keys: Sequence[int]) -> None:
    """Write the reports `keys`, of which `stored_keys` are in the database already."""
    reports = tables.select(REPORT.name, keys)
    steps = tables.select(STEP.name, keys)
    # An unchanged step keeps its node, with the properties and relationships that users added.
    old_steps = _fetch_steps(writer, stored_keys)
    new_ids = match_steps(old_steps, list_rows(steps.select([STEP.key, "concept", "text"])))
    writer.delete_nodes(STEP, [step[0] for step in old_steps if step[0] not in new_ids])
    writer.renumber_steps(new_ids)
    existing_keys = {REPORT.name: stored_keys, STEP.name: list(new_ids.values())}
    for node, table in ((REPORT, reports), (STEP, steps)):
        exists = pc.is_in(table[node.key], pa.array(existing_keys[node.name], pa.int64()))
        writer.update_nodes(node, table.filter(exists))
        writer.create_nodes(node, table.filter(pc.invert(exists)))
    for edge in _REPORT_EDGES:
        writer.delete_edges(edge, existing_keys[edge.source.name])
        writer.create_edges(edge, tables.select(edge.name, keys))
