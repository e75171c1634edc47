"""Gives a frame the columns of its table, and has pandera check frames."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from inspect import get_annotations
from typing import Any

import pandera.polars as pa
import polars as pl
from pandera.config import ValidationDepth, config_context

from chexprov_schemas.studies import STUDIES
from chexprov_schemas.tables import CORE, Table, Tags
from chexprov_schemas.working import WORKING


def name_of(table: type[Table]) -> str:
    return re.sub(r"(?<=.)(?=[A-Z])", "_", table.__name__).lower()


TABLES: dict[str, type[Table]] = {name_of(table): table for table in (*CORE, *STUDIES)}
_PLAIN = {Tags: Tags.type}
_MODELS = TABLES | WORKING


def validate(model: type[pa.DataFrameModel], frame: pl.DataFrame) -> None:
    """Runs every check, although pandera's environment variables may say to run none."""
    with config_context(validation_enabled=True, validation_depth=ValidationDepth.SCHEMA_AND_DATA):
        model.validate(frame, lazy=True)


@cache
def dtypes(table: str) -> dict[str, pl.DataType]:
    """Read off the model's annotations, which is ten times as fast as having pandera build its schema."""
    hints = {
        name: hint
        for cls in _MODELS[table].__mro__[::-1]
        if issubclass(cls, Table)
        for name, hint in get_annotations(cls).items()
    }
    return dict(pl.Schema({name: _PLAIN.get(hint, hint) for name, hint in hints.items()}))


def from_rows(table: str, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """A table from dictionaries. A missing key is null, and others are left out."""
    listed = list(rows)
    return pl.DataFrame(
        [
            pl.Series(name, [row.get(name) for row in listed], dtype, strict=dtype != pl.Int64)
            for name, dtype in dtypes(table).items()
        ]
    )


def conform(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """The frame with its table's columns in order, and any others only if the table is open to them."""
    model, columns = _MODELS[table], list(dtypes(table))
    others = [] if model.Config.strict else [name for name in frame.columns if name not in columns]
    return pl.DataFrame([frame[name] for name in columns + others])
