-- needs: exact
--
-- For each confusion matrix, the least and the most TP and FP that its rates leave.
--
-- The inequalities of one count alone give a box. Eliminating FP between each of the others and the box, and
-- between each pair of them, narrows the range of TP, and the other way round (Fourier-Motzkin). The ranges
-- are rounded inwards where the counts are known, unless the rates are means over runs.
WITH limits AS (
    SELECT
        matrix, evaluation, ['operating', '95sens', '95spec'][matrix % 3 + 1] AS point, p, n, spread,
        if(spread IS NULL, p, NULL) AS whole_p, if(spread IS NULL, n, NULL) AS whole_n,
        coalesce(p, 1) AS positives, coalesce(n, 1) AS negatives,
        if(point = '95sens', coalesce(p - p // 20, 0.95), 0)::DOUBLE AS least_tp,
        if(point = '95spec', coalesce(n // 20, 0.05), negatives)::DOUBLE AS most_fp,
        bool_or(youden) AS youden,
        count(*) FILTER (linear AND on_positives) AS n_on_positives,
        count(*) FILTER (linear AND on_negatives) AS n_on_negatives,
        bool_or(linear AND on_positives AND on_negatives) AS mixed,
        min(value_min) FILTER (metric = 'mcc') AS mcc_min,
        min(value_max) FILTER (metric = 'mcc') AS mcc_max
    FROM rates
    GROUP BY matrix, evaluation, p, n, spread
),
level AS (
    SELECT
        matrix,
        max(-c / a) FILTER (a > 0) AS tp_from, min(-c / a) FILTER (a < 0) AS tp_to,
        max(-c / b) FILTER (b > 0) AS fp_from, min(-c / b) FILTER (b < 0) AS fp_to,
        bool_or(a = 0 AND b = 0 AND c < 0) AS contradicts
    FROM inequalities
    WHERE a = 0 OR b = 0
    GROUP BY matrix
),
boxes AS (
    SELECT
        limits.* EXCLUDE (least_tp, most_fp), contradicts,
        greatest(least_tp, if(whole_p IS NULL, tp_from, ceil(tp_from))) AS left_tp,
        least(positives, if(whole_p IS NULL, tp_to, floor(tp_to))) AS right_tp,
        greatest(0, if(whole_n IS NULL, fp_from, ceil(fp_from))) AS left_fp,
        least(most_fp, if(whole_n IS NULL, fp_to, floor(fp_to))) AS right_fp
    FROM limits LEFT JOIN level USING (matrix)
),
-- Those that cut a corner off the box.
sloped AS (
    SELECT matrix, a, b, c, greatest(a * left_tp, a * right_tp) AS best_tp, greatest(b * left_fp, b * right_fp) AS best_fp
    FROM inequalities JOIN (FROM boxes WHERE mixed) USING (matrix)
    WHERE a <> 0 AND b <> 0 AND least(a * left_tp, a * right_tp) + least(b * left_fp, b * right_fp) + c < 0
),
projected AS (
    SELECT matrix, a, c + best_fp AS tp_c, b, c + best_tp AS fp_c FROM sloped
    UNION ALL
    SELECT matrix, down.a * up.b - up.a * down.b, down.c * up.b - up.c * down.b, NULL, NULL
    FROM (FROM sloped WHERE b > 0) AS up JOIN (FROM sloped WHERE b < 0) AS down USING (matrix)
    UNION ALL
    SELECT matrix, NULL, NULL, down.b * up.a - up.b * down.a, down.c * up.a - up.c * down.a
    FROM (FROM sloped WHERE a > 0) AS up JOIN (FROM sloped WHERE a < 0) AS down USING (matrix)
),
ranges AS (
    SELECT
        matrix,
        max(-tp_c / a) FILTER (a > 0) AS tp_from, min(-tp_c / a) FILTER (a < 0) AS tp_to,
        max(-fp_c / b) FILTER (b > 0) AS fp_from, min(-fp_c / b) FILTER (b < 0) AS fp_to,
        bool_or(a = 0 AND tp_c < 0) AS parallel
    FROM projected
    GROUP BY matrix
)
SELECT
    boxes.* EXCLUDE (contradicts, left_tp, right_tp, left_fp, right_fp),
    greatest(left_tp, if(whole_p IS NULL, tp_from, ceil(tp_from))) AS tp_min,
    least(right_tp, if(whole_p IS NULL, tp_to, floor(tp_to))) AS tp_max,
    greatest(left_fp, if(whole_n IS NULL, fp_from, ceil(fp_from))) AS fp_min,
    least(right_fp, if(whole_n IS NULL, fp_to, floor(fp_to))) AS fp_max,
    tp_min > tp_max OR fp_min > fp_max OR coalesce(contradicts OR parallel, false) AS is_empty
FROM boxes LEFT JOIN ranges USING (matrix)
