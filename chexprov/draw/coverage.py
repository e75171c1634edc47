"""Which cohort labels which finding, and in which age bands."""

import math

import polars as pl

from chexprov.draw.axis import Axis
from chexprov.draw.board import MOST_MODELS, first_rows
from chexprov.draw.figure import Figure
from chexprov.draw.style import TEXT, Spec
from chexprov.draw.tiles import MISSING, Tile, room_for, tile_chart
from chexprov.errors import counted
from chexprov.names import OVERALL

_ALL_AGES = "All ages"
_UNCOUNTED = "•"


def draw_coverage(coverage: pl.DataFrame, strata: pl.DataFrame) -> list[Figure]:
    labelled = coverage.filter("labelled", stratum=OVERALL)
    if not labelled.height:
        return []
    cohorts, notes = first_rows(labelled["cohort"].unique().sort().to_list(), "cohorts", MOST_MODELS)
    findings, more = first_rows(labelled["finding"].unique().sort().to_list(), "findings")
    bands = [_ALL_AGES, *strata.drop_nulls("age_from").sort("age_from", "age_below")["name"]]

    present = coverage.filter("labelled", (pl.col("stratum") == OVERALL) | (pl.col("n_models") > 0))
    by_band = {
        (band, cohort): Tile(n, str(n), f"{cohort}, {band}: {counted(n, 'finding')}")
        for stratum, cohort, n in present.group_by("stratum", "cohort").len().rows()
        if (band := _ALL_AGES if stratum == OVERALL else stratum) in bands
    }
    by_finding = {
        (finding, cohort): Tile(0, _UNCOUNTED, f"{cohort}, {finding}: labelled")
        if n is None
        else Tile(math.log1p(n), _compact(n), f"{cohort}, {finding}: {counted(n, 'positive')}")
        for finding, cohort, n in labelled.select("finding", "cohort", "n_pos").rows()
    }

    def panel(title: str, tiles: dict[tuple[str, str], Tile], rows: list[str]) -> Spec:
        most = max(tile.value for tile in tiles.values()) or 1
        axis = Axis(title, -0.25 * most, 1.1 * most)
        chart = tile_chart(tiles, rows, cohorts, axis, key=False, left=room_for([*bands, *findings]))
        return chart | {"title": {"text": title, "fontSize": TEXT, "anchor": "start", "frame": "group"}}

    counts = "Positive images" if labelled["n_pos"].count() else "Labels"
    panels = [
        panel("Findings, by age band", by_band, bands),
        panel(f"{counts}, by finding", by_finding, findings),
    ]
    if labelled["n_pos"].has_nulls():
        notes.append("A dot marks a label whose count is not given, or is withheld.")
    if len(by_band) + len(by_finding) < len(cohorts) * (len(bands) + len(findings)):
        notes.append(MISSING)
    chart = {"vconcat": panels, "resolve": {"scale": {"fill": "independent"}}}
    return [Figure("coverage", "Label coverage by cohort and age band", chart, notes + more, ["coverage"])]


def _compact(count: int) -> str:
    return str(count) if count < 1000 else f"{count / 1000:.{int(count < 9950)}f}k"
