// The concepts of each report's steps, in time order.
MATCH (report:Report)
WHERE report.key IS NOT NULL
RETURN collect(report.key) AS keys, collect(report.sequence) AS sequences
