"""The graph in standard formats: Turtle, GraphML and networkx."""
