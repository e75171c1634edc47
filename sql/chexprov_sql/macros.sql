-- Scalar functions that every query can use.

-- The one value that a group has, or null if it has several.
CREATE MACRO sole(x) AS CASE WHEN min(x) = max(x) THEN min(x) END;

-- A number in the style of a reported one: with its decimals, and its percent sign if it had one.
CREATE MACRO as_printed(x, unit, percent) AS printf(
    '%.*f%s',
    greatest(0, round(-log10(unit)) - if(percent, 2, 0))::INTEGER,
    x * if(percent, 100, 1),
    if(percent, '%', '')
);

-- "1 positive", "1,200 positives".
CREATE MACRO so_many(n, noun) AS format('{:,} {}{}', n::BIGINT, noun, if(n = 1, '', 's'));

-- What the arithmetic rules add to a message when much of a cohort fails.
CREATE MACRO averaged_hint(failed, checked) AS if(
    failed >= 3 AND failed * 3 >= checked,
    ' (much of this cohort fails; if its values are means, set averaged = true)',
    ''
);

-- Where a fault among images is: "3 images (lines 4, 9, 12)".
CREATE MACRO at_lines(n, lines, noun := 'image') AS format(
    '{} (line{} {}{})', so_many(n, noun), if(len(lines) = 1, '', 's'), array_to_string(lines, ', '),
    if(n > len(lines), ', …', '')
);

-- Whether the range of a rate holds a whole number of `cases`.
CREATE MACRO holds_whole_number(least, most, cases) AS ceil(least * cases) <= floor(most * cases);

-- Whether a rate that runs from `lowest` to `highest` can be in a range {lo, hi}. A null range takes any.
CREATE MACRO meets(lowest, highest, reported) AS coalesce(lowest <= reported.hi AND highest >= reported.lo, true);

-- Precision and F1 as means over the two classes. scikit-learn counts 0/0 as 0.
CREATE MACRO macro_precision(tp, tn, p, n) AS
    (tp / greatest(1, tp + n - tn) + tn / greatest(1, tn + p - tp)) / 2;
CREATE MACRO macro_f1(tp, tn, p, n) AS tp / (tp + p + n - tn) + tn / (tn + n + p - tp);

-- Whether a row of the view `triples` can be macro averages.
--
-- Without counts the classes are unknown. Each class's F1 is at least its precision + recall - 1, and so is
-- their mean. The harmonic mean is concave, so the mean F1 is at most the F1 of the means.
--
-- With counts there are two classes. For each TP the macro recall leaves a run of TN, along which the other
-- rates rise, so its two ends tell whether each is in reach.
CREATE MACRO fits_macro_averages(t) AS CASE
    WHEN t.p + t.n IS NULL THEN
        meets(t.ppv.lo + t.recall.lo - 1, 2 * t.ppv.hi * t.recall.hi / (t.ppv.hi + t.recall.hi), t.f1)
    ELSE list_bool_or([
        run.first <= run.last
        AND meets(macro_precision(run.tp, run.first, t.p, t.n), macro_precision(run.tp, run.last, t.p, t.n), t.ppv)
        AND meets(macro_f1(run.tp, run.first, t.p, t.n), macro_f1(run.tp, run.last, t.p, t.n), t.f1)
        AND meets((run.tp + run.first) / (t.p + t.n), (run.tp + run.last) / (t.p + t.n), t.accuracy)
        FOR run IN [
            {
                tp: tp,
                first: greatest(0, ceil(t.n * (2 * t.recall.lo - tp / t.p))),
                last: least(t.n, floor(t.n * (2 * t.recall.hi - tp / t.p)))
            }
            -- At most 20,000 steps, which is finer than four decimals.
            FOR tp IN range(0, t.p + 1, t.p // 20000 + 1)
        ]
    ])
END;
