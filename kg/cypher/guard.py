"""Admits one statement that only reads the graph.

A read-only database is not enough: there, both engines still read files, and Ladybug also writes them. The engines
also differ on where a comment, a string or a word ends. So the guard does not pass on the user's text. It returns a
new text, built from the tokens that it checked, in a form that both engines split in the same way.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ontology.errors import SafetyKgError

MAX_QUERY_LENGTH = 100_000
READING_CLAUSES = ("MATCH", "OPTIONAL", "WITH", "UNWIND", "RETURN", "CALL")
FORBIDDEN_KEYWORDS = frozenset(
    {"ALTER", "ATTACH", "CALL", "COPY", "CREATE", "DELETE", "DETACH", "DROP", "EXPORT", "FOREACH", "IMPORT", "INSERT"}
    | {"INSTALL", "LOAD", "MERGE", "REMOVE", "SET", "SHOW", "TERMINATE", "USE"}
)
# Functions in any other namespace come from plugins. Some of those, in APOC, run a string as a query.
BUILT_IN_NAMESPACES = frozenset(
    {"coll", "date", "datetime", "duration", "localdatetime", "localtime", "point", "string", "time", "vector"}
)

_TOKEN = re.compile(
    r"""
      (?P<space>\s+|//[^\r\n]*|/\*.*?\*/)
    | (?P<string>'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")
    | (?P<quoted>(?:`[^`\\\x00]*+`)++)
    | (?P<number>(?>0x[0-9a-fA-F]+|[0-9]+(?:\.[0-9]+)?(?:[eE]-?[0-9]+)?)(?!\w))
    | (?P<word>[^\W\d]\w*)
    | (?P<symbol>(?!/\*)[-+*/%^=<>!~&|.,:;$?(){}\[\]])
    """,
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"\\(u[0-9a-fA-F]{4}|.)", re.DOTALL)
_ESCAPED_CHARACTERS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "\\": "\\", "'": "'", '"': '"'}


class _Token(NamedTuple):
    kind: str
    text: str
    # The white space before the token; a comment counts as its line breaks.
    space: str = ""


_BOUNDARY = _Token("symbol", "")


def sanitize_query(query: str) -> str:
    """Return the text to run for `query`, or raise `SafetyKgError` if it does more than read the graph."""
    if len(query) > MAX_QUERY_LENGTH:
        raise SafetyKgError(f"The query has {len(query):,} characters; the limit is {MAX_QUERY_LENGTH:,}.")
    tokens = list(_split_tokens(query))
    while tokens and tokens[-1].text == ";":
        tokens.pop()
    if any(token.text == ";" for token in tokens):
        raise SafetyKgError("The query holds several statements. Run one at a time.")
    if not tokens or tokens[0].text.upper() not in READING_CLAUSES:
        raise SafetyKgError("Queries are read-only, and start with MATCH, OPTIONAL MATCH, WITH, UNWIND or RETURN.")
    _check_function_namespaces(tokens)
    return "".join(_format_tokens(tokens))


def _split_tokens(query: str) -> Iterator[_Token]:
    offset, space = 0, ""
    while offset < len(query):
        if not (match := _TOKEN.match(query, offset)):
            raise SafetyKgError(
                f"Cannot parse the query at {query[offset : offset + 20]!r}. Check for an unclosed quote or comment."
            )
        offset = match.end()
        if match.lastgroup == "space":
            space += "\n" * match[0].count("\n") or " "
        else:
            yield _Token(str(match.lastgroup), match[0], space)
            space = ""


def _check_function_namespaces(tokens: Sequence[_Token]) -> None:
    name = ""
    for token in tokens:
        if token.text == "(" and "." in name and name.partition(".")[0].lower() not in BUILT_IN_NAMESPACES:
            raise SafetyKgError(f"Queries may call only built-in functions, and {name} is not one.")
        if token.kind in ("word", "quoted"):
            name = (name if name.endswith(".") else "") + token.text.replace("`", "")
        else:
            name = f"{name}." if token.text == "." and name else ""


def _format_tokens(tokens: Sequence[_Token]) -> Iterator[str]:
    """Yield the text of each token. A forbidden keyword raises, unless it is a name: then it is put in backticks."""
    declared_names = set()
    for previous, token, following in zip((_BOUNDARY, *tokens), tokens, (*tokens[1:], _BOUNDARY), strict=False):
        text, keyword = token.text, token.text.upper()
        if token.kind == "string":
            text = _format_string(text)
        elif token.kind == "word" and not text.isascii():
            text = f"`{text}`"
        elif keyword in FORBIDDEN_KEYWORDS and not (keyword == "CALL" and following.text in ("{", "(")):
            if previous.text.upper() == "AS" or following.text == ":":
                declared_names.add(text)
            elif previous.text not in (".", ":", "$") and text not in declared_names:
                raise SafetyKgError(
                    f"Queries are read-only and cannot reach files or procedures, so {keyword} is not allowed. "
                    f"If it is a name, write `{text}`."
                )
            text = f"`{text}`"
        yield token.space + text


def _format_string(literal: str) -> str:
    """Return `literal` with the only two escapes that both engines read alike: those of the quote and the backslash."""

    def decode_escape(match: re.Match[str]) -> str:
        # An unknown escape stays as it is, so that a regular expression such as '\d+' means what it says.
        return chr(int(match[1][1:], 16)) if len(match[1]) > 1 else _ESCAPED_CHARACTERS.get(match[1], match[0])

    # UTF-16 joins an escaped surrogate pair into its character.
    value = _ESCAPE.sub(decode_escape, literal[1:-1]).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    if "\0" in value:
        raise SafetyKgError("A string in the query holds a NUL character. Pass it as a parameter.")
    return "'" + value.replace("\\", "\\\\").replace("'", "\\'") + "'"
