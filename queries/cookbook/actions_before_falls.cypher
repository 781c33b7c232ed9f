// What were people doing before a fall from height?
MATCH (action:Step {phase: 'Action'})<-[:HAS_STEP]-(report:Report)-[:HAS_STEP]->(fall:Step {concept: 'fall_to_lower_level'})
WHERE action.position < fall.position
RETURN action.concept AS activity, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, activity LIMIT 20
