-- needs: exact
--
-- What is reported of each ROC curve: the two areas, and up to three vertices: `a` at the operating
-- point, `b` at 95% specificity and `c` at 95% sensitivity.
--
-- A vertex is a box of false-positive rates (x0 to x1) and sensitivities (y0 to y1). One that is
-- not reported is the whole square, which bounds nothing.
--
-- Means over runs lie on no one curve, but each run has its own. Their ranges are widened by twice their ±,
-- which takes in every one of up to five runs.
WITH vertices AS (
    SELECT
        evaluation, point, youden, p, n, 2 * coalesce(spread, 0) AS margin,
        {
            x0: greatest(0, fp_min / negatives - margin), x1: least(1, fp_max / negatives + margin),
            y0: greatest(0, tp_min / positives - margin), y1: least(1, tp_max / positives + margin)
        } AS box
    FROM matrices ANTI JOIN rule_inconsistent_rates USING (matrix)
    WHERE n_on_positives + n_on_negatives > 0 AND positives > 0 AND negatives > 0
),
areas AS (
    SELECT
        evaluation, metric, row, n_pos, n_neg,
        value_min - 2 * coalesce(spread, 0) AS value_min, value_max + 2 * coalesce(spread, 0) AS value_max
    FROM exact ANTI JOIN averages USING (row)
    WHERE metric IN ('auroc', 'auprc')
)
SELECT
    evaluation, model, cohort, finding, stratum,
    list_count([at_a.point, at_b.point, at_c.point]) AS n_vertices,
    coalesce(at_a.box, square) AS a, coalesce(at_b.box, square) AS b, coalesce(at_c.box, square) AS c,
    coalesce(at_a.youden, false) AS youden, at_b.n AS negatives_at_b, at_c.p AS positives_at_c,
    -- The least false-positive rate that misses 95% specificity.
    if(at_b.point IS NULL, 0, coalesce((at_b.n // 20 + 1) / at_b.n, 0.05)) AS past_95spec,
    -- The sensitivity up to which 95% is not reached.
    if(at_c.point IS NULL, 1, coalesce((at_c.p - at_c.p // 20 - 1) / at_c.p, 0.95)) AS short_of_95sens,
    list_count([at_a.p, at_b.p, at_c.p]) = n_vertices AS whole_positives,
    roc.row AS auroc_row, roc.value_min AS auroc_min, roc.value_max AS auroc_max,
    pr.row AS auprc_row, pr.value_min AS auprc_min, pr.value_max AS auprc_max, pr.n_pos, pr.n_neg
FROM (
    SELECT
        evaluation, model, cohort, finding, stratum,
        {x0: 0::DOUBLE, x1: 1::DOUBLE, y0: 0::DOUBLE, y1: 1::DOUBLE} AS square
    FROM reported
    WHERE row = evaluation
)
LEFT JOIN (FROM vertices WHERE point = 'operating') AS at_a USING (evaluation)
LEFT JOIN (FROM vertices WHERE point = '95spec') AS at_b USING (evaluation)
LEFT JOIN (FROM vertices WHERE point = '95sens') AS at_c USING (evaluation)
LEFT JOIN (FROM areas WHERE metric = 'auroc') AS roc USING (evaluation)
LEFT JOIN (FROM areas WHERE metric = 'auprc') AS pr USING (evaluation)
