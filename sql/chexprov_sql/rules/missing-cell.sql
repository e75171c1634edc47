-- severity: warning
-- skipped: nothing says which cells to expect; report two metrics, or add `findings` to a model or cohort
--
-- A model lacks an overall cell that the catalog, or its other metrics, lead one to expect.
--
-- A model is expected to have each of its metrics wherever it has any, and wherever its cohort labels
-- a finding that it was released for. If only one of the two declares its findings, the other's are
-- those that it has cells for, and only cohorts that the model was run on count. Metrics of lesions
-- are expected only where the model has one.
--
-- Fails:
--   model,cohort,finding,auroc,auprc
--   A,NIH,Edema,0.91,0.42
--   A,NIH,Mass,0.85,
-- Passes:
--   model,cohort,finding,auroc,auprc
--   A,NIH,Edema,0.91,0.42
--   A,NIH,Mass,0.85,0.37
CREATE TEMP TABLE checked AS
WITH reports AS (
    SELECT model, metric, of_lesions, count(*) OVER (PARTITION BY model) AS n_metrics
    FROM (SELECT DISTINCT model, metric FROM cells WHERE stratum = 'overall')
    JOIN metrics ON metrics.name = metric
    JOIN models ON models.name = model
    WHERE needs = 'binary' OR output IS DISTINCT FROM 'binary'
),
scored AS (
    SELECT model, cohort, finding, min(row) AS row, bool_or(of_lesions) AS located, bool_and(of_lesions) AS only_located
    FROM tallies
    GROUP BY ALL
),
released AS (
    SELECT name AS model, unnest(models.findings) AS finding, true AS declared FROM models
    UNION
    SELECT model, finding, false FROM scored JOIN models ON name = model WHERE models.findings IS NULL
),
labelled AS (
    SELECT name AS cohort, unnest(cohorts.findings) AS finding, true AS declared FROM cohorts
    UNION
    SELECT cohort, finding, false FROM scored JOIN cohorts ON name = cohort WHERE cohorts.findings IS NULL
),
was_run AS (
    SELECT DISTINCT model, cohort, true AS was_run FROM scored
)
SELECT model, cohort, finding, metric, row
FROM released
JOIN labelled USING (finding)
JOIN reports USING (model)
LEFT JOIN scored USING (model, cohort, finding)
LEFT JOIN was_run USING (model, cohort)
WHERE if(of_lesions, located, only_located IS NOT true) AND (
    (row IS NOT NULL AND n_metrics > 1)
    OR (released.declared AND labelled.declared)
    OR ((released.declared OR labelled.declared) AND was_run)
);

SELECT
    model, cohort, finding, sole(metric) AS metric, 'overall' AS stratum, file, line,
    format('there is no overall {}, although ', string_agg(metric, ', ' ORDER BY metric)) || if(
        row IS NULL,
        format('{} labels {} and {} predicts it', cohort, finding, model),
        'the model has other values here'
    ) AS message
FROM checked
ANTI JOIN (FROM cells WHERE stratum = 'overall') USING (model, cohort, finding, metric)
-- The value may be there, in a row that lost a key.
ANTI JOIN (FROM faulty WHERE fault = 'missing-value') AS lost
    ON coalesce(lost.model, checked.model) = checked.model
    AND coalesce(lost.cohort, checked.cohort) = checked.cohort
    AND coalesce(lost.finding, checked.finding) = checked.finding
LEFT JOIN (SELECT row, file, line FROM cells) USING (row)
GROUP BY model, cohort, finding, row, file, line
