"""Charts as inline SVG, drawn by pygal and coloured by the page's own style sheet."""

import math
from collections.abc import Callable, Sequence
from datetime import datetime
from typing import Any
from xml.etree import ElementTree

from markupsafe import Markup
from pygal import XY, StackedBar
from pygal.etree import etree
from pygal.style import Style

from trimtab.report.figures import Figures
from trimtab.report.history import Beat, drift_periods
from trimtab.report.wording import day, period

FULL, HALF, PHONE = 1040, 500, 320
PIXELS_PER_LABEL = 105
_OPTIONS = {
    "css": [], "js": [], "show_legend": False, "margin": 4, "margin_top": 10, "margin_right": 24,
    "truncate_label": -1, "style": Style(label_font_size=11, major_label_font_size=11),
}  # fmt: skip


def heartbeat_chart(beats: Sequence[Beat], threshold: float) -> Markup:
    last = len(beats) - 1
    low, high = _bounds([threshold, *(b.mean for b in beats), *(b.trend for b in beats)], 0.1, 1)
    one_day = beats[0].time[:10] == beats[-1].time[:10]
    moments = [datetime.fromisoformat(beat.time) for beat in beats]
    labels = [
        f"{moment:%H:%M}" if one_day else day(moment, moments[0], moments[-1]) for moment in moments
    ]
    bands = []
    for first, final in drift_periods(beats):
        start, end = max(first - 0.5, 0), min(final + 0.5, last)
        bands += [(start, low), (start, high), (end, high), (end, low)]

    def draw(width: int) -> Any:
        chart = _lines(width, labels, low, high, 0.1)
        chart.add("drift", bands, fill=True)
        chart.add("threshold", [(0, threshold), (last, threshold)])
        chart.add("trend", list(enumerate(beat.trend for beat in beats)))
        chart.add("mean", list(enumerate(beat.mean for beat in beats)))
        chart.add(
            "latest",
            [{"value": (last, beats[-1].mean), "label": f"{beats[-1].mean:.3f}"}],
            show_dots=True,
        )
        return chart

    summary = f"The heartbeat went from {beats[0].mean:.2f} to {beats[-1].mean:.2f}"
    return _for_each_width(draw, FULL, summary)


def trend_chart(figures: Figures, measure: str, threshold: float | None = None) -> Markup:
    """The mean `grade`, or health `score`, of each period that has one."""
    periods = [row for row in figures.periods if row[measure] is not None]
    labels = period_labels(figures, periods)
    values = [row[measure] for row in periods]
    top, step, digits = (1, 0.1, 2) if measure == "grade" else (100, 10, 0)
    low, high = _bounds([*values, threshold or top], step, top)

    def draw(width: int) -> Any:
        chart = _lines(width, labels, low, high, step)
        if threshold is not None:
            chart.add("threshold", [(0, threshold), (len(values) - 1, threshold)])
        points = [
            {"value": (index, value), "label": f"{labels[index]}: {value:.{digits}f}"}
            for index, value in enumerate(values)
        ]
        chart.add("mean", points, show_dots=True)
        return chart

    summary = f"The mean {measure} went from {values[0]:.{digits}f} to {values[-1]:.{digits}f}"
    return _for_each_width(draw, HALF, summary)


def mix_chart(figures: Figures) -> Markup:
    labels = period_labels(figures, figures.periods)

    def draw(width: int) -> Any:
        chart = StackedBar(
            width=width, height=_height(width), range=(0, 1), show_minor_x_labels=False, **_OPTIONS
        )
        chart.y_labels = [{"value": share, "label": f"{share:.0%}"} for share in (0, 0.5, 1)]
        chart.x_labels = labels
        chart.x_labels_major = [labels[index] for index in _ticks(len(labels), width)]
        for number, (category, counts) in enumerate(figures.mix.items()):
            bars = [
                {
                    "value": count / row["n"],
                    "label": f"{label}: {category}, {count:,} of {row['n']:,}",
                }
                for label, row, count in zip(labels, figures.periods, counts, strict=True)
            ]
            chart.add(f"mix-{number}", bars)
        return chart

    return _for_each_width(draw, HALF, f"Each category's share of sessions, by {figures.unit}")


def period_labels(figures: Figures, periods: Sequence[dict[str, Any]]) -> list[str]:
    first, last = figures.totals["first"], figures.totals["last"]
    return [period(row["start"], figures.unit, first, last) for row in periods]


def _lines(width: int, labels: Sequence[str], low: float, high: float, step: float) -> Any:
    chart = XY(
        width=width,
        height=_height(width),
        range=(low, high),
        xrange=(0, len(labels) - 1),
        show_dots=False,
        dots_size=3,
        **_OPTIONS,
    )
    steps = round((high - low) / step)
    levels = [low + step * index for index in range(0, steps + 1, 2 if steps > 6 else 1)]
    chart.y_labels = [{"value": level, "label": f"{level:.{int(step < 1)}f}"} for level in levels]
    ticks = {labels[index]: index for index in _ticks(len(labels), width)}
    chart.x_labels = [{"value": index, "label": label} for label, index in ticks.items()]
    return chart


def _bounds(values: Sequence[float], step: float, top: float) -> tuple[float, float]:
    low = math.floor(min(values) / step - 0.1) * step
    return max(low, 0), min(math.ceil(max(values) / step + 0.1) * step, top)


def _ticks(count: int, width: int) -> range:
    """Evenly spaced positions, of which the newest is always one."""
    stride = max(math.ceil((count - 1) / (width // PIXELS_PER_LABEL)), 1)
    return range((count - 1) % stride, count, stride)


def _height(width: int) -> int:
    return 200 if width == PHONE else 260


def _for_each_width(draw: Callable[[int], Any], width: int, summary: str) -> Markup:
    """Drawn twice, as text that is scaled down to a phone cannot be read."""
    etree.to_etree()  # pygal would switch to lxml wherever that happens to be installed.
    return _inline(draw(width), "wide", summary) + _inline(draw(PHONE), "narrow", summary)


def _inline(chart: Any, size: str, summary: str) -> Markup:
    """Only the plot: pygal's script, styles and dated comments stay out of the page."""
    drawn = chart.render_tree()
    attributes = {"viewBox": drawn.get("viewBox"), "role": "img", "aria-label": summary}
    svg = ElementTree.Element("svg", attributes | {"class": f"chart {size}"})
    svg.extend(drawn.findall("g/g[@class='plot']") + drawn.findall("g/g[@class='plot overlay']"))
    for group in svg.iter("g"):
        if (classes := group.get("class", "")).startswith("series "):
            number = int(classes.split()[1].removeprefix("serie-"))
            group.set("class", chart.raw_series[number][1]["title"])
        for note in group.findall("title") + group.findall("desc"):
            if note.get("class") == "label":
                note.tag = "title"  # The browser's own tooltip.
            else:
                group.remove(note)
    return Markup(ElementTree.tostring(svg, encoding="unicode"))
