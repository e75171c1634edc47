-- severity: error, warning
-- needs: exact
-- skipped: no operating point has rates that constrain each other; add n_pos and n_neg, or accuracy, PPV or F1
--
-- No one confusion matrix gives all the rates of an operating point.
--
-- With both counts, it looks for whole numbers TP and FP that give every rate. At the 95%-sensitivity
-- point, TP is any number from 95% of the positives up. Without both counts, accuracy must lie between
-- sensitivity and specificity, and F1 must follow from PPV and sensitivity. Values with ± are means over
-- runs, which need neither whole numbers nor that F1.
--
-- It is a warning where another definition gives the rates: macro averages, interpolation at 95% sensitivity,
-- or the ROC point nearest to it.
--
-- Fails:
--   model,cohort,finding,n_pos,n_neg,sensitivity,specificity,ppv
--   A,NIH,Edema,50,200,0.80,0.90,0.76
-- Passes:
--   model,cohort,finding,n_pos,n_neg,sensitivity,specificity,ppv
--   A,NIH,Edema,50,200,0.80,0.90,0.67

-- The TP + FP at which MCC is c. MCC falls as FP grows, so each end of its range bounds FP.
CREATE TEMP MACRO called_at(c, tp, p, n) AS
    (p + n) * (2 * tp * p + c * c * p * n - c * sqrt(p * n * (c * c * p * n + 4 * tp * (p - tp))))
    / (2 * p * (p + c * c * n));

CREATE TEMP TABLE checked AS
WITH uncounted AS (
    SELECT
        matrix,
        {lo: greatest(0, min(value_min) FILTER (metric = 'sensitivity')), hi: min(value_max) FILTER (metric = 'sensitivity')} AS se,
        {lo: min(value_min) FILTER (metric = 'specificity'), hi: min(value_max) FILTER (metric = 'specificity')} AS sp,
        {lo: min(value_min) FILTER (metric = 'accuracy'), hi: min(value_max) FILTER (metric = 'accuracy')} AS acc,
        {lo: greatest(0, min(value_min) FILTER (metric = 'ppv')), hi: min(value_max) FILTER (metric = 'ppv')} AS ppv,
        {lo: min(value_min) FILTER (metric = 'f1'), hi: min(value_max) FILTER (metric = 'f1')} AS f1
    FROM rates
    WHERE p + n IS NULL
    GROUP BY matrix
),
identities AS (
    SELECT
        matrix,
        CASE WHEN se.hi + sp.hi + acc.hi IS NOT NULL THEN
            acc.hi < least(se.lo, sp.lo) OR acc.lo > greatest(se.hi, sp.hi)
        END AS accuracy_fails,
        CASE WHEN se.hi + ppv.hi + f1.hi IS NOT NULL THEN
            f1.hi * (se.lo + ppv.lo) < 2 * se.lo * ppv.lo OR f1.lo * (se.hi + ppv.hi) > 2 * se.hi * ppv.hi
        END AS f1_fails
    FROM uncounted
)
SELECT *, whole_p + whole_n IS NOT NULL AND (mixed OR mcc_min IS NOT NULL) AS needs_search
FROM matrices LEFT JOIN identities USING (matrix)
WHERE needs_search OR greatest(n_on_positives, n_on_negatives) > 1
    OR coalesce(accuracy_fails, f1_fails) IS NOT NULL;

CREATE TEMP TABLE failed AS
WITH RECURSIVE searched AS (
    SELECT
        matrix, p::DOUBLE AS p, n::DOUBLE AS n, tp_min::BIGINT AS tp_min, tp_max::BIGINT AS tp_max,
        fp_min, fp_max, mcc_min, mcc_max
    FROM checked
    WHERE needs_search AND NOT is_empty
),
sloped AS MATERIALIZED (FROM inequalities WHERE a <> 0 AND b <> 0),
-- Tries each TP in ever longer stretches, and drops a matrix as soon as one leaves a whole FP.
unsolved AS (
    SELECT matrix, tp_min AS next_tp, 4::BIGINT AS stretch FROM searched
    UNION ALL
    SELECT matrix, next_tp + stretch, least(stretch * 8, 32768)
    FROM (
        SELECT
            matrix, next_tp, stretch, tp, p, n, mcc_min, mcc_max,
            greatest(fp_min, max((-c - a * tp) / b) FILTER (b > 0)) AS fp_from,
            least(fp_max, min((-c - a * tp) / b) FILTER (b < 0)) AS fp_to
        FROM (
            SELECT *, unnest(range(next_tp, least(next_tp + stretch, tp_max + 1))) AS tp
            FROM unsolved JOIN searched USING (matrix)
        )
        LEFT JOIN sloped USING (matrix)
        GROUP BY matrix, next_tp, stretch, tp, p, n, mcc_min, mcc_max, fp_min, fp_max
    )
    GROUP BY matrix, next_tp, stretch
    HAVING NOT bool_or(
        ceil(greatest(fp_from, called_at(mcc_max, tp, p, n) - tp - 1e-11 * (p + n)))
        <= floor(least(fp_to, called_at(mcc_min, tp, p, n) - tp + 1e-11 * (p + n)))
        AND NOT coalesce((tp = 0 AND mcc_min > 0) OR (tp = p AND mcc_max < 0), false)
    )
)
FROM checked
WHERE is_empty OR accuracy_fails OR f1_fails
    OR matrix IN (SELECT matrix FROM unsolved JOIN searched USING (matrix) WHERE next_tp > tp_max);

