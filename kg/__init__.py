"""A knowledge graph of incident, near-miss and hazard reports."""
