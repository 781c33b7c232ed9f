"""What terms mean: the ontology, term linking and terminology standardisation."""
