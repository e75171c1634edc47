-- severity: error
-- needs: sources
-- skipped: there are no [[labels]] and [[scores]]
--
-- An image has labels and no score from a model, or a score and no labels.
--
-- With `images = "intersection"` such images are left out and counted in a notice, unless a model
-- matches none at all. A finding that only one side has is named in a notice. Detections count here only
-- if not one of a model's images has a lesion or a label.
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

SELECT
    model, cohort, finding, file, line,
    CASE
        WHEN problem = 'unlabelled' THEN format('there are no labels for {}', at_lines(n_images, lines))
        WHEN detail = 'finding' THEN format('there is no score for {} on {}', array_to_string(findings, ', '), at_lines(n_images, lines))
        ELSE format('there are no scores for {}', at_lines(n_images, lines))
    END || if(
        bool_or(detail IS NOT DISTINCT FROM 'all') OVER (PARTITION BY model, cohort),
        '; ids are exact text, and `derive` can cut a folder or an extension from them',
        '; to evaluate on the rest, set images = "intersection" for the cohort'
    ) AS message
FROM image_faults
WHERE problem IN ('unscored', 'unlabelled')
