-- needs: exact
--
-- Each rate as inequalities a·TP + b·FP + c >= 0. Where a count is unknown its class has size 1,
-- so that TP or FP is a share of it.
--
-- c has a slack of a thousand rounding errors, so that no later step needs a tolerance.
WITH sized AS (
    SELECT
        *, coalesce(p, 1) AS positives, coalesce(n, 1) AS negatives,
        if(balanced, 1 / positives, 1) AS per_positive, if(balanced, 1 / negatives, 1) AS per_negative
    FROM rates JOIN ratios USING (metric)
    WHERE linear
),
ends AS (
    SELECT *, unnest([1, -1]) AS side, unnest([value_min, value_max]) / scale AS bound FROM sized
)
SELECT
    matrix,
    side * per_positive * (above_tp - bound * below_tp) AS a,
    side * per_negative * (above_fp - bound * below_fp) AS b,
    side * (per_positive * positives * (above_p - bound * below_p)
        + per_negative * negatives * (above_n - bound * below_n))
        + 1e-13 * (per_positive * positives + per_negative * negatives) AS c
FROM ends
UNION ALL
-- 0/0 would satisfy both ends. Libraries print it as 0 or 1, so any other value has a denominator.
-- A balanced one is 0 just where the same sum of plain counts is. An interpolated one can be part of an image.
SELECT matrix, below_tp, below_fp, below_p * p + below_n * n - 0.01
FROM sized
WHERE p + n IS NOT NULL AND value NOT IN (0, scale)
