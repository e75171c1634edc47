-- severity: error, warning
-- needs: exact
-- skipped: no model has both an operating point and an AUROC, two operating points, or an AUPRC with its counts
--
-- No one ROC curve gives the operating points, the AUROC and the AUPRC.
--
-- The curve need not be concave, and scores may tie. It must rise through the points, and
-- `sens_at_95spec` and `spec_at_95sens` must be the best of their kind. The staircases below and above
-- the points bound AUROC and, with the counts, AUPRC. At Youden's point J is at least 0, no point has
-- a higher one, and the whole curve lies under the line of that J. A stratum's rates are never taken for
-- Youden's, whose threshold is chosen on all images.
--
-- It is a warning where another definition fits: a trapezoid under the PR curve, or values at 95% that are
-- interpolated, read at the nearest ROC point, or read strictly above 95%.
--
-- Fails:
--   model,cohort,finding,sensitivity,specificity,auroc
--   A,NIH,Edema,0.90,0.90,0.75
-- Passes:
--   model,cohort,finding,sensitivity,specificity,auroc
--   A,NIH,Edema,0.90,0.90,0.82

-- Whether vertex u has more false positives than v and yet fewer true ones.
CREATE TEMP MACRO falls(u, v) AS u.x0 > v.x1 AND u.y1 < v.y0;

CREATE TEMP VIEW checked AS
SELECT *, if(youden, a.y1 - a.x0, 1) AS j, nullif(n_neg, 0) / nullif(n_pos, 0) AS odds
FROM curves
ANTI JOIN (SELECT name AS model FROM models WHERE output = 'binary') USING (model)
WHERE youden OR n_vertices + (auroc_row IS NOT NULL)::INTEGER > 1 OR odds IS NOT NULL;

-- `verdicts` judges the curves in this table: first all, and then the failing ones under other definitions.
-- `slack_x` and `slack_y` say how far from 95% a value "at 95%" may have been read.
CREATE TEMP VIEW tried AS SELECT *, 0 AS slack_x, 0 AS slack_y, false AS may_tie FROM checked;

