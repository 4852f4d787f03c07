"""Vega-Lite to SVG, through the JavaScript engine in vl-convert."""

import mmap
import sys
from functools import cache
from typing import Any

lazy import vl_convert

from leafwise import progress
from leafwise.errors import InputError

_ADDRESS_SPACE_BYTES = 66 * 2**30
"""What V8 reserves as it starts. It aborts the process if the reservation fails."""
_UNAVAILABLE = (
    "Charts are left out: their engine reserves 66 GB of address space, which is over this "
    "process's limit (ulimit -v)."
)


@cache
def is_chart_engine_available() -> bool:
    if sys.platform != "linux":
        return True
    try:
        mmap.mmap(-1, _ADDRESS_SPACE_BYTES, flags=mmap.MAP_PRIVATE, prot=0).close()
    except OSError:
        progress.tell(_UNAVAILABLE)
        return False
    return True


def start_chart_engine() -> None:
    render_svg({"mark": "point"})


def render_svg(specification: dict[str, Any]) -> str:
    """Without the engine, a placeholder that says why."""
    if is_chart_engine_available():
        return vl_convert.vegalite_to_svg(specification, allowed_base_urls=[])
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="300" height="24">'
        '<text y="16" font-size="12" fill="#59636e">'
        "No chart: the address space is limited (ulimit -v).</text></svg>"
    )


def require_chart_engine() -> None:
    """For output that is nothing but a chart."""
    if not is_chart_engine_available():
        raise InputError("A picture needs a higher limit on the address space. Raise ulimit -v.")
