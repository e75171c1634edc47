"""The checks of `verify`. Each gives what is wrong, and nothing if all holds."""

from collections.abc import Iterator, Mapping

import polars as pl

from chexprov.errors import counted, listing
from chexprov.read.files import Files
from chexprov.store.build import Build
from chexprov.store.manifest import Origins
from chexprov_schemas import RESULTS

TOLERANCE = 1e-9
NUMBERS = {
    "cells": ["id"],
    "pooled": ["id", "method"],
    "comparisons": ["id"],
    "claims": ["name", "text"],
    "coverage": ["cohort", "finding", "stratum"],
    **{
        name: ["model", "cohort", "finding", x]
        for name, x in (("roc", "fpr"), ("reliability", "low"), ("froc", "nlf"))
    },
    **{name: ["id"] for name in RESULTS},
}
"""The tables that hold a build's numbers, with their keys."""
_PLACES = ("file", "line", "row")


def changed_inputs(build: Build, files: Files) -> tuple[list[str], list[str]]:
    """The inputs that differ, and apart from them those in which only line endings do."""
    built = build.manifest.predicate.inputs
    for path in {found.path for found in built} - {found.path for found in files.inputs.values()}:
        if files.exists(path):
            files.read(path)
    problems, notes = [], []
    for path in sorted({found.path for found in built} | {found.path for found in files.inputs.values()}):
        then, now = (
            [found for found in some if found.path == path] for some in (built, files.inputs.values())
        )
        if not (then and now):
            problems.append(f"{path} is {'missing' if then else 'new'}")
        elif sorted(found.sha256 for found in then) == sorted(found.sha256 for found in now):
            continue
        elif sorted(found.sha256_lf for found in then) == sorted(found.sha256_lf for found in now):
            notes.append(f"in {path} only line endings differ")
        else:
            problems.append(f"{path} has changed")
    return problems, notes


def changed_signature(built: Origins, origins: Origins) -> Iterator[str]:
    if built.signature != origins.signature:
        then, now = (
            {f"{p.kind} {p.name} {p.version}" for p in some} for some in (built.plugins, origins.plugins)
        )
        causes = [
            f"{how} {listing(sorted(s))}" for how, s in (("had", then - now), ("lacked", now - then)) if s
        ]
        yield (
            f"the build {' and '.join(causes)}"
            if causes
            else "the inputs' content or the settings differ; build again"
        )


def changed_numbers(build: Build, tables: Mapping[str, pl.DataFrame]) -> Iterator[str]:
    for name in tables:
        keys = NUMBERS[name]
        then, now = (
            frame.drop(_PLACES, strict=False).sort(keys) for frame in (build.table(name), tables[name])
        )
        if "method" in keys:  # a pooling that was installed since adds rows, and changes none
            now = now.join(then, on="method", how="semi", maintain_order="left")
        if not then.select(keys).equals(now.select(keys)):
            yield f"{name} had {counted(then.height, 'row')}, and now has {now.height:,} with other keys"
            continue
        differs = pl.repeat(False, then.height, eager=True)
        for old, new in zip(then, now.select(then.columns), strict=True):
            close = ((old - new).abs() <= TOLERANCE).fill_null(False) if old.dtype.is_float() else False
            differs |= ~(old.eq_missing(new) | close)
        if differs.any():
            moved = then[keys[0]].filter(differs)
            yield f"{name} differs in {counted(len(moved), 'row')}: {listing(moved, 3)}"
