"""CSV and its relatives, with whichever separator gives the expected header.

The standard library's parser reads them all. Polars is faster, but refuses an inch mark in an unquoted cell,
splits a quoted cell that follows a space, and cannot say which row is at fault.
"""

import csv
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from io import BytesIO, StringIO, TextIOWrapper
from itertools import chain, islice

import polars as pl

from app.core.errors import InputError, TooLargeError
from app.formats.messages import quoted
from app.formats.source import Source
from app.formats.table_header import (
    HEADER_ROWS,
    Grid,
    Required,
    check_extent,
    check_header,
    header_fit,
    text_schema,
)

_SEPARATORS = ",;\t|"
_HEAD_CHARACTERS = 2**21
_BATCH_CELLS = 50_000
_ALWAYS_ALLOWED_CELLS = 200_000
_END = "\0end"  # a line put after the last, which a quote that never closes will swallow


@dataclass(frozen=True)
class _Header:
    cells: list[str]
    separator: str
    row: int


def read_delimited(source: Source, required: Required) -> tuple[Grid, str]:
    """The table, and its separator."""
    text = source.text()
    header = _find_header(source.name, text[:_HEAD_CHARACTERS], required)
    width = len(header.cells)
    _check_size(source.name, text, width)
    last = text[max(text.rfind("\n"), text.rfind("\r")) + 1 :]
    ends_mid_row = bool(last.strip()) and last.count(header.separator) < width - 1
    lines = TextIOWrapper(BytesIO(text.encode()), "utf-8")  # StringIO would take four bytes for a letter
    del text
    cells = pl.concat(_batches(_body_rows(source.name, lines, header), width))
    cells = cells.select(pl.when(pl.all() != "").then(pl.all()))
    return Grid(source.name, header.cells, cells, header.row + 1, ends_mid_row), header.separator


def _parse(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _find_header(name: str, head: str, required: Required) -> _Header:
    best = max(
        (header for separator in _SEPARATORS for header in _first_rows(head, separator)),
        key=lambda h: (header_fit(h.cells, required), any(map(str.strip, h.cells)), -h.row, len(h.cells)),
        default=_Header([], ",", 1),
    )
    check_header(name, best.cells, required)
    width = max(i for i, cell in enumerate(best.cells) if cell.strip()) + 1
    return _Header(best.cells[:width], best.separator, best.row)


def _first_rows(text: str, separator: str) -> Iterator[_Header]:
    with suppress(csv.Error):  # under a wrong separator, anything can happen
        for number, cells in enumerate(islice(_parse(StringIO(text, None), separator), HEADER_ROWS), 1):
            yield _Header(cells, separator, number)


def _check_size(name: str, text: str, width: int) -> None:
    lines = max(text.count("\n"), text.count("\r"))
    check_extent(name, lines, width)
    # Each blank line becomes a full row in memory, so a small file could ask for gigabytes.
    if lines * width > _ALWAYS_ALLOWED_CELLS + 16 * len(text):
        raise TooLargeError(f"{name}: its {lines:,} lines are nearly all empty. Delete the empty ones.")


def _body_rows(name: str, lines: Iterable[str], header: _Header) -> Iterator[list[str]]:
    """The rows below the header, each as wide as the header."""
    width, number = len(header.cells), header.row + 1
    with suppress(csv.Error):
        for cells in islice(_parse(chain(lines, [_END]), header.separator), header.row, None):
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                break
            if len(cells) == width:
                yield cells
            elif extra := "".join(cells[width:]).strip():
                raise InputError(
                    f"{name}, row {number}: the header has {width} columns, and {quoted(extra)} lies beyond "
                    f"them. Put quotes around any value that holds {quoted(header.separator)}."
                )
            else:
                yield (cells + [""] * width)[:width]
            number += 1
    raise InputError(f'{name}, row {number}: a quote (") is never closed, or a cell is far too long.')


def _batches(rows: Iterator[list[str]], width: int) -> Iterator[pl.DataFrame]:
    """The rows as frames of text. Slices of one flat list are the fastest way to columns."""
    schema = text_schema(width)
    yield pl.DataFrame(schema=schema)
    while flat := list(chain.from_iterable(islice(rows, _BATCH_CELLS // width))):
        yield pl.DataFrame([flat[column::width] for column in range(width)], schema=schema, orient="col")
