"""Every step, and so the way that data travels. Views and rules are steps like any other."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from importlib.resources import files
from typing import Any

import polars as pl

from chexprov import database
from chexprov.check import claims, report, rules, waivers
from chexprov.compare.listed import list_comparisons
from chexprov.errors import UsageError
from chexprov.extend.registry import Registry
from chexprov.rank.pooling import pool_all
from chexprov.read.results import read_results
from chexprov.runner import ESTIMATED, Runner, Step, cites_intervals, values_for
from chexprov.store.build import Build
from chexprov.tabulate import catalog, cells, merge, reported, sizes
from chexprov_schemas import TABLES, WORKING, from_rows
from chexprov_schemas.conform import name_of
from chexprov_schemas.studies import STUDIES

STEPS = (
    Step.of(read_results, "results", "upstream"),
    Step.of(catalog.name_results, "named", "catalog", "names"),
    Step.of(catalog.list_models, "models"),
    Step.of(catalog.list_cohorts, "cohorts"),
    Step.of(catalog.list_findings, "findings"),
    Step.of(catalog.list_strata, "strata"),
    Step.of(catalog.list_metrics, "metrics"),
    Step.of(catalog.list_settings, "settings"),
    Step.of(catalog.spell, "spellings"),
    Step.of(reported.parse_results, "reported", "stated_fractions"),
    Step.of(reported.list_faulty, "faulty"),
    Step.of(cells.make_cells, "listed"),
    Step.of(merge.merge_cells, "unnamed", "reproductions"),
    Step.of(cells.identify, "estimates"),
    Step.of(sizes.size_cells, "sizes"),
    Step.of(sizes.list_exact, "exact"),
    Step.of(cells.summarise, "estimated_summary"),
    Step.of(merge.add_intervals, "cells"),
    Step.of(merge.add_intervals_to_summary, "summary"),
    Step.of(pool_all, "pooled"),
    Step.of(list_comparisons, "comparisons"),
    Step.of(claims.list_claims, "claims"),
    Step.of(waivers.list_waivers, "waivers"),
    Step.of(report.check_all, "violations", "rules"),
)
_NEEDS = re.compile(r"^-- needs:(.*)", re.MULTILINE)


@cache
def _queries(folder: str) -> dict[str, str]:
    found = files("chexprov_sql").joinpath(folder).iterdir()
    return {file.name.removesuffix(".sql"): file.read_text(encoding="utf-8") for file in found}


def _is_built_in(sql: str) -> bool:
    """Such a query reads no id, which takes a tenth of the time to make."""
    return any(sql in _queries(folder).values() for folder in ("rules", "views"))


def _image_steps(has_images: bool) -> tuple[Step, ...]:
    if has_images:
        from chexprov.evaluate.steps import STEPS as EVALUATION
        from chexprov.studies.steps import STEPS as STUDY

        return (*EVALUATION, *STUDY)
    empty = ["sources", "flow", "thresholds", "roc", "reliability", "froc", *map(name_of, STUDIES)]
    empty += ["score_sets", "image_faults", "computed", "fits", "overlaps", "explanations"]
    makers: dict[str, Callable[[], object]] = {name: partial(from_rows, name, []) for name in empty}
    makers |= {
        "in_images": dict,
        "concordances": dict,
        "bootstrap": lambda: None,
    }
    return tuple(Step(f"no {name}", make, (), (name,)) for name, make in makers.items())


def _sql_step(
    name: str, sql: str, known: list[str], run: Callable[[database.Frames], Any], skipped: Any, *writes: str
) -> Step:
    """A step that reads the tables that its SQL names.

    It gives `skipped` without running if a table or column in its `-- needs:` line is empty. A skipped
    query's result has no columns, so whatever reads it must need the same.
    """
    needs = [need.partition(".")[::2] for line in _NEEDS.findall(sql) for need in re.findall(r"[\w.]+", line)]
    tables = database.tables_in(sql, known)
    values = values_for(
        [*tables, *(table for table, _ in needs if table in known)], intervals=cites_intervals(sql)
    )
    if values.get("cells") == "estimates" and _is_built_in(sql):
        values["cells"] = "unnamed"

    def with_frames(**given: pl.DataFrame) -> Any:
        for table, column in needs:
            frame = given.get(values.get(table, ""))
            if frame is None or (column and frame.height and column not in frame.columns):
                raise UsageError(f"{name} needs `{table}.{column}`, which there is not".replace(".`", "`"))
            if not frame.height or (column and not frame[column].count()):
                return skipped
        return run({table: given[values[table]] for table in tables})

    return Step(name, with_frames, tuple(values.values()), writes)


def stored_steps(build: Build) -> list[Step]:
    """Steps that give a build's tables in place of computing them."""
    stored = (
        {name: name for name in TABLES}
        | {twin: name for name, twin in ESTIMATED.items()}
        | {"unnamed": "cells"}
    )
    return [
        Step(f"stored {value}", partial(build.table, name), (), (value,)) for value, name in stored.items()
    ]


def make_runner(registry: Registry, given: Mapping[str, Any], *overrides: Step) -> Runner:
    """A runner that starts from the `given` values. `overrides` replace the steps with their outputs."""
    known = [*TABLES, *WORKING, *_queries("views"), *(rule.table for rule in registry.rules)]
    views = [
        _sql_step(f"view {name}", sql, known, partial(database.query, sql), pl.DataFrame(), name)
        for name, sql in _queries("views").items()
    ]
    checks = []
    for rule in registry.rules:
        run, writes = (
            partial(rules.run_rule, rule, registry.rules.packages[rule.name]),
            (rule.table, waivers.outcome_of(rule)),
        )
        checks.append(_sql_step(f"rule {rule.name}", rule.sql, known, run, rules.SKIPPED, *writes))
    images = _image_steps("project" in given and given["project"].has_images)
    values = {"further_metrics": [], **given, "registry": registry}
    return Runner([*STEPS, *images, *views, *checks, *overrides], values, known)
