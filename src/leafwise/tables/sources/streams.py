"""Files read a piece at a time."""

import codecs
import gzip
import math
import re
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from leafwise.errors import InputError
from leafwise.files import FileVersion, get_file_version, require_unchanged
from leafwise.tables import limits
from leafwise.tables.names import match_name
from leafwise.tables.options import ReadOptions
from leafwise.tables.sources.decoding import as_utf8
from leafwise.tables.sources.files import (
    format_of,
    read_file,
    read_file_head,
    read_text,
    with_columns_of,
)
from leafwise.tables.sources.records import parquet_pieces, parquet_shape
from leafwise.tables.table import Table

PIECE_BYTES = 2**24
_OPENING_LINES = 200
_BYTES_TO_A_CELL = 24
_TEXT_GROWTH, _PACKING = 5, 5


def bytes_needed(paths: Iterable[Path]) -> int:
    """Roughly, to hold and learn from these files. One that is amiss is left for its reader."""

    def of_file(path: Path) -> int:
        head = read_file_head(path)
        if format_of(head) == "parquet":
            with require_unchanged(path, get_file_version(path)):
                return math.prod(parquet_shape(path.name, path)) * _BYTES_TO_A_CELL
        packing = _PACKING if _is_packed(head) else 1
        return path.stat().st_size * _TEXT_GROWTH * packing if head else 0

    return sum(map(of_file, paths))


def file_pieces(
    versions: Mapping[Path, FileVersion | None], options: ReadOptions
) -> Iterator[Table]:
    """Every pass over the files must find the same `versions`."""
    first = None
    for path, version in versions.items():
        like_first = options if first is None else replace(options, like=first.layout)
        for number, piece in enumerate(_read_unchanged_pieces(path, version, like_first)):
            first = piece if first is None else first
            limits.check_cells(piece.name, piece.cells)
            if number == 0:
                with_columns_of(first, piece)
            cells = piece.raw.rename({n: match_name(n, first.names) or n for n in piece.names})
            yield replace(piece, cells=cells, options=options, reread=None)


def _read_unchanged_pieces(
    path: Path, version: FileVersion | None, options: ReadOptions
) -> Iterator[Table]:
    pieces = _pieces_of(path, options)
    while True:
        with require_unchanged(path, version):
            piece = next(pieces, None)
        if piece is None:
            return
        yield piece


def _is_packed(head: bytes) -> bool:
    return head.startswith(b"\x1f\x8b")


def _pieces_of(path: Path, options: ReadOptions) -> Iterator[Table]:
    head = read_file_head(path)
    if (kind := format_of(head)) == "parquet":
        yield from parquet_pieces(path.name, path, options)
    elif kind != "text" or not head:
        yield read_file(path, options)
    else:
        try:
            yield from _text_pieces(path, _chunks(path, head, options), options)
        except (OSError, EOFError, zlib.error, UnicodeError, LookupError) as error:
            raise InputError(f"Cannot read {path.name}: {error}.") from error


def _chunks(path: Path, head: bytes, options: ReadOptions) -> Iterator[bytes]:
    """UTF-8, cut after whole rows."""
    with gzip.open(path) if _is_packed(head) else path.open("rb") as file:
        raw: Iterable[bytes] = iter(partial(file.read, PIECE_BYTES), b"")
        is_wide = file.peek(2)[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
        if encoding := options.encoding or ("utf-16" if is_wide else None):
            raw = (text.encode() for text in codecs.iterdecode(raw, encoding))
        rest, plain = b"", replace(options, encoding=None)
        for more in raw:
            end = _last_row_end(rest := rest + more)
            if end:
                yield as_utf8(path.name, rest[:end], plain)
            elif len(rest) > 4 * PIECE_BYTES + limits.LONGEST_CELL:
                raise InputError(f"{path.name} has a row of over {len(rest):,} bytes.")
            rest = rest[end:]
        if rest.strip():
            yield as_utf8(path.name, rest, plain)


def _last_row_end(data: bytes) -> int:
    """After the last line break outside quotes; after a stray quote, simply the last."""
    mark = b"\n" if b"\n" in data else b"\r"
    last = end = data.rfind(mark) + 1
    quotes = data.count(b'"', 0, end)
    while quotes % 2 and end > max(0, last - limits.LONGEST_CELL):
        earlier = data.rfind(mark, 0, end - 1) + 1
        quotes, end = quotes - data.count(b'"', earlier, end), earlier
    return end if end and not quotes % 2 else last


def _text_pieces(path: Path, chunks: Iterator[bytes], options: ReadOptions) -> Iterator[Table]:
    """Each chunk is read between rows from the file's opening, so it looks like the whole file.

    The titles and header then come first, and no row is taken for a footnote but at the true end.
    """
    chunk, following = next(chunks, b""), next(chunks, None)
    if following is None:
        yield read_text(path, chunk, options)
        return
    if format_of(chunk[:4096]) == "arff" or re.match(rb"\s*\[\s*\{", chunk):  # Or a JSON array.
        yield read_file(path, options)
        return
    lines = chunk.splitlines(keepends=True)[: (options.skip or 0) + _OPENING_LINES]
    opening = (text := b"".join(lines))[: _last_row_end(text)]
    whole_rows = (
        line for line in opening.splitlines(keepends=True)[-20:] if line.count(b'"') % 2 == 0
    )
    closing = max(
        whole_rows, key=lambda line: (sum(map(line.count, b",;\t|")), len(line)), default=b""
    )
    alone = read_text(path, opening + closing, options)
    options = replace(options, delimiter=alone.layout.delimiter, header=alone.layout.header)
    before, start, done = b"", 0, 0
    while True:
        try:
            table = read_text(path, before + chunk + (closing if following else b""), options)
        except InputError as error:
            raise InputError(_further_on(str(error), done - start)) from None
        cells = table.cells[start : len(table) - bool(following and closing)]
        notes = tuple(_further_on(note, done - start) for note in table.source_notes)
        yield replace(table, cells=cells, source_notes=notes)
        if following is None:
            return
        before, start, done = opening, len(alone) - bool(closing), done + len(cells)
        chunk, following = following, next(chunks, None)


def _further_on(message: str, rows: int) -> str:
    """With the row that it names counted from the start of the file, and not of a chunk."""
    place = r"\b([Rr]ow|Line) ([0-9]{1,3}(,[0-9]{3})*)\b"
    return re.sub(
        place, lambda at: f"{at[1]} {int(at[2].replace(',', '')) + rows:,}", message, count=1
    )
