// Which causal chains end in a fracture? The result is paths, which can be drawn.
MATCH path = (first:Step)-[link:CAUSES]->(second:Step)-[last_link:CAUSES]->(last:Step {concept: 'fracture'})
RETURN path
ORDER BY first.id, second.id, last.id LIMIT 10
