"""What each key of a source does to one file's table."""

from collections.abc import Mapping

import polars as pl

from chexprov import database
from chexprov.conditions import with_every_spelling
from chexprov.config.source import PLACEHOLDER
from chexprov.errors import listing, notice, suggestion
from chexprov.names import key
from chexprov.read.kind import Kind
from chexprov.read.table import LINE, Request, Table, as_text, column
from chexprov.read.wide import melt


def _stripped(rows: pl.DataFrame) -> pl.DataFrame:
    """The fields without spaces at their ends, and null if empty. Only columns that change are copied."""
    fields = pl.exclude(LINE)
    changes = fields.str.strip_chars().str.len_bytes() < fields.str.len_bytes().clip(lower_bound=1)
    found = rows.lazy().select(changes.any()).collect(engine="streaming").row(0, named=True)
    return rows.with_columns(
        pl.col(name).str.strip_chars().replace("", None) for name in found if found[name]
    )


class Reading:
    """A table on its way. Each column keeps its number, and one of ours also bears our name.

    Making one applies `columns`, `fill_down` and `ignore`; `derive`, `lengthen` and `keep` follow.
    They leave the `pieces` of the long table: one for each column of a wide one.
    """

    def __init__(self, table: Table, request: Request, kind: Kind, from_path: Mapping[str, str]) -> None:
        self.table, self.request, self.kind, self.source = table, request, kind, request.source
        self.headers = {column(position): header for position, header in enumerate(table.headers)}
        self.from_path = from_path

        rows = table.rows
        if rows.height:
            rows = _stripped(rows.select(LINE, *self.headers))
            rows = rows.filter(pl.any_horizontal(pl.col(*self.headers).is_not_null()))
        if not rows.height:
            raise request.error("the table has no rows; export it again", table.header_line)

        named = {ours: self._under(theirs) for ours, theirs in self.source.columns.items()}
        ignored = set(map(key, self.source.ignore))
        free = {n: h for n, h in self.headers.items() if n not in named.values() and key(h) not in ignored}
        self.spare = {name: header for name, header in free.items() if header not in kind.ours}
        """The columns that `wide` may take."""
        for ours in kind.columns:
            if ours not in named and (names := [n for n, h in free.items() if kind.ours(h) == ours]):
                named[ours] = self._only([n for n in names if key(free[n]) == key(ours)] or names)
        if absent := [repr(h) for h in self.source.ignore if key(h) not in map(key, table.headers)]:
            notice(f"{request.name}: there is no column {listing(absent)} to ignore")

        down = {named.get(kind.ours(name)) or self._under(name) for name in self.source.fill_down}
        self.rows = rows.with_columns(pl.col(name).forward_fill() for name in down).with_columns(
            *(pl.col(name).alias(ours) for ours, name in named.items() if ours not in from_path),
            *(pl.lit(text).alias(ours) for ours, text in from_path.items()),
        )

    def _under(self, header: str) -> str:
        """The column under a header. Of those without a header, the first."""
        names = [name for name, text in self.headers.items() if key(text) == key(header)]
        if not names:
            cause = f"there is no column '{header}'; {suggestion(header, self.headers.values())}"
            raise self.request.error(cause, self.table.header_line)
        return self._only(names if key(header) else names[:1])

    def _only(self, names: list[str]) -> str:
        if len(names) > 1:
            headers = " and ".join(f"'{self.headers[name]}'" for name in names[:2])
            cause = f"the headers {headers} name the same column; rename one, or give `header` and `skip`"
            raise self.request.error(cause, self.table.header_line)
        return names[0]

    def content(self) -> pl.DataFrame:
        """Every field, under names that do not depend on the order of the columns."""
        labels: dict[str, str] = {}
        for name, header in self.headers.items():
            label = "#" + key(header)
            while label in labels:
                label += "#"
            labels[label] = name
        return self.rows.select(*self.from_path, **labels)

    def _scope(self, rows: pl.DataFrame) -> pl.DataFrame:
        """The rows as SQL sees them: our names, and the file's headers where they are free."""
        names = {name.lower(): (name, name) for name in rows.columns if not name.startswith("#")}
        for name, header in self.headers.items():
            if header and name in rows.columns:
                names.setdefault(header.lower(), (header, name))
        return rows.select(LINE, *(pl.col(name).alias(shown) for shown, name in names.values()))

    def derive(self) -> None:
        if not (derive := self.source.derive):
            return
        columns = ", ".join(f"(\n{sql}\n) AS {database.quoted(name)}" for name, sql in derive.items())
        sql = f'SELECT "{LINE}", {columns} FROM source ORDER BY 1'
        derived = database.query(sql, {"source": self._scope(self.rows)}).drop(LINE)
        if derived.shape != (self.rows.height, len(derive)):
            raise database.QueryError("each expression must give one value for each row")
        self.rows = self.rows.with_columns(as_text(v).str.strip_chars().replace("", None) for v in derived)
        self.spare = {name: h for name, h in self.spare.items() if key(h) not in map(key, derive)}

    def lengthen(self) -> None:
        """Applies `wide` and `set`, after which every required column must be there."""
        self.pieces = [self.rows]
        if pattern := self.source.wide or self._implied_wide():
            for name in (self.kind.measure, *map(self.kind.ours, PLACEHOLDER.findall(pattern))):
                if name in self.rows.columns:
                    cause = f"both `wide` and a column give `{name}`; remove one, or `ignore` the column"
                    raise self.request.error(cause, self.table.header_line)
            for header in self.spare.values():
                self._under(header)
            self.pieces = melt(self.rows, self.spare, pattern, self.kind, self.request)
        for name in self.source.set:
            if name in self.rows.columns and (many := self.rows[name].n_unique()) > 1:
                notice(f"{self.request.name}: `set` replaces {many:,} different values of `{name}`")
        has = {*self.pieces[0].columns, *self.source.set}
        filled = {
            name: pl.col(name).fill_null(text) for name, text in self.kind.defaults.items() if name in has
        }
        filled |= {name: pl.lit(text) for name, text in self.source.set.items()}
        self.pieces = [piece.with_columns(**filled) for piece in self.pieces]
        if missing := [f"`{n}`" for n in self.kind.required if not {n, self.kind.instead.get(n)} & has]:
            raise self.request.lacks(missing, self.table)

    def _implied_wide(self) -> str | None:
        """`{metric}`, for a table that has a column for each metric and none for metric or value."""
        ends = ["", *(key(end) for ends in self.kind.companions.values() for end in ends)]
        for name, has in self.kind.vocabulary.items():
            if not {name, self.kind.measure} & {*self.rows.columns, *self.source.set}:
                known = {key(header) + end for header in self.spare.values() if has(header) for end in ends}
                if others := [repr(h) for h in self.spare.values() if h and key(h) not in known]:
                    notice(f"{self.request.name}: left out the columns {listing(others)}: no such {name}")
                self.spare = {n: header for n, header in self.spare.items() if key(header) in known}
                return f"{{{name}}}"
        return None

    def keep(self) -> None:
        """Applies `where`. It compares our columns of numbers as such if the condition needs that."""
        if not (condition := self.source.where):
            return
        rows = pl.concat(self.pieces, how="diagonal")
        scope, numbers = self._scope(rows), self.kind.numbers
        condition = with_every_spelling(condition, scope, self.kind.names)
        try:
            kept = database.holds(condition, scope, "source", {})
        except database.QueryError:
            scope = scope.with_columns(numbers[n](scope[n]).alias(n) for n in numbers if n in scope.columns)
            kept = database.holds(condition, scope, "source", {})
        size = self.rows.height
        self.pieces = [piece.filter(kept.slice(n * size, size)) for n, piece in enumerate(self.pieces)]