CREATE TEMP VIEW verdicts AS
-- Cuts the positives, in the order of their scores, at every sensitivity that a vertex may have.
WITH slices AS (
    SELECT
        * EXCLUDE (cuts), unnest(cuts[:-2]) AS y0, unnest(cuts[2:]) AS y1
    FROM (
        SELECT
            evaluation, a, b, c, j, past_95spec, short_of_95sens,
            n_pos, odds, if(whole_positives, 0.5, 0) AS half,
            list_sort([0, 1, a.y0, a.y1, b.y0, b.y1, c.y0, c.y1, short_of_95sens]) AS cuts
        FROM tried
    )
),
-- For the positives of each slice, as shares of their class:
placed AS (
    SELECT
        *, y1 - y0 AS height,
        -- the fewest negatives that score higher,
        greatest(0, if(a.y1 <= y0, a.x0, 0), if(b.y1 <= y0, b.x0, 0), if(c.y1 <= y0, c.x0, 0)) AS ahead,
        -- the fewest that score at least as high,
        greatest(ahead, if(b.y1 <= y0, past_95spec, 0), if(short_of_95sens <= y0, c.x0, 0)) AS level,
        -- the most that score at least as high,
        least(1, if(a.y0 >= y1, a.x1, 1), if(b.y0 >= y1, b.x1, 1), if(c.y0 >= y1, c.x1, 1)) AS most,
        -- the sensitivity at which their precision can be highest,
        least(j + level, 1, if(a.y0 >= y1, a.y1, 1), if(b.y0 >= y1, b.y1, 1), if(c.y0 >= y1, c.y1, 1)) AS best,
        -- the sensitivity of the last vertex before them,
        greatest(0, if(a.y1 <= y0, a.y0, 0), if(b.y1 <= y0, b.y0, 0), if(c.y1 <= y0, c.y0, 0)) AS passed,
        -- and that from which Youden's line holds it down.
        least(greatest(y0, j + level), y1) AS knee
    FROM slices
    WHERE y0 < y1
),
areas AS (
    SELECT
        evaluation,
        sum(height * (1 - most)) AS least_auroc,
        1 - greatest(
            sum(height * (ahead + level) / 2),
            sum(height * ahead + (greatest(y1 - j - ahead, 0) ** 2 - greatest(y0 - j - ahead, 0) ** 2) / 2)
        ) AS most_auroc,
        -- The k-th positive has a precision of at least k / (k + FP). The logarithm bounds their sum.
        sum(height - if(most = 0, 0, most * odds * ln(1 + height / (y0 + most * odds + half / n_pos))))
            AS least_auprc,
        -- Past the knee, precision at sensitivity y is at most y / (y + odds · (y - j)).
        sum(
            if(knee = y0, 0, (knee - y0) * best / (best + level * odds))
            + (y1 - knee) / (1 + odds)
            + if(knee = y1 OR j <= 0, 0,
                odds * j / (1 + odds) ** 2 * ln(1 + (1 + odds) * (y1 - knee) / (knee + odds * (knee - j))))
        ) AS most_auprc,
        -- A trapezoid is the mean of a positive's precision and of that at the threshold before it.
        sum(height * if(most = 0, 1, passed / (passed + most * odds))) AS least_before,
        sum(height * y1 / (y1 + ahead * odds)) AS most_before
    FROM placed
    GROUP BY evaluation
)
SELECT
    *,
    -- Any other fall lies beyond 95%, where the stricter conditions in brackets find it.
    CASE
        WHEN falls(a, b) OR (a.x1 <= 0.05 - slack_x AND a.y0 > b.y1)
            THEN 'the operating point contradicts sens_at_95spec'
        WHEN falls(a, c) OR (a.y0 >= 0.95 + slack_y AND (a.x1 < c.x0 OR a.y1 < c.y0))
            THEN 'the operating point contradicts the point at 95% sensitivity'
        WHEN (c.x1 <= 0.05 - slack_x AND c.y0 > b.y1) OR (b.y0 >= 0.95 + slack_y AND (b.x1 < c.x0 OR b.y1 < c.y0))
            THEN 'sens_at_95spec contradicts the point at 95% sensitivity'
        WHEN j < -1e-9
            THEN 'Youden''s point cannot have a sensitivity and specificity that add up to less than 1'
        WHEN greatest(b.y0 - b.x1, c.y0 - c.x1) > j + 1e-9
            THEN 'the operating point is not Youden''s, since a point at 95% has a higher J'
    END AS clash,
    NOT meets(least_auroc, most_auroc, {lo: auroc_min, hi: auroc_max}) AS auroc_fails,
    odds IS NOT NULL AND NOT meets(least_auprc, most_auprc, {lo: auprc_min, hi: auprc_max}) AS auprc_fails,
    -- Without ties, the k-th positive raises the precision by at most 1 / 2k, and never lowers it.
    if(may_tie, (least_auprc + least_before) / 2, least_auprc - (1 + ln(greatest(1, n_pos))) / (4 * n_pos)) AS least_trapezoid,
    if(may_tie, (most_auprc + most_before) / 2, most_auprc) AS most_trapezoid,
    clash IS NOT NULL OR auroc_fails AS roc_fails
FROM tried JOIN areas USING (evaluation);

CREATE TEMP TABLE failed AS
SELECT *, CASE WHEN clash IS NOT NULL THEN NULL WHEN auroc_fails THEN auroc_row ELSE auprc_row END AS area_row
FROM verdicts
WHERE roc_fails OR auprc_fails;

