// At which steps does a history of consecutive steps end?
// :param {last_concepts: ['fall_to_lower_level'], history_pattern: '.*,(slip_trip),(fall_to_lower_level)'}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(last:Step)
WHERE concept.id IN $last_concepts AND last.history =~ $history_pattern
RETURN collect(last.key) AS step_ids, collect(last.confidence) AS confidences
