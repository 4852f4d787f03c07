"""Where a table was read from."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Origin:
    """Empty for a frame that was passed in."""

    location: Path | str = ""
    """An absolute path or glob; or the name of a database, Spark table or example."""
    selection: str = ""
    """The sheet, table or query."""
    files: tuple[Path, ...] = ()
