"""From a file's bytes to UTF-8."""

import codecs
import gzip
import io
import zlib
from collections import deque
from contextlib import suppress

from charset_normalizer import from_bytes

from leafwise.errors import InputError
from leafwise.tables.limits import check_unpacked
from leafwise.tables.options import ReadOptions
from leafwise.threads import spans


def gunzip(name: str, packed: bytes) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(packed)) as stream:
            while chunk := stream.read(2**24):
                unpacked.write(chunk)
                check_unpacked(name, len(packed), unpacked.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{name} is a damaged gzip file ({error}). Get a new copy.") from error
    return unpacked.getvalue()


def as_utf8(name: str, data: bytes, options: ReadOptions) -> bytes:
    if options.encoding:
        try:
            return str(data, options.encoding).removeprefix("\ufeff").encode()
        except (LookupError, UnicodeError) as error:
            raise InputError(f"Cannot read {name} as {options.encoding}: {error}.") from error
    with suppress(UnicodeDecodeError):  # What is UTF-8 already needs no copy.
        deque(codecs.iterdecode((data[part] for part in spans(len(data), 2**16)), "utf-8"), 0)
        return data[3:] if data[:3] == codecs.BOM_UTF8 else data
    text = from_bytes(data, cp_isolation=["utf_16", options.like.encoding or "cp1252"]).best()
    if text is None:
        raise InputError(
            f"{name} is not text in UTF-8, UTF-16 or Windows-1252. If it is a table, name its "
            "encoding, such as --encoding cp1251."
        )
    return str(text).encode()
