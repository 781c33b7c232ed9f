"""The term map as SVG. Each label has a line of its own, so no two can overlap."""

import math
import re
import unicodedata
from collections.abc import Sequence
from html import escape
from pathlib import Path

from kg.answers.answer import Answer, format_count
from kg.output_files import write_html_file
from kg.terminology.term_map import NEIGHBOUR_COUNT, MapRow, Neighbour

PANEL_WIDTH = 580
COLUMN_COUNT = 2
LINE_HEIGHT = 18
HEADER_HEIGHT = 54
PANEL_HEIGHT = HEADER_HEIGHT + NEIGHBOUR_COUNT * LINE_HEIGHT + 26
FONT_SIZE = 13
# Distances from the centre of a panel: of a neighbour with cosine 1, and of one with cosine 0.
MIN_RADIUS, MAX_RADIUS = 24, 130
LABEL_WIDTH = 145
_FIRST_NON_LATIN_CODE_POINT = 0x250
_ACCENT_COLOR = "#d9650d"
_UNPRINTABLE_PATTERN = re.compile("[\0-\x1f\x7f-\x9f\ufffe\uffff]")
_LEGEND = (
    "The nearer a dot is to its term, the more alike they are. A filled dot has the same concept as the term. "
    "Orange terms are neighbours under one embedding only."
)


def _estimate_character_width(character: str) -> float:
    """Return an approximate upper bound in a sans-serif font, in em."""
    if unicodedata.combining(character):
        return 0
    if character in "mw@%" or ord(character) >= _FIRST_NON_LATIN_CODE_POINT:
        return 1
    return 0.35 if character in "fijlrt .,-'" else 0.62


def _estimate_width(text: str) -> float:
    return FONT_SIZE * sum(map(_estimate_character_width, text))


def _shorten_text(text: str, width: float) -> str:
    if _estimate_width(text) > width:
        while _estimate_width(f"{text}…") > width:
            text = text[:-1]
        text += "…"
    return text


def _escape_text(text: str) -> str:
    return escape(_UNPRINTABLE_PATTERN.sub(" ", text))


def _draw_side(row: MapRow, neighbours: Sequence[Neighbour], others: Sequence[Neighbour], direction: int) -> list[str]:
    """Draw `neighbours` to the left (`direction` -1) or the right (1) of the term."""
    anchor, name = ("end", "general") if direction < 0 else ("start", "adapted")
    elements = [f'<text x="{direction * MIN_RADIUS}" y="40" text-anchor="{anchor}" opacity=".7">{name}</text>']
    other_texts = {other.text for other in others}
    for rank, neighbour in enumerate(neighbours):
        x = direction * round(MAX_RADIUS - (MAX_RADIUS - MIN_RADIUS) * max(neighbour.similarity, 0))
        y = HEADER_HEIGHT + rank * LINE_HEIGHT + 4
        color = "currentColor" if neighbour.text in other_texts else _ACCENT_COLOR
        fill = color if row.concept and neighbour.concept == row.concept else "none"
        title = f"{neighbour.text}: {neighbour.concept or 'unlinked'}, cosine {neighbour.similarity:.2f}"
        elements.append(
            f"<g><title>{_escape_text(title)}</title>"
            f'<path d="M0 28V{y - 8}q0 8 {direction * 8} 8H{x - direction * 4}" fill="none" stroke="#9aa0a6"/>'
            f'<circle cx="{x}" cy="{y}" r="4" fill="{fill}" stroke="{color}"/>'
            f'<text x="{x + direction * 9}" y="{y + 4}" text-anchor="{anchor}" fill="{color}">'
            f"{_escape_text(_shorten_text(neighbour.text, LABEL_WIDTH + MAX_RADIUS - abs(x)))}</text></g>"
        )
    return elements


def draw_term_map(rows: Sequence[MapRow]) -> str:
    """Return one `<svg>` element that scales to its container and takes its text colour. It has no script or style."""
    width, height = PANEL_WIDTH * COLUMN_COUNT, PANEL_HEIGHT * math.ceil(len(rows) / COLUMN_COUNT) + 2 * LINE_HEIGHT
    elements = [f'<text x="{width // 2}" y="16" text-anchor="middle">{_LEGEND if rows else "No terms."}</text>']
    for index, row in enumerate(rows):
        line, column = divmod(index, COLUMN_COUNT)
        elements += [
            f'<g transform="translate({PANEL_WIDTH * column + PANEL_WIDTH // 2} {PANEL_HEIGHT * line + 36})">',
            '<text y="18" text-anchor="middle">'
            f'<tspan font-size="16" font-weight="bold">{_escape_text(_shorten_text(row.term, 280))}</tspan>'
            f" {format_count(row.report_count)}</text>",
            *_draw_side(row, row.general, row.adapted, -1),
            *_draw_side(row, row.adapted, row.general, 1),
            "</g>",
        ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" role="group" aria-label="Term map" '
        f'font-family="sans-serif" font-size="{FONT_SIZE}" fill="currentColor">{"".join(elements)}</svg>'
    )


def format_map_page(answer: Answer[MapRow]) -> str:
    """Return an HTML page that needs no other file."""
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'\">"
        f'<meta name="viewport" content="width=device-width, initial-scale=1"><title>{escape(answer.title)}</title>'
        "<style>:root{color-scheme:light dark}body{font-family:sans-serif;max-width:1200px;margin:auto;padding:1em}"
        f"svg{{min-width:900px}}</style><h1>{escape(answer.title)}</h1><p>{escape(' '.join(answer.notes))}</p>"
        f"{draw_term_map(answer.rows)}</html>\n"
    )


def write_map_page(path: Path, answer: Answer[MapRow]) -> None:
    write_html_file(path, format_map_page(answer))
