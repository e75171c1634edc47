-- severity: error
-- needs: exact
-- skipped: no rate has a known denominator outside averaged cohorts; add n_pos and n_neg
--
-- A rate with a known denominator is no whole number of cases.
--
-- The rate may have been rounded or truncated. No count is ever inferred from another.
--
-- Fails:
--   model,cohort,finding,metric,value,n_pos
--   A,NIH,Edema,sensitivity,93.94%,64
-- Passes:
--   model,cohort,finding,metric,value,n_pos
--   A,NIH,Edema,sensitivity,93.75%,64
CREATE TEMP VIEW checked AS FROM exact WHERE cases IS NOT NULL;

WITH failed AS (
    SELECT checked.*, scale, floor(value / scale * cases)::BIGINT AS below
    FROM checked JOIN (SELECT name AS metric, scale FROM metrics) USING (metric)
    WHERE ceil(value_min / scale * cases) > floor(value_max / scale * cases)
),
shares AS (
    FROM (SELECT cohort, count(*) AS n_failed FROM failed GROUP BY cohort)
    JOIN (SELECT cohort, count(*) AS n_checked FROM checked GROUP BY cohort) USING (cohort)
)
SELECT
    row, model, cohort, finding, metric, stratum, file, line,
    format(
        '{} of {} is no whole number; the nearest are {}/{} = {} and {}/{} = {}',
        as_printed(value, unit, percent), so_many(cases, noun),
        below, cases, as_printed(scale * below / cases, unit, percent),
        below + 1, cases, as_printed(scale * (below + 1) / cases, unit, percent)
    ) || averaged_hint(n_failed, n_checked) AS message
FROM failed JOIN shares USING (cohort)
