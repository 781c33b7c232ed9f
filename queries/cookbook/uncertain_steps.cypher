// Which steps is the extractor least sure of? Check these first, and fix them with `kg correct`.
MATCH (report:Report)-[:HAS_STEP]->(step:Step)
RETURN report.id AS id, step.position AS position, step.concept AS concept, step.text AS text, step.confidence AS confidence
ORDER BY confidence, id, position LIMIT 20
