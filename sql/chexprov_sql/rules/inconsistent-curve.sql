-- severity: error
-- needs: exact
-- skipped: no model has both an operating point and an AUROC, two operating points, or an AUPRC with its counts
--
-- No one ROC curve gives the operating points, the AUROC and the AUPRC.
--
-- The curve need not be concave, and scores may tie. It must rise through the points, and
-- `sens_at_95spec` and `spec_at_95sens` must be the best of their kind. The staircases below and above
-- the points bound AUROC and, with the counts, AUPRC. At Youden's point J is at least 0, no point has
-- a higher one, and the whole curve lies under the line of that J.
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

-- Cuts the positives, in the order of their scores, at every sensitivity that a vertex may have.
WITH slices AS (
    SELECT
        * EXCLUDE (cuts), unnest(cuts[:-2]) AS y0, unnest(cuts[2:]) AS y1
    FROM (
        SELECT
            evaluation, a, b, c, j, past_95spec, short_of_95sens,
            n_pos, odds, if(whole_positives, 0.5, 0) AS half,
            list_sort([0, 1, a.y0, a.y1, b.y0, b.y1, c.y0, c.y1, short_of_95sens]) AS cuts
        FROM checked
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
        ) AS most_auprc
    FROM placed
    GROUP BY evaluation
),
verdicts AS (
    SELECT
        *,
        -- Any other fall lies beyond 95%, where the stricter conditions in brackets find it.
        CASE
            WHEN falls(a, b) OR (a.x1 <= 0.05 AND a.y0 > b.y1)
                THEN 'the operating point contradicts sens_at_95spec'
            WHEN falls(a, c) OR (a.y0 >= 0.95 AND (a.x1 < c.x0 OR a.y1 < c.y0))
                THEN 'the operating point contradicts the point at 95% sensitivity'
            WHEN (c.x1 <= 0.05 AND c.y0 > b.y1) OR (b.y0 >= 0.95 AND (b.x1 < c.x0 OR b.y1 < c.y0))
                THEN 'sens_at_95spec contradicts the point at 95% sensitivity'
            WHEN j < -1e-9
                THEN 'Youden''s point cannot have a sensitivity and specificity that add up to less than 1'
            WHEN greatest(b.y0 - b.x1, c.y0 - c.x1) > j + 1e-9
                THEN 'the operating point is not Youden''s, since a point at 95% has a higher J'
        END AS clash,
        auroc_max < least_auroc OR auroc_min > most_auroc AS auroc_fails,
        odds IS NOT NULL AND (auprc_max < least_auprc OR auprc_min > most_auprc) AS auprc_fails,
        clash IS NOT NULL OR auroc_fails OR auprc_fails AS fails,
        CASE WHEN clash IS NOT NULL THEN NULL WHEN auroc_fails THEN auroc_row ELSE auprc_row END AS area_row
    FROM checked JOIN areas USING (evaluation)
),
shares AS (
    SELECT cohort, count(*) FILTER (fails) AS n_failed, count(*) AS n_checked FROM verdicts GROUP BY cohort
),
told AS (
    SELECT
        evaluation, min(row) AS first_row,
        string_agg(metric || ' ' || as_printed(value, unit, percent), ', ' ORDER BY metric) AS listed
    FROM reported
    SEMI JOIN (FROM rates SEMI JOIN (FROM verdicts WHERE fails) USING (evaluation)
        ANTI JOIN rule_inconsistent_rates USING (matrix)) USING (row)
    GROUP BY evaluation
)
SELECT
    verdicts.model, verdicts.cohort, verdicts.finding, if(area_row IS NULL, NULL, metric) AS metric,
    verdicts.stratum, file, line,
    CASE
        WHEN clash IS NOT NULL THEN format('{}: {}', clash, listed)
        WHEN auroc_fails THEN format(
            'auroc {} is outside the {:.4f} to {:.4f} that follows from {}',
            as_printed(value, unit, percent), least_auroc, most_auroc, listed
        )
        ELSE format(
            'auprc {} is outside the {:.4f} to {:.4f} that follows from {} and {}',
            as_printed(value, unit, percent), least_auprc, most_auprc,
            so_many(verdicts.n_pos, 'positive'), so_many(verdicts.n_neg, 'negative')
        ) || coalesce(' with ' || listed, '')
    END || if(youden AND clash IS NULL, ', at Youden''s point', '') || averaged_hint(n_failed, n_checked) AS message
FROM verdicts
LEFT JOIN told USING (evaluation)
JOIN shares USING (cohort)
JOIN reported ON reported.row = coalesce(area_row, first_row)
WHERE fails
