"""The arguments and options that commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

import chexprov
from chexprov.cli.terminal import complain

Source = Annotated[
    Path,
    typer.Argument(metavar="PATH", help="A chexprov.toml, its folder, a results table, or a build."),
]
Built = Annotated[Path, typer.Argument(metavar="DIR", help="A build's folder.")]
Encoding = Annotated[str | None, typer.Option(help="The encoding of a bare table, if not UTF-8.")]
TableFormat = Annotated[
    Literal["text", "json", "csv", "markdown", "latex"],
    typer.Option("--format", help="How to print the table."),
]
TextOrJson = Annotated[Literal["text", "json"], typer.Option("--format", help="How to print the result.")]
MetricName = Annotated[str, typer.Option(help="The metric.")]
Stratum = Annotated[str, typer.Option(help="overall, an age band, or another stratum.")]
Where = Annotated[str | None, typer.Option(metavar="SQL", help="A condition on the columns of summary.")]
Root = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="Refuse paths that lead out of this folder. In CI, the repository."),
]
WithRules = Annotated[
    Path | None, typer.Option(metavar="PATH", help="A project whose rule_files to include.")
]


@contextmanager
def opened(path: Path, encoding: str | None, root: Path | None) -> Iterator["chexprov.Project"]:
    """The project, with its refusal of bad data turned into a report and exit 1."""
    project = chexprov.load(path, encoding=encoding, root=root)
    try:
        yield project
    except chexprov.DataError as error:
        from chexprov.cli.reports import format_refusal

        complain(f"{error}\n{format_refusal(error.report, project.root)}")
        raise typer.Exit(1) from error
