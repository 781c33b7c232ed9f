"""The questions: Cypher files, the sequence model and the statistics."""
