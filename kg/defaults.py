"""Defaults that the command line needs without loading the rest of the product."""

DEFAULT_DIRECTORY = "safety-graph"
