// Which reports mention each term?
MATCH (term:Term)<-[:MENTIONS]-(report:Report)
RETURN term.id AS id, collect(report.key) AS keys
