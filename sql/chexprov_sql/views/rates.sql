-- needs: exact
--
-- The values that describe one confusion matrix, numbered by `matrix`.
--
-- `p` and `n` are the matrix's positives and negatives where every one of its values states them.
--
-- If a value has ±, the matrix is a mean over runs and has a `spread`. A mean of ratios is the ratio of the
-- mean counts only where the denominator is the same in each run, so PPV, NPV, F1 and MCC are then left out.
WITH at_points AS (
    SELECT
        row, evaluation, evaluation::BIGINT * 3 + place AS matrix, metric, value, value_min, value_max, youden,
        n_pos, n_neg, on_positives, on_negatives, scale, balanced, spread AS own_spread,
        below_tp = 0 AND below_fp = 0 AS same_denominator
    FROM exact
    JOIN ratios USING (metric)
    ANTI JOIN (
        SELECT row FROM misfits UNION ALL SELECT row FROM averages UNION ALL SELECT row FROM rule_fraction_mismatch
    ) USING (row)
),
counts AS (
    SELECT
        matrix,
        CASE WHEN count(n_pos) = count(*) THEN min(n_pos) END AS p,
        CASE WHEN count(n_neg) = count(*) THEN min(n_neg) END AS n,
        max(own_spread) AS spread
    FROM at_points
    GROUP BY matrix
)
SELECT
    row, evaluation, matrix, metric, value, value_min, value_max, youden, p, n, spread, on_positives, on_negatives,
    -- A ratio that mixes the classes depends on their sizes.
    coalesce(if(balanced, p IS DISTINCT FROM 0 AND n IS DISTINCT FROM 0,
        p + n IS NOT NULL OR NOT (on_positives AND on_negatives)), false) AND scale IS NOT NULL AS linear
FROM at_points JOIN counts USING (matrix)
WHERE spread IS NULL OR same_denominator
