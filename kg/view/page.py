"""A diagram as one HTML file that makes no request."""

import base64
import hashlib
import html
import os
import re
from dataclasses import dataclass, field
from pathlib import Path

from jinja2 import Environment, FileSystemLoader

from kg.answers.diagram_types import Diagram
from kg.output_files import write_html_file
from kg.view.network import (
    LIBRARY_FILE,
    STATIC_DIRECTORY,
    TEMPLATE_DIRECTORY,
    build_network_data,
    find_library_directory,
)

NOTEBOOK_HEIGHT = 760


@dataclass(frozen=True)
class GraphView:
    """An interactive diagram. It shows itself as the result of a notebook cell."""

    title: str
    notes: list[str]
    html: str = field(repr=False)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one HTML file that opens offline."""
        write_html_file(Path(path).expanduser(), self.html)

    def _repr_html_(self) -> str:
        return (
            f'<iframe title="{html.escape(self.title)}" sandbox="allow-scripts" width="100%" '
            f'height="{NOTEBOOK_HEIGHT}" style="border: 0" srcdoc="{html.escape(self.html)}"></iframe>'
        )


def _read_assets(*names: str) -> str:
    return "".join((STATIC_DIRECTORY / name).read_text(encoding="utf-8") for name in names)


def _compute_csp_hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"


def render_view(diagram: Diagram) -> GraphView:
    library = (find_library_directory() / LIBRARY_FILE).read_text(encoding="utf-8")
    # With the comment, a browser's developer tools would request the source map.
    script = re.sub(r"//# sourceMappingURL=.*", "", library) + _read_assets("diagram_panel.js", "diagram.js")
    style = _read_assets("theme.css", "diagram.css")
    environment = Environment(loader=FileSystemLoader(TEMPLATE_DIRECTORY), autoescape=True)
    page = environment.get_template("standalone.html").render(
        network=build_network_data(diagram),
        script=script,
        style=style,
        policy=f"default-src 'none'; img-src data:; script-src {_compute_csp_hash(script)}; "
        f"style-src {_compute_csp_hash(style)}",
    )
    return GraphView(diagram.title, diagram.notes, page)
