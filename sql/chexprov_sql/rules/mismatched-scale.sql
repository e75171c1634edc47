-- severity: error, warning
-- needs: sources
-- skipped: there are no [[thresholds]] for scores, and no [[detections]]
--
-- A threshold is not on the scale of its scores, or boxes from 0 to 1 are compared with boxes in pixels.
--
-- Either the scores are from 0 to 1 and the threshold is not, or the threshold is between 0 and 1 and the
-- scores look like percentages. It is an error if the threshold lies outside the model's scores for that
-- finding on every cohort, and otherwise a warning. A threshold on the right scale may call every image of
-- another site positive, or none.
--
-- Fails:
--   # labels.csv
--   cohort,image,finding,label
--   NIH,a.png,Edema,1
--   NIH,b.png,Edema,0
--
--   # scores.csv
--   model,cohort,image,finding,score
--   A,NIH,a.png,Edema,80
--   A,NIH,b.png,Edema,10
--
--   # thresholds.csv
--   model,finding,threshold
--   A,Edema,0.5
-- Passes:
--   # labels.csv
--   cohort,image,finding,label
--   NIH,a.png,Edema,1
--   NIH,b.png,Edema,0
--
--   # scores.csv
--   model,cohort,image,finding,score
--   A,NIH,a.png,Edema,80
--   A,NIH,b.png,Edema,10
--
--   # thresholds.csv
--   model,finding,threshold
--   A,Edema,50
CREATE TEMP TABLE applied AS
WITH ranges AS (
    SELECT
        model, cohort, finding, lowest, highest,
        min(lowest) OVER (PARTITION BY model, finding) AS lowest_anywhere,
        max(highest) OVER (PARTITION BY model, finding) AS highest_anywhere
    FROM score_sets
    WHERE model NOT IN (SELECT name FROM models WHERE output = 'binary')
)
SELECT ranges.*, threshold, file, line, max(threshold) OVER (PARTITION BY model) AS highest_threshold
FROM ranges JOIN thresholds USING (model, finding)
WHERE coalesce(thresholds.cohort, ranges.cohort) = ranges.cohort
-- A cohort's own threshold comes before one for all.
QUALIFY row_number() OVER (PARTITION BY model, ranges.cohort, finding ORDER BY thresholds.cohort NULLS LAST) = 1;

CREATE TEMP VIEW checked AS SELECT model FROM applied UNION ALL SELECT model FROM sources WHERE kind = 'detections';

WITH judged AS (
    SELECT
        *,
        highest <= 1 AND threshold NOT BETWEEN 0 AND 1 AS scores_are_fractions,
        -- Some percentages may be below 1, so a model with no larger threshold is in doubt too.
        highest > 1 AND threshold > 0 AND threshold < 1
        AND (threshold < lowest OR (highest > 10 AND highest_threshold <= 1)) AS scores_are_percentages
    FROM applied
    WHERE lowest >= 0
)
SELECT
    if(threshold BETWEEN lowest_anywhere AND highest_anywhere, 'warning', 'error') AS severity,
    model, cohort, finding, file, line,
    if(
        scores_are_fractions,
        format('the threshold is {:g}, and the scores are from 0 to 1; if it is a percentage, set percent = true in [[thresholds]], and if a logit, convert it with `derive`', threshold),
        format('the threshold is {:g}, and the scores go beyond 1; if they are percentages, set percent = true in [[scores]]', threshold)
    ) AS message
FROM judged
WHERE scores_are_fractions OR scores_are_percentages
UNION ALL BY NAME
SELECT
    'error' AS severity, model, cohort, file, line,
    format(
        'these {} are all from 0 to 1, and the {} are in pixels; scale x, y, w and h with `derive`, as in x = "x::DOUBLE * 1024"',
        detail, if(detail = 'lesions', 'detections', 'lesions')
    ) AS message
FROM image_faults
WHERE problem = 'box-unit'
