"""The checks of `verify` that read the project or compute numbers again."""

from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path

import polars as pl

from chexprov.api import Project, load
from chexprov.errors import InputError, UsageError, counted, without_notices
from chexprov.provenance import comparison
from chexprov.provenance.record import record_of
from chexprov.rank.pooling import pool_all
from chexprov.read.files import Files
from chexprov.store.build import Build, table_file

Found = tuple[str, Iterable[str] | None, list[str]]
"""A check's name, its problems or None if it could not run, and what to say if there are none."""


def checks_again(
    build: Build,
    source: str | PathLike[str] | pl.DataFrame | None,
    recompute: bool,
    plugins: Iterable[object],
) -> Iterator[Found]:
    if source is None:
        with without_notices():
            tables = _with_its_poolings(build, load(build.folder, plugins=plugins)).tables
        pooled = pool_all(tables["summary"], tables["metrics"], tables["registry"], None)
        note = "pooled is the same from the stored cells; --project checks the cells too"
        yield "numbers", comparison.changed_numbers(build, {"pooled": pooled}), [note]
        return

    predicate = build.manifest.predicate
    path = Path() if isinstance(source, pl.DataFrame) else Path(source)
    bare = not predicate.project_file and path.is_file() and path.suffix != ".toml"
    try:
        project = load(
            source, encoding=predicate.settings["results"][0]["encoding"] if bare else None, plugins=plugins
        )
        if project.stored:
            raise UsageError(f"{path} is a build; give --project the project or table that it was made from")
        origins = record_of(project.tables, predicate.plugins)
    except InputError as error:
        if not path.exists():
            raise
        changes, _ = comparison.changed_inputs(build, Files(path if path.is_dir() else path.parent))
        yield "inputs", [*changes, str(error)], []
        yield from ((name, None, ["the project cannot be read"]) for name in ("source", "numbers"))
        return

    problems, notes = comparison.changed_inputs(build, project.tables["files"])
    yield "inputs", problems, [counted(len(predicate.inputs), "file"), *notes]
    yield "source", comparison.changed_signature(predicate, origins), [f"signature {predicate.signature}"]
    if recompute:
        project = _with_its_poolings(build, project)
        again = {
            name: project.table(name) for name in comparison.NUMBERS if table_file(name) in build.digests
        }
        filled = [name for name, rows in again.items() if rows.height]
        yield (
            "numbers",
            comparison.changed_numbers(build, again),
            [f"{', '.join(filled)} are the same from the inputs"],
        )


def _with_its_poolings(build: Build, project: Project) -> Project:
    for plugin in build.manifest.predicate.plugins:
        if plugin.kind == "pooling" and plugin.name not in project.tables["registry"].poolings:
            raise UsageError(f"--recompute needs the pooling '{plugin.name}'; install {plugin.package}")
    return project
