// The three plain means, as `chexprov pool` has them. Sums run in sorted order, which gives its very bits.

const Z = 1.96;

const sum = (values) =>
  Float64Array.from(values)
    .sort()
    .reduce((total, value) => total + value, 0);
const mean = (values) => (values.includes(null) ? null : sum(values) / values.length);
const meanOf = (rows, name) => mean(rows.map((row) => row[name]));

export const keyOf = (row, names) => names.map((name) => row[name]).join("\0");

/** The cells whose cohort × finding every model among them has. */
export function inEveryModel(cells) {
  const wanted = new Set(cells.map((cell) => cell.model)).size;
  const pairs = Map.groupBy(cells, (cell) => keyOf(cell, ["cohort", "finding"]));
  return cells.filter((cell) => pairs.get(keyOf(cell, ["cohort", "finding"])).length === wanted);
}

/** The mean of each unit's cells, then of the units. The result keeps its `cells`. */
export function pool(cells, method, metric) {
  const units = [...Map.groupBy(cells, (cell) => keyOf(cell, method.unit)).values()];
  const values = units.map((unit) => meanOf(unit, "value"));
  const [value, k] = [mean(values), units.length];
  let [low, high, source] = [meanOf(units[0], "ci_low"), meanOf(units[0], "ci_high"), "cells"];
  if (k > 1) {
    const half = (Z * Math.sqrt(sum(values.map((unit) => (unit - value) ** 2)) / (k - 1))) / Math.sqrt(k);
    const clip = (bound) => Math.min(Math.max(bound, metric.low ?? -Infinity), metric.high ?? Infinity);
    [low, high, source] = [clip(value - half), clip(value + half), "units"];
  } else if (low === null || high === null) {
    [low, high, source] = [null, null, "none"];
  }
  return {
    value,
    ci_low: low,
    ci_high: high,
    ci_source: source,
    n_units: k,
    n_cells: cells.length,
    method: method.name,
    cells,
  };
}

/** A pooled row for each model, best first. Values equal to 12 decimals share a rank. */
export function rankModels(cells, method, metric) {
  const rows = [...Map.groupBy(cells, (cell) => cell.model)].map(([model, own]) => ({
    model,
    ...pool(own, method, metric),
  }));
  const merit = (row) => Math.round(row.value * 1e12) * (metric.higher_is_better ? 1 : -1);
  rows.sort((a, b) => merit(b) - merit(a));
  rows.forEach(
    (row, place) =>
      (row.rank = place && merit(row) === merit(rows[place - 1]) ? rows[place - 1].rank : place + 1),
  );
  return rows;
}
