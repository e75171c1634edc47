-- severity: error, warning
-- needs: exact
-- skipped: no rate has a known denominator (add n_pos and n_neg), other than means: values with ±, macro averages and averaged cohorts
--
-- A rate with a known denominator is not a whole number of cases.
--
-- The rate may have been rounded or truncated. No count is ever inferred from another.
--
-- It is a warning where interpolation at 95% or macro averages give the rate. Where nearly all rates of several
-- models on the same images fail, or nearly all of a file's rates with intervals, there is one warning for
-- them all: they look like averages.
--
-- Fails:
--   model,cohort,finding,metric,value,n_pos
--   A,NIH,Edema,sensitivity,93.94%,64
-- Passes:
--   model,cohort,finding,metric,value,n_pos
--   A,NIH,Edema,sensitivity,93.75%,64
CREATE TEMP VIEW checked AS FROM exact WHERE cases IS NOT NULL AND spread IS NULL;

WITH failed AS (
    FROM misfits ANTI JOIN averages USING (row)
),
-- Between two thresholds a ROC curve is level or upright unless scores tie. Only a tie gives a part of a case.
definitions AS (
    SELECT row, 'interpolation at 95% between tied scores' AS definition
    FROM failed ANTI JOIN untied USING (model)
    WHERE point <> 'operating'
    UNION ALL
    SELECT row, 'macro averages over the two classes'
    FROM (FROM failed WHERE metric = 'sensitivity') JOIN triples USING (evaluation)
    WHERE p + n IS NOT NULL AND fits_macro_averages(triples)
),
swapped AS (
    SELECT evaluation, ['sensitivity', 'specificity'] AS pair
    FROM checked SEMI JOIN failed USING (evaluation)
    WHERE metric IN ('sensitivity', 'specificity')
    GROUP BY evaluation
    HAVING count_if(holds_whole_number(value_min, value_max, n_pos + n_neg - cases)) = 2
),
shares AS (
    FROM (SELECT cohort, count(*) AS n_failed FROM failed GROUP BY cohort)
    JOIN (SELECT cohort, count(*) AS n_checked FROM checked GROUP BY cohort) USING (cohort)
),
lots AS (
    SELECT
        lot, judged_over, min(row) AS row, count(*) AS n_failed, count(DISTINCT model) AS n_models,
        sole(model) AS model, sole(cohort) AS cohort, sole(finding) AS finding, sole(stratum) AS stratum,
        arg_min(file, row) AS file, arg_min(line, row) AS line,
        arg_min(format('{} of {}: {}', metric, model, message), row) AS example
    FROM misfits JOIN averages USING (row)
    GROUP BY lot, judged_over
)
SELECT
    row, if(definition IS NULL, 'error', 'warning') AS severity, model, cohort, finding, metric, stratum, file, line,
    message || CASE
        WHEN definition IS NOT NULL THEN '; it fits another definition: ' || definition
        WHEN list_contains(pair, metric) THEN '; both would fit with sensitivity and specificity swapped'
        ELSE averaged_hint(n_failed, n_checked)
    END AS message
FROM failed
JOIN shares USING (cohort)
LEFT JOIN definitions USING (row)
LEFT JOIN swapped USING (evaluation)
UNION ALL BY NAME
SELECT
    row, 'warning' AS severity, model, cohort, finding, stratum, file, line,
    format(
        'these look like averages{}, or the counts are wrong: {} of {} are impossible (the first is {}). '
        || 'Their arithmetic is not checked further; if they are averages, set averaged = true under [cohorts.{}]',
        if(judged_over = 'file', ' over bootstrap resamples', ''),
        so_many(n_failed, 'rate'), so_many(n_models, 'model'), example, coalesce('"' || cohort || '"', 'NAME')
    ) AS message
FROM lots
