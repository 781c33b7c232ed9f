"""Sets of terms that mean exactly the same.

The ontology's own synonyms serve linking and include narrower terms ("freezer" for `refrigerator`), so they are no
basis for advice on wording.
"""

from functools import cache
from pathlib import Path
from typing import NamedTuple

SYNONYM_DIRECTORY = Path(__file__).with_name("synonyms")


class SynonymSet(NamedTuple):
    """With `has_preferred`, the first of `terms` is preferred, unless the ontology prefers another of them."""

    terms: tuple[str, ...]
    has_preferred: bool


@cache
def load_synonym_sets(language: str) -> tuple[SynonymSet, ...]:
    """Parse the file of `language`, if there is one.

    A line is terms joined by " = " (one is preferred) or " ~ " (none is), or by " ! " for phrases that contain a
    listed term in another sense; each of those is a set of its own.
    """
    path = SYNONYM_DIRECTORY / f"{language}.txt"
    sets = []
    for line in path.read_text(encoding="utf-8").splitlines() if path.is_file() else ():
        if not line or line.startswith("#"):
            continue
        if " ! " in line:
            sets += [SynonymSet((phrase,), has_preferred=False) for phrase in line.split(" ! ")]
        elif " = " in line:
            sets.append(SynonymSet(tuple(line.split(" = ")), has_preferred=True))
        else:
            sets.append(SynonymSet(tuple(line.split(" ~ ")), has_preferred=False))
    return tuple(sets)
