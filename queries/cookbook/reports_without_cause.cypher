// Which reports of an event state no condition, and so may need more investigation?
MATCH (report:Report)
WHERE EXISTS { MATCH (report)-[:HAS_STEP]->(:Step {phase: 'Event'}) }
  AND NOT EXISTS { MATCH (report)-[:HAS_STEP]->(:Step {phase: 'Condition'}) }
RETURN report.id AS id, report.date AS date, report.text AS text
ORDER BY id LIMIT 20
