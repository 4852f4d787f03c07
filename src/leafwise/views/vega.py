"""Vega-Lite layers, drawn to SVG so that a chart needs no script."""

import re
from typing import Any

import polars as pl
import vl_convert
from markupsafe import Markup

from leafwise.views.chart_engine import render_svg
from leafwise.views.palette import NEUTRAL
from leafwise.words import printable

Spec = dict[str, Any]

_WIDTH, _HEIGHT = 270, 220
_TEXT = {
    "labelColor": "#59636e",
    "labelFontSize": 11,
    "titleFontSize": 12,
    "titleFontWeight": "normal",
}
_AXIS = {"titleColor": "#1f2328", "titlePadding": 10, "gridColor": "#eaedf0"}
_CONFIG = {
    "font": "system-ui, sans-serif",
    "background": "transparent",
    "view": {"stroke": None},
    "axis": _TEXT | _AXIS | {"domain": False, "ticks": False, "labelPadding": 6, "tickCount": 5},
    "legend": _TEXT | {"orient": "top", "title": None, "symbolType": "stroke", "offset": 6},
}


def axis(title: str, *, share: bool = False, **scale: Any) -> Spec:
    return {
        "title": title,
        "axis": {"format": "%" if share else ",~f", "labelOverlap": True},
        "scale": scale,
    }


def layer(frame: pl.DataFrame, mark: Spec, **more: Spec) -> Spec:
    """The frame's first two columns go across and up. A column `tip` becomes the tooltips."""
    frame = frame.rename(dict(zip(frame.columns, "xy", strict=False))).drop_nans(["x", "y"])
    encoding = {name: {"field": name, "type": "quantitative"} for name in "xy"} | more
    if "tip" in frame.columns:
        encoding["description"] = {"field": "tip"}
    mark = mark | {"aria": "tip" in frame.columns}
    return {"data": {"values": frame.to_dicts()}, "mark": mark, "encoding": encoding}


def line(frame: pl.DataFrame, colour: str) -> Spec:
    return layer(
        frame[:, :2], {"type": "line", "color": colour, "strokeWidth": 2.2, "order": False}
    )


def lines(
    frames: dict[str, pl.DataFrame], colours: tuple[str, ...], *, points: bool = False
) -> Spec:
    named = (f.select(x=pl.nth(0), y=pl.nth(1), name=pl.lit(name)) for name, f in frames.items())
    colour = {"field": "name", "scale": {"domain": list(frames), "range": colours}}
    mark = {"type": "line", "strokeWidth": 2.2, "order": False, "point": points}
    return layer(pl.concat(named), mark, color=colour)


def guide(*points: tuple[float, float]) -> Spec:
    """A dashed line to compare with."""
    mark = {"type": "line", "color": NEUTRAL, "strokeDash": [4, 4], "strokeWidth": 1}
    return layer(pl.DataFrame(points, {"x": float, "y": float}, orient="row"), mark)


def panel(
    x: Spec, y: Spec, *layers: Spec, size: tuple[int, int] = (_WIDTH, _HEIGHT), title: str = ""
) -> Spec:
    for one in layers:
        for name, given, length in (("x", x, size[0]), ("y", y, size[1] + 30)):
            one["encoding"][name] |= given | {"axis": given["axis"] | {"titleLimit": length}}
    heading = {"text": printable(title), "fontSize": 12, "fontWeight": 600, "anchor": "start"}
    return {"width": size[0], "height": size[1], "layer": layers, "title": heading if title else ""}


def draw(x: Spec, y: Spec, *layers: Spec, size: tuple[int, int] = (_WIDTH, _HEIGHT)) -> Markup:
    return _svg(panel(x, y, *layers, size=size))


def sheet(panels: list[Spec], title: str, columns: int = 2) -> Markup:
    """Panels side by side, as a picture that can stand alone."""
    heading = {"text": printable(title), "fontSize": 17, "anchor": "start", "offset": 14}
    layout = {"columns": columns, "spacing": 26, "padding": 14, "background": "white"}
    return _svg({"concat": panels, "title": heading} | layout)


def as_png(svg: str) -> bytes:
    return vl_convert.svg_to_png(svg, scale=2)


def _svg(spec: Spec) -> Markup:
    svg = render_svg(spec | {"config": _CONFIG})
    return Markup(
        re.sub(r'<path aria-label="([^"]*)"([^>]*)/>', r"<path\2><title>\1</title></path>", svg)
    )
