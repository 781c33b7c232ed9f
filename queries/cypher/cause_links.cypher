// Which steps of one set of concepts directly caused which steps of another?
// :param {causes: ['corrosion'], effects: ['leak']}
MATCH (concept:Concept)<-[:INSTANCE_OF]-(effect:Step)<-[:CAUSES]-(cause:Step)
WHERE concept.id IN $effects AND cause.concept IN $causes
RETURN collect(cause.key) AS cause_ids, collect(effect.key) AS effect_ids
