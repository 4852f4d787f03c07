"""A cache of compiled kernels that any change to the package invalidates."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from numba.core.caching import FunctionCache, IndexDataCacheFile


@cache
def hash_package_sources() -> str:
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(path.read_bytes())
    return digest.hexdigest()


class PackageCache(FunctionCache):  # type: ignore[misc]
    """Numba stamps only a kernel's own file, but helpers and constants are compiled into it."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        stamp = hash_package_sources()
        self._cache_file = IndexDataCacheFile(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, compiled: Any) -> None:
        with suppress(OSError):  # On a full disk, the kernel still runs.
            super().save_overload(signature, compiled)
