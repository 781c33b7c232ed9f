// The exact cosine between an embedding and that of every report. Neo4j's function returns (1 + cosine) / 2.
MATCH (report:Report)
RETURN collect(report.key) AS keys, collect(2 * vector.similarity.cosine(report.embedding, $embedding) - 1) AS cosines
