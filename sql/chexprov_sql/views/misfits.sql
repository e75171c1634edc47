-- needs: exact
--
-- The rates that are not a whole number of their cases. A value with ± is a mean over runs, and need not be.
SELECT
    row, evaluation, model, cohort, finding, metric, stratum, file, line, point, ci_low,
    floor(value / scale * cases)::BIGINT AS below,
    format(
        '{} of {} is not a whole number; the nearest are {}/{} = {} and {}/{} = {}',
        as_printed(value, unit, percent), so_many(cases, noun),
        below, cases, as_printed(scale * below / cases, unit, percent),
        below + 1, cases, as_printed(scale * (below + 1) / cases, unit, percent)
    ) AS message
FROM exact
JOIN (SELECT name AS metric, scale, point FROM metrics) USING (metric)
ANTI JOIN rule_fraction_mismatch USING (row)
WHERE spread IS NULL AND NOT holds_whole_number(value_min / scale, value_max / scale, cases)
