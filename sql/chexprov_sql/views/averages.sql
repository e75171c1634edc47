-- needs: exact
--
-- The values that look like averages, each with the `lot` of those that look so together.
--
-- Slips are scattered. Where nearly all rates are impossible, they were never counts of these images. That is
-- asked of each file's values with intervals (means over bootstrap resamples), and of each set of images
-- that several models share (means over hospitals).
WITH suspect_files AS (
    SELECT file, min(row) AS lot, count(*) AS n_misfits FROM misfits WHERE ci_low IS NOT NULL GROUP BY file
),
with_intervals AS (
    SELECT
        row, lot, n_misfits,
        -- A rate of 0 or 1 is the same in each resample, and one with few digits passes whatever it is.
        value NOT IN (0, 1) AND (value_max - value_min) * cases < 0.5 AS is_telling
    FROM exact JOIN (FROM suspect_files WHERE n_misfits >= 10) USING (file)
    WHERE ci_low IS NOT NULL
),
resampled AS (
    SELECT row, lot, 'file' AS judged_over
    FROM with_intervals
    WHERE lot NOT IN (
        SELECT lot FROM with_intervals ANTI JOIN misfits USING (row)
        GROUP BY lot, n_misfits
        HAVING count_if(is_telling) * 4 > n_misfits
    )
),
-- The evaluations with two or more impossible rates.
doubted AS (
    SELECT evaluation, cohort, finding, stratum
    FROM misfits ANTI JOIN resampled USING (row)
    GROUP BY ALL
    HAVING count(*) >= 2
),
evaluations AS (
    SELECT
        [cohort, finding, stratum, max(n_pos)::VARCHAR, max(n_neg)::VARCHAR] AS images,
        evaluation, list(row) AS members, count(cases) AS n_rates
    FROM exact
    JOIN (SELECT DISTINCT cohort, finding, stratum FROM doubted) USING (cohort, finding, stratum)
    ANTI JOIN resampled USING (row)
    GROUP BY cohort, finding, stratum, evaluation
)
FROM resampled
UNION ALL
SELECT unnest(flatten(list(members))), min(evaluation), 'images'
FROM evaluations LEFT JOIN (SELECT evaluation, true AS is_doubted FROM doubted) USING (evaluation)
GROUP BY images
HAVING count(is_doubted) >= 3 AND count(is_doubted) * 5 >= count_if(n_rates >= 2) * 4
