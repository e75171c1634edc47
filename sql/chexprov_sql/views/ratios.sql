-- The metrics of a confusion matrix. With FN = p - TP and TN = n - FP, each weighted sum is linear in TP and FP.
SELECT
    name AS metric, list_position(['operating', '95sens', '95spec'], point) - 1 AS place, scale, balanced,
    numerator[1] - numerator[3] AS above_tp, numerator[3] AS above_p,
    numerator[2] - numerator[4] AS above_fp, numerator[4] AS above_n,
    denominator[1] - denominator[3] AS below_tp, denominator[3] AS below_p,
    denominator[2] - denominator[4] AS below_fp, denominator[4] AS below_n,
    above_tp <> 0 OR above_p <> 0 OR below_tp <> 0 OR below_p <> 0 AS on_positives,
    above_fp <> 0 OR above_n <> 0 OR below_fp <> 0 OR below_n <> 0 AS on_negatives
FROM metrics
WHERE numerator IS NOT NULL OR name = 'mcc'
