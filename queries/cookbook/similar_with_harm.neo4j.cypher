// Which reports of a fracture are most like this description?
// --embed description=Working from a ladder that slid away
MATCH (report:Report)
WHERE EXISTS { MATCH (report)-[:HAS_STEP]->(:Step {concept: 'fracture'}) }
RETURN report.id AS id, 2 * vector.similarity.cosine(report.embedding, $description) - 1 AS cosine, report.text AS text
ORDER BY cosine DESC, id LIMIT 10
