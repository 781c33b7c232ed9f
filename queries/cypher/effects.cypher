// What did these concepts lead to, through one to three causal links?
// :param {concepts: ['leak']}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(:Step)-[:LEADS_TO]->(effect:Step)
WHERE concept.id IN $concepts
RETURN effect.concept AS concept, collect(effect.key) AS step_ids, collect(effect.confidence) AS confidences
