// Which corrective measures were decided after a leak?
MATCH (:Step {concept: 'leak'})<-[:HAS_STEP]-(report:Report)-[:HAS_STEP]->(step:Step {phase: 'Measure'})
RETURN step.concept AS measure, count(DISTINCT report.id) AS report_count, min(step.text) AS example
ORDER BY report_count DESC, measure
