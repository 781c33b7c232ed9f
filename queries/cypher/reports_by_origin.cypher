// The reports, by source and language.
MATCH (report:Report)
WHERE report.key IS NOT NULL
RETURN report.source AS source, report.language AS language, collect(report.key) AS keys
