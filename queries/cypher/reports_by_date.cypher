// The dated reports, by day.
MATCH (report:Report)
WHERE report.date IS NOT NULL
RETURN report.date AS date, collect(report.key) AS keys
