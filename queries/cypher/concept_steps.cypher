// Which steps are instances of these concepts?
// :param {concepts: ['fire', 'explosion']}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(step:Step)
WHERE concept.id IN $concepts
RETURN concept.id AS concept, collect(step.key) AS step_ids, collect(step.confidence) AS confidences
