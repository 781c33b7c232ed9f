// Which conditions are reported together?
MATCH (first:Step {phase: 'Condition'})<-[:HAS_STEP]-(report:Report)-[:HAS_STEP]->(second:Step {phase: 'Condition'})
WHERE first.concept < second.concept
RETURN first.concept AS condition, second.concept AS other_condition, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, condition, other_condition LIMIT 20
