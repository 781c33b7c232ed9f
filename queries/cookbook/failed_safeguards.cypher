// Which safeguards were missing or failed, and what event followed from that?
MATCH (:Concept {id: 'safeguard'})<-[:BROADER]-(safeguard:Concept)<-[:INSTANCE_OF]-(cause:Step)
MATCH (report:Report)-[:HAS_STEP]->(cause)-[:LEADS_TO]->(effect:Step {phase: 'Event'})
RETURN safeguard.id AS condition, effect.concept AS event, count(DISTINCT report.id) AS report_count
ORDER BY report_count DESC, condition, event LIMIT 20
