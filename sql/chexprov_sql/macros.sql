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
