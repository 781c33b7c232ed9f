// Which near misses had an event that, in another report, led to a death or a fracture?
MATCH (precedent:Report)-[:HAS_STEP]->(cause:Step {phase: 'Event'})-[:LEADS_TO]->(harm:Step)
WHERE harm.concept IN ['fatality', 'fracture']
WITH cause.concept AS event, count(DISTINCT precedent.id) AS serious_report_count
MATCH (:Step {concept: 'no_injury'})<-[:HAS_STEP]-(report:Report)-[:HAS_STEP]->(step:Step)
WHERE step.concept = event
  AND NOT EXISTS { MATCH (report)-[:HAS_STEP]->(other:Step) WHERE other.concept IN ['fatality', 'fracture'] }
RETURN DISTINCT report.id AS id, event, serious_report_count
ORDER BY serious_report_count DESC, id, event LIMIT 20
