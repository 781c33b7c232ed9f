// Which conditions are stated as causes at each site? Change 'site' to one of your own category columns.
MATCH (site:Value {field: 'site'})<-[:HAS_VALUE]-(report:Report)-[:HAS_STEP]->(cause:Step {phase: 'Condition'})
MATCH (cause)-[:CAUSES]->(:Step)
RETURN site.value AS site, cause.concept AS condition, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, site, condition LIMIT 20
