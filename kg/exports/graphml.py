"""GraphML, written as a stream: a networkx graph of 60,000 reports would take gigabytes."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from kg.exports.elements import INTERNAL_PROPERTIES, Attributes, iterate_edges, iterate_nodes
from kg.schema import EDGE_TYPES, NODE_TYPES

if TYPE_CHECKING:
    from kg.tables import Tables

_NUMBER_TYPES = {"integer": "long", "float": "double"}
# XML 1.0 cannot hold most control characters, even escaped, so each becomes its Unicode control picture.
# A parser would normalise tab, line feed and carriage return unless they are escaped.
_ESCAPES = str.maketrans(
    {chr(code): chr(0x2400 + code) for code in range(0x20)}
    | dict.fromkeys("\ufffe\uffff", "\ufffd")
    | {character: f"&#{ord(character)};" for character in '\t\n\r&<>"'}
)


def _format_keys() -> Iterator[str]:
    for domain, tables in (("node", NODE_TYPES), ("edge", EDGE_TYPES)):
        types = {f"{domain}_type": "string"}
        for table in tables:
            types |= {name: _NUMBER_TYPES.get(kind, "string") for name, kind in table.properties.items()}
        for name, graphml_type in types.items():
            if name not in INTERNAL_PROPERTIES:
                yield f'<key id="{domain}.{name}" for="{domain}" attr.name="{name}" attr.type="{graphml_type}"/>\n'


def _escape(value: object) -> str:
    return str(value).translate(_ESCAPES)


def _format_data(domain: str, attributes: Attributes) -> str:
    return "".join(f'<data key="{domain}.{name}">{_escape(value)}</data>' for name, value in attributes.items())


def format_graphml(tables: Tables) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    yield from _format_keys()
    yield '<graph edgedefault="directed">\n'
    for node_id, attributes in iterate_nodes(tables):
        yield f'<node id="{_escape(node_id)}">{_format_data("node", attributes)}</node>\n'
    for source, target, attributes in iterate_edges(tables):
        yield f'<edge source="{_escape(source)}" target="{_escape(target)}">{_format_data("edge", attributes)}</edge>\n'
    yield "</graph>\n</graphml>\n"
