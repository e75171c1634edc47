-- severity: warning, error
-- skipped: no two models have counts for the same cell; add n_pos and n_neg
--
-- Models were scored on different numbers of images of one cohort, finding and stratum.
--
-- It is an error for a cohort with `images = "exact"`. Metrics of lesions have their own images, and are
-- compared apart.
--
-- Fails:
--   model,cohort,finding,metric,value,n_pos,n_neg
--   A,NIH,Edema,auroc,0.91,124,900
--   B,NIH,Edema,auroc,0.88,318,900
-- Passes:
--   model,cohort,finding,metric,value,n_pos,n_neg
--   A,NIH,Edema,auroc,0.91,124,900
--   B,NIH,Edema,auroc,0.88,124,900
CREATE TEMP TABLE checked AS
SELECT cohort, finding, stratum, of_lesions, min(n_pos) < max(n_pos) AS in_positives, min(n_neg) < max(n_neg) AS in_negatives
FROM tallies
WHERE coalesce(n_pos, n_neg) IS NOT NULL
GROUP BY cohort, finding, stratum, of_lesions
HAVING min(model) < max(model);

WITH by_model AS (
    SELECT
        cohort, finding, stratum, of_lesions, model, if(in_positives, 'positives', 'negatives') AS class,
        list_sort(list(DISTINCT if(in_positives, n_pos, n_neg))) AS counts, min(row) AS row
    FROM tallies JOIN checked USING (cohort, finding, stratum, of_lesions)
    WHERE (in_positives AND n_pos IS NOT NULL) OR (NOT coalesce(in_positives, false) AND in_negatives AND n_neg IS NOT NULL)
    GROUP BY ALL
),
by_count AS (
    SELECT
        cohort, finding, stratum, of_lesions, class, counts, count(*) AS n_models, min(row) AS row,
        format('{} for {}', array_to_string(counts, ' or '), if(n_models > 3, so_many(n_models, 'model'),
            string_agg(model, ', ' ORDER BY model))) AS told
    FROM by_model
    GROUP BY cohort, finding, stratum, of_lesions, class, counts
),
differing AS (
    SELECT
        cohort, finding, stratum, first(row ORDER BY n_models, row DESC) AS row,
        format('the {} differ: {}', class, string_agg(told, '; ' ORDER BY counts)) AS message
    FROM by_count
    GROUP BY cohort, finding, stratum, of_lesions, class
    HAVING count(*) > 1
)
SELECT if(images = 'exact', 'error', 'warning') AS severity, cohort, finding, stratum, file, line, message
FROM differing
JOIN cohorts ON cohorts.name = differing.cohort
JOIN (SELECT row, file, line FROM cells) USING (row)