-- A ROC curve has a point at each end, so the one nearest 95% is within 5% of it. Without ties it is within
-- one image. An interpolated point, and the first strictly above 95%, keep to the same limits.
CREATE OR REPLACE TEMP VIEW tried AS
SELECT
    * REPLACE (
        {x0: b.x0, x1: greatest(b.x1, 0.05 + slack_x), y0: b.y0, y1: b.y1} AS b,
        {x0: c.x0, x1: c.x1, y0: least(c.y0, 0.95 - slack_y), y1: c.y1} AS c,
        least(past_95spec, greatest(0, 0.05 - slack_x)) AS past_95spec,
        greatest(short_of_95sens, least(1, 0.95 + slack_y)) AS short_of_95sens
    )
FROM (
    SELECT
        checked.*, is_untied IS NULL AS may_tie,
        least(0.05, if(may_tie, 1, 1 / negatives_at_b)) + 1e-9 AS slack_x,
        least(0.05, if(may_tie, 1, 1 / positives_at_c)) + 1e-9 AS slack_y
    FROM checked
    SEMI JOIN failed USING (evaluation)
    LEFT JOIN (SELECT model, true AS is_untied FROM untied) USING (model)
);

WITH definitions AS (
    SELECT
        evaluation,
        if(
            auprc_fails,
            'a trapezoid under the PR curve',
            'the ROC point nearest 95%, interpolation at 95%, or > for ≥'
        ) AS definition
    FROM verdicts
    WHERE NOT roc_fails
        AND (NOT auprc_fails OR meets(least_trapezoid, most_trapezoid, {lo: auprc_min, hi: auprc_max}))
),
shares AS (
    FROM (SELECT cohort, count(*) AS n_failed FROM failed GROUP BY cohort)
    JOIN (SELECT cohort, count(*) AS n_checked FROM checked GROUP BY cohort) USING (cohort)
),
told AS (
    SELECT
        evaluation, min(row) AS first_row,
        string_agg(metric || ' ' || as_printed(value, unit, percent), ', ' ORDER BY metric) AS listed
    FROM reported
    SEMI JOIN (FROM rates SEMI JOIN failed USING (evaluation)
        ANTI JOIN rule_inconsistent_rates USING (matrix)) USING (row)
    GROUP BY evaluation
)
SELECT
    if(definition IS NULL, 'error', 'warning') AS severity,
    failed.model, failed.cohort, failed.finding, if(area_row IS NULL, NULL, metric) AS metric,
    failed.stratum, file, line,
    CASE
        WHEN clash IS NOT NULL THEN format('{}: {}', clash, listed)
        WHEN auroc_fails THEN format(
            'auroc {} is outside the {:.4f} to {:.4f} that follows from {}',
            as_printed(value, unit, percent), least_auroc, most_auroc, listed
        )
        ELSE format(
            'auprc {} is outside the {:.4f} to {:.4f} that follows from {} and {}',
            as_printed(value, unit, percent), least_auprc, most_auprc,
            so_many(failed.n_pos, 'positive'), so_many(failed.n_neg, 'negative')
        ) || coalesce(' with ' || listed, '')
    END || if(youden AND clash IS NULL, ', at Youden''s point', '') || CASE
        WHEN definition IS NOT NULL THEN '; it fits another definition: ' || definition
        WHEN clash IS NOT NULL OR NOT auroc_fails THEN averaged_hint(n_failed, n_checked)
        -- The ROC curve of calls has one corner, so its area is the mean of their sensitivity and specificity.
        WHEN (a.x1 - a.x0) + (a.y1 - a.y0) < 0.05
            AND meets((1 + a.y0 - a.x1) / 2, (1 + a.y1 - a.x0) / 2, {lo: value_min, hi: value_max})
            THEN '; it fits a known mistake: AUROC from hard calls in place of scores'
        WHEN value < 0.5 AND meets(1 - most_auroc, 1 - least_auroc, {lo: value_min, hi: value_max})
            THEN '; it fits a known mistake: flipped scores, or those of the other class'
        ELSE averaged_hint(n_failed, n_checked)
    END AS message
FROM failed
LEFT JOIN told USING (evaluation)
LEFT JOIN definitions USING (evaluation)
JOIN shares USING (cohort)
JOIN reported ON reported.row = coalesce(area_row, first_row)
