-- The cells of one model on one set of images, as one row: its counts, its first cell, and how many there are.
SELECT
    model, cohort, finding, stratum, n_pos, n_neg,
    metric IN (SELECT name FROM metrics WHERE of_lesions) AS of_lesions, min(row) AS row, count(*) AS n_cells
FROM cells
GROUP BY ALL
