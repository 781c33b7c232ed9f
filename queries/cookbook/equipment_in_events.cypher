// Which equipment is involved in which events?
MATCH (event:Step {phase: 'Event'})-[:INVOLVES]->(:Term)-[:DENOTES]->(item:Concept {kind: 'Equipment'})
MATCH (report:Report)-[:HAS_STEP]->(event)
RETURN item.label AS equipment, event.concept AS event_concept, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, equipment, event_concept LIMIT 20
