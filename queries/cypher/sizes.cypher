// How many steps, causal links and terms do the reports have?
MATCH (:Report)-[:HAS_STEP]->(step:Step) WHERE step.history IS NOT NULL RETURN 'step_count' AS name, count(*) AS size
UNION ALL
MATCH (step:Step)-[:CAUSES]->(:Step) WHERE step.history IS NOT NULL RETURN 'link_count' AS name, count(*) AS size
UNION ALL
MATCH (term:Term) WHERE term.language IS NOT NULL RETURN 'term_count' AS name, count(*) AS size
