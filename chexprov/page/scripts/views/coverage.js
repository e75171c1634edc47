// Which cohort has which finding, and on how many positive images.

import { distinct } from "../data.js";
import { remark } from "../dom.js";
import { whole } from "../format.js";
import { keyOf } from "../pool.js";
import { tilesOf } from "../tiles.js";

export function coverageView({ cells, stratum }) {
  const most = (some, name) =>
    some.reduce((highest, cell) => (cell[name] === null ? highest : Math.max(highest, cell[name])), null);
  const pairs = new Map(
    [...Map.groupBy(cells, (cell) => keyOf(cell, ["finding", "cohort"]))].map(([key, some]) => [
      key,
      {
        ...some[0],
        n_pos: most(some, "n_pos"),
        n_neg: most(some, "n_neg"),
        n_models: some.length,
        cells: some,
      },
    ]),
  );
  const hasCounts = cells.some((cell) => cell.n_pos !== null);
  const counting = hasCounts ? "n_pos" : "n_models";
  const noun = hasCounts ? "Positive images" : "Models";
  function tileAt(finding, cohort) {
    const pair = pairs.get(keyOf({ finding, cohort }, ["finding", "cohort"]));
    const text = pair && (pair[counting] === null ? "•" : whole(pair[counting]));
    return (
      pair && {
        value: Math.log1p(pair[counting]),
        text,
        source: () => ({ title: `${finding} in ${cohort}`, cells: pair.cells }),
      }
    );
  }
  const [rows, columns] = ["finding", "cohort"].map((key) =>
    distinct(cells, key).map((name) => [name, name]),
  );
  const axis = { low: 0, high: 1.2 * Math.log1p(most([...pairs.values()], counting)) || 1 };
  const title = `${noun} by finding and cohort${stratum === "overall" ? "" : `, ${stratum}`}`;
  return {
    title,
    body: [
      tilesOf({ label: title, corner: "Finding", rows, columns, tileAt, axis, key: false }),
      remark(
        hasCounts
          ? "The most that any selected model was scored on. A dot marks a cell whose count is not given."
          : "The cells give no counts of images.",
      ),
    ],
    csv: [["cohort", "finding", "stratum", "n_pos", "n_neg", "n_models"], [...pairs.values()]],
  };
}
