// Which chains of two or three causal links end in these concepts?
// Fixed-length patterns are many times faster than CAUSES*2..3.
// :param {concepts: ['fire', 'explosion']}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(:Step)<-[:CAUSES]-(second:Step)<-[:CAUSES]-(first:Step)
WHERE concept.id IN $concepts
RETURN first.concept + ',' + second.concept + ',' + concept.id AS concept,
       collect(first.key) AS step_ids, collect(first.confidence) AS confidences
UNION ALL
MATCH (concept:Concept)<-[:INSTANCE_OF]-(:Step)<-[:CAUSES]-(third:Step)<-[:CAUSES]-(second:Step)<-[:CAUSES]-(first:Step)
WHERE concept.id IN $concepts
RETURN first.concept + ',' + second.concept + ',' + third.concept + ',' + concept.id AS concept,
       collect(first.key) AS step_ids, collect(first.confidence) AS confidences
