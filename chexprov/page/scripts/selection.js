// The cells that the reader's choices select, and the models' ranking on them.

import { cellsOf, facets, methods, tables } from "./data.js";
import { inEveryModel, rankModels } from "./pool.js";

/**
 * A method that the browser cannot pool is `asBuilt`: its ranking is the stored one, so no filter applies,
 * and `plain`, the method for any other mean, is per-finding.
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

  const plain = asBuilt ? methods.get("per-finding") : method;
  const stored = tables.pooled.filter(
    (row) => row.metric === metric.name && row.stratum === stratum && row.method === method.name,
  );
  let ranking;
  if (asBuilt) {
    ranking = stored.map((row) => ({ ...row, cells: cells.filter((cell) => cell.model === row.model) }));
  } else {
    ranking = rankModels(cells, method, metric);
    for (const row of ranking) {
      row.id = stored.find((built) => built.model === row.model && built.n_cells === row.n_cells)?.id;
    }
  }
  const empty = passing.filter((cell) => cell.value === null);
  return { ...state, stratum, asBuilt, plain, matched, passes, valued, shared, empty, cells, ranking };
}
