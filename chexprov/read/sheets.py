"""Worksheets. A row's line is its row number."""

import io
import re
import zipfile
from xml.etree import ElementTree

import fastexcel
import polars as pl

from chexprov import limits
from chexprov.config.source import CELL_RANGE
from chexprov.errors import suggestion
from chexprov.names import key
from chexprov.read.table import LINE, Request, Table, as_text, column, first_fitting, from_grid

_CELL = rb'<(?:\w+:)?c\b(?=[^>]*\br="([A-Z]+)(\d+)")'
_FAR_COLUMN = re.compile(rb'\br="([A-Z]{2,})\d+"[^>]*(?<!/)>')
_FILLED_ROW = re.compile(rb'\br="[A-Z]+(\d+)"[^>]*(?<!/)>')
_ERROR_CELL = re.compile(_CELL + rb'[^>]*\bt="e"[^>]*>.*?v>(#[^<]*)', re.DOTALL)
_UNCALCULATED = re.compile(_CELL + rb'(?![^>]*\bt="str")[^>]*><f[^>]*>([^<]*)</f>(?:<v ?/>|<v></v>)?</c>')


def read_workbook(data: bytes, request: Request) -> Table:
    try:
        if zipfile.is_zipfile(io.BytesIO(data)):
            with zipfile.ZipFile(io.BytesIO(data)) as archive:
                limits.BYTES.check(sum(member.file_size for member in archive.infolist()), request.error)
        book = fastexcel.read_excel(data)
        tables = [
            (f"'{name}'", from_grid(_grid(book, name, data, request), request))
            for name in _sheet_names(book.sheet_names, request)
        ]
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise request.error(f"this is no readable workbook ({cause}); save it again as xlsx") from error
    return first_fitting(tables, request, "sheet")


def _sheet_names(names: list[str], request: Request) -> list[str]:
    sheet = request.source.sheet
    if sheet is None:
        return names
    chosen = (
        names[sheet - 1 : sheet] if isinstance(sheet, int) else [n for n in names if key(n) == key(sheet)]
    )
    if not chosen:
        raise request.error(f"there is no sheet {sheet!r}; {suggestion(str(sheet), names)}")
    return [sheet] if sheet in names else chosen[:1]


def _grid(book: fastexcel.ExcelReader, name: str, data: bytes, request: Request) -> pl.DataFrame:
    xml = _xml(data, name)
    if far := set(_FAR_COLUMN.findall(xml)):  # a sheet is read as one rectangle, however empty
        width = max(_index(letters.decode()) for letters in far) + 1
        limits.check_shape(max(map(int, _FILLED_ROW.findall(xml))), width, request.error)
    sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
    texts = sheet.to_polars()
    numbers = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = {}
    for info, text, number in zip(sheet.selected_columns, texts, numbers, strict=True):
        rounded = (text.cast(pl.Float64, strict=False) != number).fill_null(False)  # to 9 decimals
        columns[info.absolute_index] = as_text(number).zip_with(rounded, text)
    errors = _error_cells(xml)
    height = max([texts.height, *(int(row) for _, row, _ in errors)])
    columns = {index: text.extend_constant(None, height - len(text)) for index, text in columns.items()}
    for letters, row, error in errors:
        if (index := _index(letters.decode())) in columns:
            columns[index].scatter(int(row) - 1, error.decode())

    left, top, right, bottom = "A", "", "ZZZ", ""
    if corners := CELL_RANGE.fullmatch(request.source.range or ""):
        left, top, right, bottom = corners.groups("")
    inside = [text for index, text in columns.items() if _index(left) <= index <= _index(right)]
    grid = pl.DataFrame(
        {LINE: pl.int_range(1, height + 1, eager=True)}
        | {column(position): text for position, text in enumerate(inside)}
    )
    return grid.filter(pl.col(LINE).is_between(int(top or 1), int(bottom or height)))


def _xml(data: bytes, sheet: str) -> bytes:
    """A worksheet of an xlsx file; nothing for other formats."""
    if not zipfile.is_zipfile(io.BytesIO(data)):
        return b""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return b""
        entries = ElementTree.fromstring(archive.read("xl/workbook.xml")).iterfind(".//{*}sheet")
        attributes = next(entry.attrib for entry in entries if entry.get("name") == sheet)
        link = next(value for name, value in attributes.items() if name.endswith("}id"))
        links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        target = next(entry.attrib["Target"] for entry in links if entry.get("Id") == link)
        return archive.read("xl/" + target.removeprefix("/").removeprefix("xl/"))


def _error_cells(xml: bytes) -> list[tuple[bytes, bytes, bytes]]:
    """Column, row and text of errors, and of formulas without a value. fastexcel gives both as empty."""
    errors = _ERROR_CELL.findall(xml) if b't="e"' in xml else []
    formulas = _UNCALCULATED.findall(xml) if b"</f>" in xml else []
    return errors + [(letters, row, b"=%b, never calculated" % text) for letters, row, text in formulas]


def _index(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**power for power, letter in enumerate(letters.upper()[::-1])) - 1
