"""Reads reports from tables, JSON, documents and DataFrames, and accounts for every row."""

from kg.readers.reader import get_default_source, read_reports
from kg.readers.records import ReadOptions, ReadResult, ReadSummary, SkippedRows

__all__ = ["ReadOptions", "ReadResult", "ReadSummary", "SkippedRows", "get_default_source", "read_reports"]
