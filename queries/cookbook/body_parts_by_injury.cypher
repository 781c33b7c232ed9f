// Which parts of the body suffer which injuries?
MATCH (step:Step {phase: 'Consequence'})-[:INVOLVES]->(:Term)-[:DENOTES]->(part:Concept {kind: 'BodyPart'})
MATCH (report:Report)-[:HAS_STEP]->(step)
RETURN step.concept AS injury, part.label AS body_part, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, injury, body_part LIMIT 20
