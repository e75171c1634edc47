"""What a project was made from: the part of a manifest that needs no output."""

import platform
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple
from functools import cache
from importlib.metadata import version
from typing import Any

from chexprov.errors import without_notices
from chexprov.extend.registry import Package, Registry
from chexprov.provenance.settings import recorded
from chexprov.provenance.signature import content_hash, source_signature
from chexprov.read.files import Files
from chexprov.runner import Runner
from chexprov.store import manifest

LIBRARIES = [
    "chexprov",
    "duckdb",
    "jinja2",
    "markdown-it-py",
    "numba",
    "numpy",
    "openpyxl",
    "pandera",
    "pluggy",
]
LIBRARIES += ["polars", "pydantic", "scipy", "vl-convert-python", "xlrd"]


def record_of(tables: Runner, earlier: Sequence[manifest.Plugin] = ()) -> manifest.Origins:
    """With an `earlier` build's plugins, the built-in rules that it did not have yet are left out."""
    for name in ("claims", "thresholds", "coverage"):  # which between them read every input
        tables[name]
    files: Files = tables["files"]
    known = {(plugin.kind, plugin.name) for plugin in earlier}
    plugins = [
        plugin
        for plugin in _plugins_used(tables)
        if not known
        or (plugin.kind, plugin.name) in known
        or (plugin.kind, plugin.package) != ("rule", "chexprov")
    ]
    with without_notices(), ThreadPoolExecutor(2) as threads:  # more would hold more files in memory
        contents = list(threads.map(lambda file: (*file[:2], content_hash(file[2]())), files.contents))
    by_path = defaultdict[str, list[tuple[str, str]]](list)
    for role, path, digest in contents:
        by_path[path].append((role, digest))
    inputs = [
        manifest.InputFile(
            **vars(found),
            roles=sorted({role for role, _ in by_path[found.path]}),
            content=content_hash("".join(sorted({d for _, d in by_path[found.path]})) or found.sha256_lf),
            upstream=tables["upstream"].stamps.get(found.path),
        )
        for found in sorted(files.inputs.values(), key=astuple)
    ]
    versions = ((plugin.kind, plugin.name, plugin.version) for plugin in plugins)
    return manifest.Origins(
        signature=source_signature(
            ((role, digest) for role, _, digest in contents), tables["project"], versions
        ),
        project_file=tables["origin"].name if tables["origin"].text else None,
        inputs=inputs,
        settings=recorded(tables["project"], files),
        plugins=plugins,
        libraries={"python": platform.python_version()} | {name: version(name) for name in LIBRARIES},
    )


def _plugins_used(tables: Runner) -> list[manifest.Plugin]:
    """Every pooling and rule, and the metrics that the cells and studies have."""
    registry: Registry = tables["registry"]
    metrics = set(tables["estimates"]["metric"].unique())
    metrics |= (
        {metric.name for metric in tables["transport_metrics"]} if tables["project"].transport else set()
    )
    source_hash = cache(Package.source_hash)
    used: list[Any] = [(registry.metrics, metric) for metric in registry.metrics if metric.name in metrics]
    used += [(shelf, item) for shelf in (registry.poolings, registry.rules) for item in shelf]
    return [
        manifest.Plugin(
            kind=shelf.kind,
            name=item.name,
            version=item.version,
            package=(package := shelf.packages[item.name]).name,
            package_version=package.version,
            source_hash=content_hash(item.sql) if shelf is registry.rules else source_hash(package),
            unit=getattr(item, "unit", None),
        )
        for shelf, item in used
    ]
