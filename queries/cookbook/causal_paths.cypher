// Which causal chains end in a fracture? The result is paths, which can be drawn.
MATCH path = (first:Step)-[:CAUSES]->(second:Step)-[:CAUSES]->(last:Step {concept: 'fracture'})
WITH path, first.id AS first_id, second.id AS second_id, last.id AS last_id
RETURN path
ORDER BY first_id, second_id, last_id LIMIT 10
