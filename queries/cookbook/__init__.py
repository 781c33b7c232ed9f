"""Example queries for users to run and adapt, one .cypher file a question.

The first line of a file is its title. A file named NAME.ENGINE.cypher is for that engine only, and a line
`// --embed NAME=TEXT` gives the text whose embedding it takes.
"""

import re
from pathlib import Path

from msgspec import Struct

_EMBED_LINE = re.compile(r"^// --embed (\w+)=(.+)$", re.MULTILINE)


class Recipe(Struct, frozen=True):
    """`embed` has the texts to embed, by parameter name."""

    name: str
    title: str
    query: str
    embed: dict[str, str]


def list_recipes(engine: str = "embedded") -> list[Recipe]:
    """Return the recipes that run on `engine`, in order of name."""
    recipes = []
    for path in sorted(Path(__file__).parent.glob("*.cypher")):
        name, _, file_engine = path.stem.partition(".")
        if file_engine in ("", engine):
            query = path.read_text(encoding="utf-8")
            recipes.append(
                Recipe(name, query.splitlines()[0].removeprefix("// "), query, dict(_EMBED_LINE.findall(query)))
            )
    return recipes
