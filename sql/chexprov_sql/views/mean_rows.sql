-- Each mean row of a table, as a claim that the model's cells on that cohort average to it.
-- A total has the finding `Overall`, and its claim's name ends in ` (total)`.
WITH means AS (
    FROM reported WHERE is_mean AND fault IS NULL
),
under AS (
    SELECT
        model, cohort, metric, stratum, count(*) AS n_cells, count(cells.value) = count(*) AS sound,
        avg(cells.value ORDER BY cells.value) AS mean,
        avg(if(evidence = 'computed', cells.value, value_min)) AS least,
        avg(if(evidence = 'computed', cells.value, value_max)) AS most
    FROM cells
    SEMI JOIN means USING (model, cohort, metric, stratum)
    LEFT JOIN (SELECT row, value_min, value_max FROM reported) USING (row)
    WHERE evidence = 'reported' OR cells.value IS NOT NULL
    GROUP BY ALL
)
SELECT
    concat_ws('/', 'mean', model, cohort, metric, stratum) || if(finding = 'Overall', ' (total)', '') AS name,
    CASE WHEN sound THEN mean END AS value,
    text,
    CASE WHEN sound THEN value_min <= most AND value_max >= least END AS holds,
    CASE
        WHEN sound IS NULL THEN 'there are no cells to average'
        WHEN NOT sound THEN 'a cell under it has a fault'
        WHEN NOT holds THEN format(
            if(finding = 'Overall',
                'this summary row is printed as {}, and its {} average to {}; it may be pooled over images, or over only some findings',
                'the mean is printed as {}, and its {} average to {}'
            ),
            as_printed(means.value, unit, percent), so_many(n_cells, 'cell'), as_printed(mean, unit / 10, percent)
        )
    END AS reason,
    model, cohort, metric, stratum, 'all-cells' AS method, file, line, coalesce(n_cells, 0) AS n_cells
FROM means LEFT JOIN under USING (model, cohort, metric, stratum)
ORDER BY name, row
