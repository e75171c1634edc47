"""Finds a source's files, and takes each through the source's keys."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property, partial

import polars as pl

from chexprov import database
from chexprov.config.file import Origin
from chexprov.config.source import PLACEHOLDER, Source
from chexprov.errors import InputError, nearest, suggestion, without_notices
from chexprov.names import key
from chexprov.read.files import Files
from chexprov.read.formats import read_table
from chexprov.read.kind import Kind
from chexprov.read.reading import Reading
from chexprov.read.sites import read_site
from chexprov.read.table import LINE, Request, Table, column


@dataclass(frozen=True)
class Part:
    """One file's rows as text: `#line`, our columns, and the others under their numbers."""

    file: str
    table: Table
    pieces: list[pl.DataFrame]

    @cached_property
    def rows(self) -> pl.DataFrame:
        """The pieces as one table, in the order of the lines."""
        rows = pl.concat(self.pieces, how="diagonal")
        return rows if rows[LINE].is_sorted() else rows.sort(LINE, maintain_order=True)

    def other(self, header: str) -> pl.Series | None:
        """A column that is none of ours, by its header."""
        names = (column(n) for n, text in enumerate(self.table.headers) if key(text) == key(header))
        return next((self.rows[name] for name in names if name in self.rows.columns), None)


def read_source(source: Source, number: int, kind: Kind, files: Files, origin: Origin) -> Iterator[Part]:
    """Each file of the project's `number`th source of this kind."""
    source = _in_our_names(source, kind, lambda cause, *keys: origin.error(cause, kind.name, number, *keys))
    matches = files.match(source.path)
    if not matches:
        cure = (
            "only {column} is a wildcard" if re.search(r"[*?]", source.path) else files.hint(source.path)[2:]
        )
        raise origin.error(f"no file matches '{source.path}'; {cure}", kind.name, number, "path")
    # Where a file's name may hold an id, the pattern stands for it in every table and message.
    placeholders = set(map(kind.ours, PLACEHOLDER.findall(source.path)))
    pattern = files.name(source.path) if kind.private and placeholders - set(kind.names) else None
    for position, (path, matched) in enumerate(matches, 1):
        from_path = {kind.ours(placeholder): text for placeholder, text in matched.items()}
        request = Request(pattern or path, source, _wanted(source, kind, from_path), kind.private)
        begin = partial(_begin, path, request, kind, from_path, files)
        try:
            reading = begin()
        except InputError as error:
            if pattern:
                error.cause += f" (file {position:,} of {len(matches):,}, in the order of their names)"
            raise
        name = reading.table.site.file if reading.table.site else request.name
        files.contents.append((f"{kind.name}.{number}", name, partial(_content, begin)))
        for option, apply in (
            ("derive", reading.derive),
            ("wide", reading.lengthen),
            ("where", reading.keep),
        ):
            try:
                apply()
            except database.QueryError as error:
                told = error.without_values() if kind.private else error
                cause = (
                    f"`{option}` fails on {request.name}, whose columns are text (cast one as x::INT): {told}"
                )
                raise origin.error(cause, kind.name, number, option) from None
        yield Part(name, reading.table, reading.pieces)


def _begin(path: str, request: Request, kind: Kind, from_path: Mapping[str, str], files: Files) -> Reading:
    if kind.name == "results" and files.is_build(path):
        table = read_site(path, request, files)
    elif request.source.key:
        raise request.error(
            "`key` is for another site's build under [[results]], and this is none; remove it"
        )
    else:
        table = read_table(files.read(path, request.name), request)
    if missing := request.missing(table.headers):
        raise request.lacks(missing, table)
    return Reading(table, request, kind, from_path)


def _content(begin: Callable[[], Reading]) -> pl.DataFrame:
    """Only a signature needs every field, so the file is read again for it rather than kept in memory."""
    with without_notices():
        return begin().content()


def _in_our_names(source: Source, kind: Kind, error: Callable[..., Exception]) -> Source:
    """The source with our spelling of each column, once it is sure that none is misspelt."""
    used = " ".join([*source.derive.values(), *source.fill_down, source.where or ""]).lower()
    named = {option: list(getattr(source, option)) for option in ("columns", "derive", "set")}
    named |= {option: PLACEHOLDER.findall(getattr(source, option) or "") for option in ("path", "wide")}
    for option, names in named.items():
        for name in names:
            unused = name not in kind.ours and name.lower() not in used
            if unused and not kind.takes_others and nearest(name, kind.columns):
                cause = f"`{option}` names the unknown column `{name}`; {suggestion(name, kind.columns)}"
                raise error(cause, option, name)
    return source.model_copy(
        update={
            option: {kind.ours(name): text for name, text in getattr(source, option).items()}
            for option in ("columns", "derive", "set")
        }
    )


def _wanted(source: Source, kind: Kind, from_path: Mapping[str, str]) -> dict[str, Callable[[str], bool]]:
    """The columns that the file itself must have."""
    supplied = {*from_path, *source.columns, *source.derive, *source.set}
    if source.wide:
        supplied |= {kind.measure, *map(kind.ours, PLACEHOLDER.findall(source.wide))}

    def ours(name: str) -> Callable[[str], bool]:
        implied = [has for other, has in kind.vocabulary.items() if not {other, kind.measure} & supplied]
        implied = implied if name in (*kind.vocabulary, kind.measure) else []
        return lambda header: (
            kind.ours(header) in (name, kind.instead.get(name)) or any(has(header) for has in implied)
        )

    def theirs(wanted: str) -> Callable[[str], bool]:
        return lambda header: key(header) == key(wanted)

    return {
        f"`{name}`": ours(name) for name in kind.required if not {name, kind.instead.get(name)} & supplied
    } | {f"'{header}'": theirs(header) for header in source.columns.values()}
