-- severity: error
-- needs: sources
-- skipped: there are no [[labels]] and [[scores]]
--
-- An image has labels and no score from a model, or a score and no labels.
--
-- With `images = "intersection"` such images are left out and counted in a notice, unless a model
-- matches none at all, or the two sides spell an id differently: with and without leading zeros, `.0`,
-- a folder or an extension, or in another letter case. A finding that only one side has is named in a
-- notice. Detections count here only in those two cases.
--
-- Fails:
--   # labels.csv
--   cohort,image,finding,label
--   NIH,a.png,Edema,1
--   NIH,b.png,Edema,0
--   NIH,c.png,Edema,0
--
--   # scores.csv
--   model,cohort,image,finding,score
--   A,NIH,a.png,Edema,0.9
--   A,NIH,b.png,Edema,0.2
-- Passes:
--   # labels.csv
--   cohort,image,finding,label
--   NIH,a.png,Edema,1
--   NIH,b.png,Edema,0
--   NIH,c.png,Edema,0
--
--   # scores.csv
--   model,cohort,image,finding,score
--   A,NIH,a.png,Edema,0.9
--   A,NIH,b.png,Edema,0.2
--
--   [cohorts.NIH]
--   images = "intersection"
CREATE TEMP VIEW checked AS FROM sources WHERE kind IN ('scores', 'detections');

WITH respelt AS (
    SELECT model, cohort, max(n_images) AS n_respelt, arg_max(detail, n_images) AS difference
    FROM image_faults
    WHERE problem = 'respelt'
    GROUP BY model, cohort
)
SELECT
    model, cohort, finding, file, line,
    CASE
        WHEN problem = 'unlabelled' THEN format('there are no labels for {}', at_lines(n_images, lines))
        WHEN detail = 'finding' THEN format('there is no score for {} on {}', array_to_string(findings, ', '), at_lines(n_images, lines))
        WHEN detail = 'detections' THEN format('there are no detections for {}', at_lines(n_images, lines))
        ELSE format('there are no scores for {}', at_lines(n_images, lines))
    END || CASE
        WHEN difference IS NOT NULL THEN format(
            '; ids are exact text, and those of {} differ between the two sides only by {}',
            so_many(n_respelt, 'image'), difference
        )
        WHEN bool_or(detail IS NOT DISTINCT FROM 'all') OVER (PARTITION BY model, cohort)
            THEN '; ids are exact text, and none is on both sides; see that both name the right column, or make them alike with `derive`'
        ELSE '; to evaluate on the rest, set images = "intersection" for the cohort'
    END AS message
FROM image_faults LEFT JOIN respelt USING (model, cohort)
WHERE problem IN ('unscored', 'unlabelled')
