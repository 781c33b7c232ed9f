// Which concept does each linked term denote?
MATCH (term:Term)-[:DENOTES]->(concept:Concept)
RETURN term.id AS id, concept.id AS concept
