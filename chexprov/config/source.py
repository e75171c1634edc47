"""The keys of a source, in the order in which they apply."""

import re
from typing import Annotated

from pydantic import Field, StringConstraints, field_validator

from chexprov.config.base import Count, Printed, Section, Text

Column = Annotated[str, StringConstraints(pattern=r"^\w[\w ]*$")]
PLACEHOLDER = re.compile(r"\{(\w+)\}")
IDS = ("image", "patient", "reader", "digest")
CELL_RANGE = re.compile(r"\$?([A-Z]{1,3})\$?([1-9]\d*)?:\$?([A-Z]{1,3})\$?([1-9]\d*)?", re.IGNORECASE)


class Source(Section):
    """A file, or a pattern of files, and how to read it. The keys apply in this order."""

    path: Text
    """Absolute, or relative to the project file. A `{column}` matches within one path segment and
    fills that column. Nothing else is a wildcard."""
    key: Text | None = None
    """Where `path` is the folder of another site's build: the public key that must have signed it."""
    encoding: Text = "utf-8"
    """The encoding of a text file."""
    separator: str | None = None
    """The character between fields. By default whichever of comma, semicolon and tab gives the columns."""
    sheet: Text | Annotated[int, Field(ge=1)] | None = None
    """The worksheet, by name or by number from 1 among the visible ones. By default the first visible one
    that has the columns."""
    range: str | None = None
    """The worksheet's cells, header included, such as `B3:F40` or `B3:F`."""
    table: Annotated[int, Field(ge=1)] | None = None
    """Which pipe table of a Markdown file, from 1. By default the first that has the columns."""
    header: Annotated[list[str], Field(min_length=1)] | None = None
    """Column names for a file without them."""
    skip: Count = 0
    """Lines to skip first."""
    columns: dict[Column, str] = {}
    """Our name = their header. `""` is a column without a header. `wide` takes any other name, such as a
    metric's, for the column's header."""
    fill_down: list[Text] = []
    """Columns whose blank cells repeat the one above."""
    derive: dict[Column, Text] = {}
    """Our name = a SQL expression over the row's text. In a file about images, `unnest` makes a row for
    each item of a list."""
    ignore: list[str] = []
    """Headers to leave out."""
    wide: Text | None = None
    """A pattern for the remaining headers, such as `{finding}` or `{metric}_{stratum}`. Their fields
    are the values."""
    set: dict[Column, Printed] = {}
    """Constant columns."""
    where: Text | None = None
    """A SQL condition on our column names. Other rows are left out, and counted in a notice."""
    percent: bool | list[Text] = False
    """Whether values are percentages without the sign, or a list of the metrics whose values are."""

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, encoding: str) -> str:
        try:
            "a".encode(encoding)
        except LookupError:
            raise ValueError(f"'{encoding}' is no encoding; try utf-8, utf-16 or cp1252") from None
        return encoding

    @field_validator("separator")
    @classmethod
    def _one_character(cls, separator: str | None) -> str | None:
        if separator is not None and not re.fullmatch(r"[\t !#-~]", separator):
            raise ValueError(r'give one ASCII character that is no quote; a tab is "\t", in double quotes')
        return separator

    @field_validator("range")
    @classmethod
    def _two_corners(cls, cells: str | None) -> str | None:
        if cells is not None and not CELL_RANGE.fullmatch(cells):
            raise ValueError("give two corners, such as B3:F40")
        return cells

    @field_validator("wide")
    @classmethod
    def _has_placeholder(cls, pattern: str | None) -> str | None:
        if pattern is not None and not PLACEHOLDER.search(pattern):
            raise ValueError('say what the headers are, such as "{finding}" or "{metric}_{stratum}"')
        return pattern
