"""Draws the speed-ups as an SVG: a panel of bars per measure, each on a scale of its own."""

from collections.abc import Sequence
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from bench.markdown import figure
from bench.results import SPEED_UP, Results, Row

_PANELS_ACROSS = 2
_PANEL_WIDTH = 440
_LABEL_WIDTH = 110
_BARS_WIDTH = 260
_HEADING_HEIGHT = 52
_ROW_HEIGHT = 22
_BAR_HEIGHT = 15
_MARGIN = 16

_STYLE = """
text { font: 12px sans-serif; fill: #1f2328 }
.title { font-size: 14px; font-weight: bold }
.note { fill: #59636e }
.job { text-anchor: end }
.paper { fill: #ffffff }
.ahead { fill: #2f6fbf }
.behind { fill: #c9541a }
.level { stroke: #1f2328; stroke-dasharray: 3 2 }
"""


def _add(parent: Element, tag: str, kind: str, text: str | None = None, **lengths: float) -> None:
    attributes = {name: f"{length:.1f}" for name, length in lengths.items()}
    SubElement(parent, tag, {"class": kind, **attributes}).text = text


def _draw_panel(panel: Element, rows: Sequence[Row]) -> None:
    _add(panel, "text", "title", rows[0].finding.measure.title, x=0, y=16)
    _add(panel, "text", "note", f"{rows[0].workload}; times as fast as the faster peer (dashed)", x=0, y=34)
    scale = _BARS_WIDTH / max(1, *(row.finding.value for row in rows))
    for index, row in enumerate(rows):
        value = row.finding.value
        top = _HEADING_HEIGHT + index * _ROW_HEIGHT
        kind = "ahead" if value >= 1 else "behind"
        _add(panel, "text", "job", row.job, x=_LABEL_WIDTH - 8, y=top + 12)
        _add(panel, "rect", kind, x=_LABEL_WIDTH, y=top, width=value * scale, height=_BAR_HEIGHT)
        _add(panel, "text", "value", f"{figure(value)}x", x=_LABEL_WIDTH + max(1, value) * scale + 6, y=top + 12)
    level = _LABEL_WIDTH + scale
    _add(
        panel, "line", "level", x1=level, x2=level, y1=_HEADING_HEIGHT - 5, y2=_HEADING_HEIGHT + len(rows) * _ROW_HEIGHT
    )


def render_chart(results: Results) -> str:
    tables = [rows for rows in results.tables() if rows[0].finding.measure.heading == SPEED_UP]
    panel_height = _HEADING_HEIGHT + max(map(len, tables), default=0) * _ROW_HEIGHT + _MARGIN
    width = _MARGIN + min(len(tables), _PANELS_ACROSS) * _PANEL_WIDTH
    height = _MARGIN + -(-len(tables) // _PANELS_ACROSS) * panel_height
    svg = Element("svg", xmlns="http://www.w3.org/2000/svg", width=str(width), height=str(height))
    svg.set("viewBox", f"0 0 {width} {height}")
    SubElement(svg, "title").text = "refold's speed over the faster of DuckDB and Polars"
    SubElement(svg, "style").text = _STYLE
    _add(svg, "rect", "paper", width=width, height=height)
    for index, rows in enumerate(tables):
        down, across = divmod(index, _PANELS_ACROSS)
        corner = f"translate({_MARGIN + across * _PANEL_WIDTH} {_MARGIN + down * panel_height})"
        _draw_panel(SubElement(svg, "g", transform=corner), rows)
    ElementTree.indent(svg)
    return ElementTree.tostring(svg, encoding="unicode") + "\n"
