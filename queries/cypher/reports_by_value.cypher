// The reports, by their value in a category column.
// :param {field: 'site'}
MATCH (value:Value)<-[:HAS_VALUE]-(report:Report)
WHERE value.field = $field
RETURN value.value AS value, collect(report.key) AS keys
