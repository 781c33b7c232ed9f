// How many steps, causal links and terms do the reports have?
// With no grouping key, Neo4j takes a count of nodes from its statistics.
MATCH (:Step) WITH count(*) AS size RETURN 'step_count' AS name, size
UNION ALL
MATCH (:Step)-[:CAUSES]->(:Step) WITH count(*) AS size RETURN 'link_count' AS name, size
UNION ALL
MATCH (:Term) WITH count(*) AS size RETURN 'term_count' AS name, size
