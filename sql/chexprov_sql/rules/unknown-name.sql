-- severity: error
-- skipped: no value is of a sound type and range
--
-- A metric is not registered, a threshold matches no scores or, with `closed`, a name is not in the catalog.
--
-- It fires once for each name. A finding is in the catalog if it has an entry, or if a model or
-- cohort lists it.
--
-- Fails:
--   model,cohort,finding,metric,value
--   A,NIH,Edema,sensitivty,0.91
-- Passes:
--   model,cohort,finding,metric,value
--   A,NIH,Edema,Recall,0.91
CREATE TEMP VIEW checked AS
SELECT row, model, cohort, finding, metric, stratum, is_mean, file, line FROM reported WHERE fault IS NULL
UNION ALL
SELECT row, model, cohort, finding, metric, stratum, false, file, line FROM cells WHERE text IS NULL;

CREATE TEMP TABLE odd_metrics AS
FROM checked SEMI JOIN (SELECT metric FROM checked EXCEPT SELECT name FROM metrics) USING (metric);
CREATE TEMP TABLE closing AS SELECT closed FROM settings WHERE closed;

WITH known AS (
    SELECT 'metric' AS kind, name, true AS declared FROM metrics
    UNION ALL SELECT 'model', name, declared FROM models
    UNION ALL SELECT 'cohort', name, declared FROM cohorts
    UNION ALL SELECT 'finding', name, declared FROM findings
),
uses AS (
    SELECT 'metric' AS kind, metric AS name, * FROM odd_metrics
    UNION ALL
    SELECT unnest(['model', 'cohort', 'finding']), unnest([model, cohort, if(is_mean, NULL, finding)]), checked.*
    FROM checked, closing
),
unknown AS (
    SELECT
        kind, name, count(*) AS n_values,
        sole(model) AS model, sole(cohort) AS cohort, sole(finding) AS finding,
        sole(metric) AS metric, sole(stratum) AS stratum,
        arg_min(file, row) AS file, arg_min(line, row) AS line
    FROM uses ANTI JOIN (FROM known WHERE declared) USING (kind, name)
    WHERE name IS NOT NULL
    GROUP BY kind, name
),
nearest AS (
    SELECT kind, unknown.name, first(known.name ORDER BY likeness DESC, known.name) AS meant
    FROM unknown JOIN known USING (kind),
        LATERAL (SELECT jaro_winkler_similarity(lower(unknown.name), lower(known.name)) AS likeness)
    WHERE declared AND likeness >= 0.75
    GROUP BY ALL
)
SELECT
    model, cohort, finding, metric, stratum, file, line,
    format('the {} "{}" ({}) is ', kind, name, so_many(n_values, 'value'))
    || if(kind = 'metric', 'not registered; ', 'not in the closed catalog; ')
    || coalesce('did you mean "' || meant || '"? If not, ', '')
    || if(
        kind = 'metric',
        'leave it out with `ignore` or `where`, or register it in a plugin',
        format('add [{}s."{}"] to the project file', kind, name)
    ) AS message
FROM unknown LEFT JOIN nearest USING (kind, name)
UNION ALL BY NAME
SELECT
    model, cohort, finding, file, line,
    'there are no scores for this threshold' || coalesce('; did you mean ' || (
        SELECT first(format('"{}" of "{}" on "{}"', s.finding, s.model, s.cohort) ORDER BY jaro_winkler_similarity(
            lower(concat(s.finding, s.model, s.cohort)), lower(concat(t.finding, t.model, t.cohort))
        ) DESC, s.finding, s.model, s.cohort)
        FROM sources AS s
        WHERE kind = 'scores'
    ) || '?', '; remove it, or add [[scores]]') AS message
FROM thresholds AS t
WHERE NOT matched
