-- needs: exact
--
-- Each precision, recall and F1 that may be macro averages, as ranges for `fits_macro_averages`.
--
-- A specificity or an NPV beside them shows that they are of the positive class.
WITH ranges AS (
    SELECT evaluation, metric, n_pos, n_neg, {lo: value_min, hi: value_max} AS span
    FROM exact SEMI JOIN (FROM exact WHERE metric = 'f1') USING (evaluation)
)
SELECT
    evaluation, max(n_pos) AS p, max(n_neg) AS n,
    min(span) FILTER (metric = 'ppv') AS ppv,
    min(span) FILTER (metric = 'sensitivity') AS recall,
    min(span) FILTER (metric = 'f1') AS f1,
    min(span) FILTER (metric = 'accuracy') AS accuracy
FROM ranges
GROUP BY evaluation
HAVING ppv IS NOT NULL AND recall IS NOT NULL AND NOT bool_or(metric IN ('specificity', 'npv'))
