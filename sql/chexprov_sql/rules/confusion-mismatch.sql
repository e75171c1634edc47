-- severity: error, warning
-- needs: confusion
-- skipped: no table has a confusion matrix; add the columns tp, fp, fn and tn
--
-- A rate, `n_pos` or `n_neg` does not follow from the counts `tp`, `fp`, `fn` and `tn` beside it.
--
-- The counts describe the operating point, so rates at 95% sensitivity or specificity are not compared with
-- them. Nor are means: a value with `±`, a mean row, or any value of an `averaged` cohort. Counts that are not
-- whole numbers may be means or shares, and give a warning.
--
-- Fails:
--   model,cohort,finding,tp,fp,fn,tn,sensitivity
--   A,NIH,Edema,40,10,10,90,0.90
-- Passes:
--   model,cohort,finding,tp,fp,fn,tn,sensitivity
--   A,NIH,Edema,40,10,10,90,0.80

-- A count that has no weight need not be known.
CREATE TEMP MACRO weighed(weight, count) AS if(weight = 0, 0, weight * count);
CREATE TEMP MACRO weighted_sum(weights, counts) AS
    weighed(weights[1], counts[1]) + weighed(weights[2], counts[2])
    + weighed(weights[3], counts[3]) + weighed(weights[4], counts[4]);
CREATE TEMP MACRO share(part, whole) AS part / nullif(whole, 0);

CREATE TEMP VIEW checked AS
SELECT
    row, model, cohort, finding, metric, stratum, file, line,
    value, value_min, value_max, unit, percent, spread, n_pos, n_neg, tp, fp, fn, tn,
    list_filter([tp, fp, fn, tn], lambda count: count IS NOT NULL) AS counts,
    replace(
        concat_ws(', ', 'tp ' || tp, 'fp ' || fp, 'fn ' || fn, 'tn ' || tn) || ',', '.0,', ','
    ).rtrim(',') AS listed
FROM reported JOIN confusion USING (row)
WHERE fault IS NULL AND NOT is_mean AND cohort NOT IN (SELECT name FROM cohorts WHERE averaged);

WITH judged AS (
    SELECT
        *,
        CASE
            WHEN NOT isfinite(list_sum(counts)) OR list_min(counts) < 0 THEN 'type'
            WHEN list_max([count % 1 FOR count IN counts]) > 0 THEN 'fraction'
            WHEN tp + fn <> n_pos OR greatest(tp, fn) > n_pos THEN 'n_pos'
            WHEN fp + tn <> n_neg OR greatest(fp, tn) > n_neg THEN 'n_neg'
        END AS problem,
        -- A class's size and one of its counts give the other.
        coalesce(tp, n_pos - fn) AS all_tp, coalesce(fp, n_neg - tn) AS all_fp,
        coalesce(fn, n_pos - tp) AS all_fn, coalesce(tn, n_neg - fp) AS all_tn
    FROM checked
),
expected AS (
    SELECT
        judged.*,
        if(
            balanced,
            [share(all_tp, n_pos), share(all_fp, n_neg), share(all_fn, n_pos), share(all_tn, n_neg)],
            [all_tp, all_fp, all_fn, all_tn]
        ) AS matrix,
        if(
            metric = 'mcc',
            share(all_tp * all_tn - all_fp * all_fn, sqrt((all_tp + all_fp) * (all_tn + all_fn) * n_pos * n_neg)),
            scale * share(weighted_sum(numerator, matrix), weighted_sum(denominator, matrix))
        ) AS from_counts,
        -- F1 is often computed from a precision and a recall that were already rounded.
        round(share(all_tp, all_tp + all_fp) / unit) * unit AS rounded_ppv,
        round(share(all_tp, n_pos) / unit) * unit AS rounded_recall,
        CASE WHEN metric = 'f1' THEN share(2 * rounded_ppv * rounded_recall, rounded_ppv + rounded_recall) END
            AS from_rounded
    FROM (FROM judged WHERE problem IS NULL) AS judged JOIN metrics ON metrics.name = judged.metric
    WHERE point = 'operating' AND spread IS NULL
)
SELECT
    model, cohort, finding, metric, stratum, file, line, 'error' AS severity,
    format(
        '{} is printed as {}, and the counts {} give {}',
        metric, as_printed(value, unit, percent), listed, as_printed(from_counts, unit / 10, percent)
    ) AS message
FROM expected
WHERE from_counts NOT BETWEEN value_min AND value_max AND (from_rounded BETWEEN value_min AND value_max) IS NOT TRUE
UNION ALL BY NAME
-- The values that share their counts share one violation.
SELECT
    model, cohort, finding, stratum, file, min(line) AS line,
    if(problem = 'fraction', 'warning', 'error') AS severity,
    CASE problem
        WHEN 'type' THEN 'one of tp, fp, fn and tn is not a number from 0 up; write it as 1200 or 1,200'
        WHEN 'fraction' THEN format('the counts {} are not whole numbers, so no rate is checked against them', listed)
        WHEN 'n_pos' THEN format('n_pos is {}, which the counts {} contradict: it must be tp + fn', min(n_pos), listed)
        ELSE format('n_neg is {}, which the counts {} contradict: it must be fp + tn', min(n_neg), listed)
    END AS message
FROM judged
WHERE problem IS NOT NULL
GROUP BY model, cohort, finding, stratum, file, problem, listed
ORDER BY file, line, metric
