// Which hazard classes of substance do the reports of a leak mention?
MATCH (:Step {concept: 'leak'})<-[:HAS_STEP]-(report:Report)-[:MENTIONS]->(:Term)-[:DENOTES]->(substance:Concept)
MATCH (substance)-[:HAS_HAZARD]->(hazard:Concept)
RETURN hazard.id AS hazard_class, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, hazard_class
