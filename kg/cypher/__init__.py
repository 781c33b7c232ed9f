"""Users' own Cypher: read-only, and bounded in time, memory and rows on both engines."""
