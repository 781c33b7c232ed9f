// Which events came back at a site after a measure was decided there? Change 'site' to one of your own columns.
MATCH (site:Value {field: 'site'})<-[:HAS_VALUE]-(report:Report)-[:HAS_STEP]->(step:Step {phase: 'Event'})
WHERE EXISTS { MATCH (report)-[:HAS_STEP]->(:Step {phase: 'Measure'}) }
WITH site.value AS site_name, step.concept AS event, min(report.date) AS first_measure_date
MATCH (same_site:Value {field: 'site'})<-[:HAS_VALUE]-(later:Report)-[:HAS_STEP]->(again:Step)
WHERE same_site.value = site_name AND again.concept = event AND later.date > first_measure_date
RETURN site_name, event, first_measure_date, count(DISTINCT later.id) AS later_report_count
ORDER BY later_report_count DESC, site_name, event LIMIT 20
