// Which reports mention a term that denotes one of these concepts?
// :param {concepts: ['forklift', 'ladder']}
MATCH (concept:Concept)<-[:DENOTES]-(:Term)<-[:MENTIONS]-(report:Report)
WHERE concept.id IN $concepts
RETURN collect(report.key) AS keys