WITH failed_inequalities AS (
    FROM inequalities SEMI JOIN failed USING (matrix)
),
-- Where else TP may be. The ROC curve ends at 100% sensitivity, so its point nearest 95% has at least 90%.
-- Without ties it is one positive short.
other_points AS (
    SELECT matrix, 0.95 * p AS tp, n, false AS whole FROM failed WHERE point = '95sens'
    UNION ALL
    SELECT matrix, unnest(range(p - p // 20 - least(if(is_untied, 1, 5000), p // 10 - p // 20), p - p // 20)), n, true
    FROM failed
    JOIN (SELECT row AS evaluation, model FROM reported) USING (evaluation)
    LEFT JOIN (SELECT model, true AS is_untied FROM untied) USING (model)
    WHERE point = '95sens'
),
other_ranges AS (
    SELECT
        matrix, whole,
        greatest(0, max((-c - a * tp) / b) FILTER (b > 0)) AS fp_from,
        least(n, min((-c - a * tp) / b) FILTER (b < 0)) AS fp_to
    FROM other_points JOIN failed_inequalities USING (matrix)
    GROUP BY matrix, tp, n, whole
),
definitions AS (
    SELECT matrix, if(bool_or(whole), 'the ROC point nearest 95% sensitivity', 'interpolation at 95% sensitivity') AS definition
    FROM other_ranges
    WHERE if(whole, ceil(fp_from), fp_from) <= fp_to
    GROUP BY matrix
    UNION ALL
    SELECT matrix, 'macro averages'
    FROM (FROM failed WHERE point = 'operating') JOIN triples USING (evaluation)
    WHERE fits_macro_averages(triples)
),
-- With the two swapped, each rate that mixes the classes must be in reach of their box.
swapped AS (
    SELECT matrix, true AS fits_swapped
    FROM failed_inequalities
    JOIN (SELECT matrix, value_min * p AS tp0, value_max * p AS tp1 FROM rates WHERE metric = 'specificity') USING (matrix)
    JOIN (SELECT matrix, n - value_max * n AS fp0, n - value_min * n AS fp1 FROM rates WHERE metric = 'sensitivity') USING (matrix)
    WHERE a * b <> 0
    GROUP BY matrix
    HAVING min(greatest(a * tp0, a * tp1) + greatest(b * fp0, b * fp1) + c) >= 0
),
shares AS (
    SELECT cohort, count(failed.matrix) AS n_failed, count(*) AS n_checked
    FROM checked JOIN reported ON reported.row = checked.evaluation LEFT JOIN failed USING (matrix)
    WHERE EXISTS (FROM failed)
    GROUP BY cohort
),
told AS (
    SELECT
        matrix, model, cohort, finding, sole(metric) AS metric, stratum,
        arg_min(file, row) AS file, arg_min(line, row) AS line,
        string_agg(metric || ' ' || as_printed(value, unit, percent), ', ' ORDER BY metric) AS listed
    FROM reported JOIN (SELECT row, matrix FROM rates SEMI JOIN failed USING (matrix)) USING (row)
    GROUP BY matrix, model, cohort, finding, stratum
)
SELECT
    told.* EXCLUDE (listed), if(definition IS NULL, 'error', 'warning') AS severity,
    CASE
        WHEN accuracy_fails THEN 'accuracy is not between sensitivity and specificity: '
        WHEN f1_fails THEN 'F1 does not follow from PPV and sensitivity: '
        ELSE 'no confusion matrix'
            || if(p + n IS NULL, '', format(' of {} and {}', so_many(p, 'positive'), so_many(n, 'negative')))
            || ' gives '
    END || listed || CASE
        WHEN definition IS NOT NULL THEN '; they fit another definition: ' || definition
        WHEN fits_swapped THEN '; they would fit with sensitivity and specificity swapped'
        WHEN contains(listed, 'f1 ') THEN '; if F1 is a macro average, name its column macro_f1' || averaged_hint(n_failed, n_checked)
        ELSE averaged_hint(n_failed, n_checked)
    END AS message
FROM told
JOIN failed USING (matrix)
JOIN shares USING (cohort)
LEFT JOIN definitions USING (matrix)
LEFT JOIN swapped USING (matrix)
