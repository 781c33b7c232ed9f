// The exact cosine between an embedding and that of every report.
MATCH (report:Report)
RETURN collect(report.key) AS keys, collect(array_cosine_similarity(report.embedding, $embedding)) AS cosines
