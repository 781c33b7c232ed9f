// What came directly after a history of consecutive steps?
// :param {last_concepts: ['fall_to_lower_level'], history_pattern: '.*,(slip_trip),(fall_to_lower_level)'}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(last:Step)
WHERE concept.id IN $last_concepts AND last.history =~ $history_pattern
OPTIONAL MATCH (last)-[:NEXT]->(following:Step)
RETURN coalesce(following.concept, 'end') AS concept,
       collect(coalesce(following.key, last.key)) AS step_ids,
       collect(coalesce(following.confidence, last.confidence)) AS confidences
