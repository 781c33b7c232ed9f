// What led to these concepts, through one to three causal links?
// :param {concepts: ['fire', 'explosion']}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(:Step)<-[:LEADS_TO]-(cause:Step)
WHERE concept.id IN $concepts
RETURN cause.concept AS concept, collect(cause.key) AS step_ids, collect(cause.confidence) AS confidences
