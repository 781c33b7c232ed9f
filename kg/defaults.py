"""Defaults that the command line needs without loading the rest of the product."""

DEFAULT_DIRECTORY = "safety-graph"
CYPHER_ROW_LIMIT = 10_000
CYPHER_TIMEOUT_SECONDS = 30.0
