// Which common terms are linked to no concept?
MATCH (report:Report)-[:MENTIONS]->(term:Term)
WHERE NOT EXISTS { MATCH (term)-[:DENOTES]->(:Concept) }
RETURN term.text AS text, term.type AS type, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, text, type LIMIT 20
