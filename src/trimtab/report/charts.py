"""Charts as inline SVG, drawn by pygal and coloured by the page's own style sheet."""

import math
from collections.abc import Sequence
from datetime import datetime
from typing import Any
from xml.etree.ElementTree import Element, SubElement, tostring

from markupsafe import Markup
from pygal import XY, StackedBar  # type: ignore[import-untyped]
from pygal.etree import etree  # type: ignore[import-untyped]

from trimtab.report.figures import Figures, Row
from trimtab.report.history import Beat, Mark, drift_periods
from trimtab.report.wording import day, grade, period

# The most labels on a chart's x-axis. The style sheet hides some of them on a phone.
FULL_WIDTH_LABELS, HALF_WIDTH_LABELS = 7, 5
_OPTIONS = {
    "width": 600, "height": 250, "margin": 0, "css": [], "js": [], "show_legend": False,
    "truncate_label": -1, "show_dots": False, "dots_size": 3,
}  # fmt: skip


def heartbeat_chart(beats: Sequence[Beat], threshold: float, marks: Sequence[Mark]) -> Markup:
    means, trends = [beat.mean for beat in beats], [beat.trend for beat in beats]
    times = [datetime.fromisoformat(beat.time) for beat in beats]
    one_day = times[0].date() == times[-1].date()
    last = len(beats) - 1
    ticks = {
        f"{times[index]:%H:%M}" if one_day else day(times[index], times[0], times[-1]): index
        for index in (last * n // (FULL_WIDTH_LABELS - 1) for n in range(FULL_WIDTH_LABELS))
    }
    chart = _lines(ticks, [threshold, *means, *trends], top=1)
    low, high = chart.config.range
    for first, final in drift_periods(beats):
        start, end = max(first - 0.5, 0), min(final + 0.5, last)
        chart.add("drift", [(start, low), (start, high), (end, high), (end, low)], fill=True)
    chart.add("threshold", [(0, threshold), (last, threshold)])
    chart.add("trend", list(enumerate(trends)))
    chart.add("mean", list(enumerate(means)))
    first_mean, last_mean = (grade(means[at], 3, threshold=threshold) for at in (0, -1))
    chart.add("latest", [{"value": (last, means[-1]), "label": last_mean}], show_dots=True)
    svg = _inline(chart, f"The heartbeat went from {first_mean} to {last_mean}")
    # The plot has equal margins, and the only dot is at its right-hand end.
    right = float(next(svg.iter("circle")).attrib["cx"].rstrip("%"))
    for mark in sorted(marks, key=lambda mark: mark.number is not None):
        svg.append(_pin(mark, f"{100 - right + (2 * right - 100) * mark.position / last:.2f}%"))
    return _markup(svg)


def _pin(mark: Mark, x: str) -> Element:
    """A numbered line for a change that the page lists, and a tick for any other."""
    pin = Element("g", {"class": f"pin {mark.change.verdict}"})
    SubElement(pin, "title").text = f"{mark.change.time:%Y-%m-%d}: {mark.change.title}"
    SubElement(pin, "line", x1=x, x2=x, y1="0", y2="100%" if mark.number else "8")
    if mark.number:
        link = SubElement(pin, "a", href=f"#change-{mark.number}", tabindex="-1")
        SubElement(link, "circle", cx=x, cy="-8", r="9")
        SubElement(link, "text", x=x, y="-4").text = str(mark.number)
    return pin


def trend_chart(figures: Figures, measure: str, threshold: float | None = None) -> Markup:
    """A chart of the average `grade`, or health `score`, in each period that has one."""
    periods = [row for row in figures.periods if row[measure] is not None]
    labels, values = period_labels(figures, periods), [row[measure] for row in periods]
    ticks = {labels[index]: index for index in _ticks(len(labels))}
    # Keep reference values in view, or a drop of a point or two would look huge.
    top, digits, in_view = (100, 0, [75, 100]) if threshold is None else (1, 2, [threshold])
    chart = _lines(ticks, values + in_view, top)
    if threshold is not None:
        chart.add("threshold", [(0, threshold), (len(values) - 1, threshold)])
    shown = [grade(value, digits, threshold=threshold or 0) for value in values]
    points = [
        {"value": (index, value), "label": f"{labels[index]}: {shown[index]}"}
        for index, value in enumerate(values)
    ]
    chart.add("mean", points, show_dots=True)
    return _markup(_inline(chart, f"The mean {measure} went from {shown[0]} to {shown[-1]}"))


def mix_chart(figures: Figures) -> Markup:
    labels = period_labels(figures, figures.periods)
    chart = StackedBar(range=(0, 1), show_minor_x_labels=False, **_OPTIONS)
    chart.y_labels = [{"value": share, "label": f"{share:.0%}"} for share in (0, 0.5, 1)]
    chart.x_labels = labels
    chart.x_labels_major = [labels[index] for index in _ticks(len(labels))]
    sizes = [row["n"] for row in figures.periods]
    for number, (category, counts) in enumerate(figures.mix.items()):
        bars = [
            {"value": count / size or None, "label": f"{label}: {category}, {count:,} of {size:,}"}
            for label, size, count in zip(labels, sizes, counts, strict=True)
        ]
        chart.add(f"mix-{number}", bars)
    return _markup(_inline(chart, f"Each category's share of sessions, by {figures.unit}"))


def period_labels(figures: Figures, periods: Sequence[Row]) -> list[str]:
    first, last = figures.periods[0]["start"], figures.periods[-1]["start"]
    return [period(row["start"], figures.unit, first, last) for row in periods]


def _lines(ticks: dict[str, int], in_view: Sequence[float], top: float) -> Any:
    """An empty line chart whose y-axis covers `in_view`, rounded outwards to tenths of `top`."""
    low = max(math.floor(10 * min(in_view) / top - 0.1), 0)
    high = min(math.ceil(10 * max(in_view) / top + 0.1), 10)
    chart = XY(range=(low * top / 10, high * top / 10), **_OPTIONS)
    levels = [tenth * top / 10 for tenth in range(low, high + 1, 2 if high - low > 6 else 1)]
    chart.y_labels = [{"value": level, "label": f"{level:.{int(top == 1)}f}"} for level in levels]
    chart.x_labels = [{"value": index, "label": label} for label, index in ticks.items()]
    return chart


def _ticks(count: int) -> range:
    """Evenly spaced positions for labels, always including the last."""
    stride = max(math.ceil((count - 1) / (HALF_WIDTH_LABELS - 1)), 1)
    return range((count - 1) % stride, count, stride)


def _inline(chart: Any, summary: str) -> Element:
    """The plot alone, without pygal's script and styles, made to fit any width.

    Lines and bars stretch. Text and dots are placed by percentage instead, so that they keep
    their size and shape from a phone to a desktop.
    """
    etree.to_etree()  # pygal would switch to lxml wherever that happens to be installed.
    drawn = chart.render_tree()
    plot, dots = (drawn.find(f"g/g[@class='{name}']") for name in ("plot", "plot overlay"))
    for layer in (plot, dots):
        _tidy(layer, [options["title"] for _, options in chart.raw_series])
    width, height = (plot.find("rect").get(side) for side in ("width", "height"))
    svg = Element("svg", {"class": "chart", "height": height, "role": "img", "aria-label": summary})
    SubElement(svg, "svg", viewBox=f"0 0 {width} {height}", preserveAspectRatio="none").extend(plot)
    svg.extend(dots)
    for axis in ("x", "y"):
        labels = SubElement(svg, "g", {"class": f"labels {axis}"})
        for guide in plot.findall(f"g[@class='axis {axis}']/g[text]"):
            labels.append(guide.find("text"))
            guide.remove(labels[-1])
    for name, marks in (
        ("x", svg.findall("g[@class='labels x']/text")),
        ("cx", svg.iter("circle")),
    ):
        for mark in marks:
            mark.set(name, f"{float(mark.attrib[name]) / float(width):.2%}")
    return svg


def _markup(svg: Element) -> Markup:
    return Markup(tostring(svg, encoding="unicode"))


def _tidy(layer: Element, series_names: Sequence[str]) -> None:
    """Name each series for the style sheet, and turn labels into the browser's own tooltips."""
    for group in layer.iter("g"):
        kind, *details = group.get("class", "none").split()
        if kind == "series":
            group.set("class", series_names[int(details[0].removeprefix("serie-"))])
        elif kind == "axis":
            group.set("class", f"axis {details[0]}")
        for note in group.findall("title") + group.findall("desc"):
            if note.get("class") == "label":
                note.tag = "title"
            else:
                group.remove(note)
