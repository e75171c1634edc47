-- severity: error
-- needs: strata.age_from
-- skipped: no value has counts both overall and in an age band; add n_pos, n_neg and stratum
--
-- Age bands that do not overlap hold more positives or negatives than the whole cohort.
--
-- The counts are compared within one model and metric. Bands may hold fewer, since some ages are unknown.
--
-- Fails:
--   model,cohort,finding,metric,stratum,value,n_pos
--   A,NIH,Edema,auroc,overall,0.91,100
--   A,NIH,Edema,auroc,18-65,0.92,60
--   A,NIH,Edema,auroc,65+,0.89,41
-- Passes:
--   model,cohort,finding,metric,stratum,value,n_pos
--   A,NIH,Edema,auroc,overall,0.91,100
--   A,NIH,Edema,auroc,18-65,0.92,60
--   A,NIH,Edema,auroc,65+,0.89,38

-- The most that any metric's bands can hold, and the least that its whole can.
CREATE TEMP TABLE checked AS
SELECT model, cohort, finding, sum(band_pos) > min(whole_pos) OR sum(band_neg) > min(whole_neg) AS doubtful
FROM (
    SELECT
        model, cohort, finding,
        max(n_pos) FILTER (age_from IS NOT NULL) AS band_pos, min(n_pos) FILTER (stratum = 'overall') AS whole_pos,
        max(n_neg) FILTER (age_from IS NOT NULL) AS band_neg, min(n_neg) FILTER (stratum = 'overall') AS whole_neg
    FROM tallies JOIN strata ON strata.name = stratum
    GROUP BY model, cohort, finding, stratum
)
GROUP BY model, cohort, finding
HAVING coalesce(sum(band_pos) + min(whole_pos), sum(band_neg) + min(whole_neg)) IS NOT NULL;

WITH RECURSIVE doubted AS (
    FROM cells SEMI JOIN (FROM checked WHERE doubtful) USING (model, cohort, finding)
),
suspects AS (
    FROM (
        SELECT
            model, cohort, finding, metric, whole.row, whole.file, whole.line, whole.n_pos, whole.n_neg,
            age_from, age_below, band.n_pos AS band_pos, band.n_neg AS band_neg
        FROM doubted AS band
        JOIN strata ON strata.name = band.stratum AND age_from IS NOT NULL
        JOIN (FROM doubted WHERE stratum = 'overall') AS whole USING (model, cohort, finding, metric)
    )
    QUALIFY sum(band_pos) OVER (PARTITION BY row) > n_pos OR sum(band_neg) OVER (PARTITION BY row) > n_neg
),
-- Every run of bands in which each starts where the one before has ended.
runs AS (
    SELECT row, age_below, coalesce(band_pos, 0) AS pos, coalesce(band_neg, 0) AS neg
    FROM suspects
    UNION ALL
    SELECT
        runs.row, later.age_below,
        max(pos + coalesce(band_pos, 0)), max(neg + coalesce(band_neg, 0))
    FROM runs JOIN suspects AS later ON later.row = runs.row AND later.age_from >= runs.age_below
    GROUP BY runs.row, later.age_below
),
fullest AS (
    SELECT row, max(pos) AS pos, max(neg) AS neg FROM runs GROUP BY row
)
SELECT
    model, cohort, finding, sole(metric) AS metric, arg_min(file, row) AS file, arg_min(line, row) AS line,
    if(
        pos > n_pos,
        format('the age bands hold {}, and the whole cohort {:,}', so_many(pos, 'positive'), n_pos),
        format('the age bands hold {}, and the whole cohort {:,}', so_many(neg, 'negative'), n_neg)
    ) AS message
FROM suspects JOIN fullest USING (row)
WHERE pos > n_pos OR neg > n_neg
GROUP BY model, cohort, finding, message
