// The cells that the reader's choices select, and the models' ranking on them.

import { cellsOf, facets, methods, tables } from "./data.js";
import { keyOf } from "./numbers.js";
import { inEveryModel, rankModels } from "./pool.js";

/**
 * A method that the browser cannot pool is `asBuilt`: its ranking is the stored one, so no filter applies,
 * and `grouped`, the method within a group, is per-finding. `plain` is the method for a mean of real cells.
 */
export function select(state, stratum = state.stratum) {
  const { metric, method } = state;
  const asBuilt = !method.unit;
  const filters = asBuilt ? [] : [...state.filters].map(([name, groups]) => [facets.get(name), groups]);
  const passes = (row, key) =>
    filters.every(([facet, groups]) => (key && facet.key !== key) || groups.has(facet.of(row)));
  const all = cellsOf(metric.name, stratum);
  const passing = all.filter((cell) => passes(cell));
  const valued = passing.filter((cell) => cell.value !== null);
  const shared = inEveryModel(valued);
  const matched = state.matched && !asBuilt;
  const cells = matched ? shared : valued;

  const grouped = asBuilt ? methods.get("per-finding") : method;
  const plain = grouped.fills ? methods.get("per-finding") : grouped;
  const stored = tables.pooled.filter(
    (row) => row.metric === metric.name && row.stratum === stratum && row.method === method.name,
  );
  let ranking;
  if (asBuilt) {
    ranking = stored.map((row) => ({ ...row, cells: cells.filter((cell) => cell.model === row.model) }));
  } else {
    const whole = all.filter((cell) => cell.value !== null);
    const isWhole = cells.length === whole.length;
    // A stored row with filled cells rests on other models' cells too, even if its value is the same.
    const pairs = new Set(whole.map((cell) => keyOf(cell, ["cohort", "finding"]))).size;
    const usable = stored.filter((row) => isWhole || !method.fills || row.n_cells === pairs);
    ranking = rankModels(cells, method, metric).map((row) => withStored(row, usable, isWhole));
  }
  const empty = passing.filter((cell) => cell.value === null);
  return {
    ...state,
    stratum,
    asBuilt,
    grouped,
    plain,
    matched,
    passes,
    valued,
    shared,
    empty,
    cells,
    ranking,
  };
}

/** Gives a row the id and the interval of the stored row that rests on the same cells. Only that has the bootstrap's. */
function withStored(row, stored, isWhole) {
  const built = stored.find((found) => found.model === row.model);
  const isSame =
    isWhole || (!row.filled?.length && built?.n_cells === row.n_cells && built.value === row.value);
  if (!isSame) return row;
  return { ...row, id: built.id, ci_low: built.ci_low, ci_high: built.ci_high, ci_source: built.ci_source };
}
