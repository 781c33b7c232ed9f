// Which conditions led to a death, an amputation or a fracture?
MATCH (report:Report)-[:HAS_STEP]->(cause:Step {phase: 'Condition'})-[:LEADS_TO]->(harm:Step)
WHERE harm.concept IN ['fatality', 'amputation', 'fracture']
RETURN cause.concept AS condition, count(DISTINCT report.id) AS report_count, min(cause.text) AS example
ORDER BY report_count DESC, condition LIMIT 20
