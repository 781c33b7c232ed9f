"""The graph back ends: the embedded engine and Neo4j."""
