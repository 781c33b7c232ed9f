"""The questions as users ask them: names resolved, filters applied, and typed rows with notes."""
