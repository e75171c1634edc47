-- Which cohort has which finding, in each stratum that the cohort has.
WITH present AS (
    SELECT
        cohort, finding, stratum,
        max(n_pos) AS n_pos, max(n_neg) AS n_neg,
        count(DISTINCT model) FILTER (value IS NOT NULL) AS n_models
    FROM cells
    GROUP BY ALL
),
grid AS (
    SELECT cohort, findings.name AS finding, stratum
    FROM (SELECT cohort, stratum FROM present UNION SELECT name, 'overall' FROM cohorts), findings
)
SELECT
    cohort, finding, stratum,
    coalesce(
        list_contains(cohorts.findings, finding),
        bool_or(n_models IS NOT NULL OR has_labels IS NOT NULL) OVER (PARTITION BY cohort, finding)
    ) AS labelled,
    n_pos, n_neg, coalesce(n_models, 0) AS n_models
FROM grid
JOIN cohorts ON cohorts.name = grid.cohort
LEFT JOIN present USING (cohort, finding, stratum)
LEFT JOIN (SELECT DISTINCT cohort, finding, true AS has_labels FROM sources WHERE kind IN ('labels', 'reads', 'lesions')) USING (cohort, finding)
ORDER BY ALL
