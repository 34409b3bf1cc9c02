"""How the report writes numbers, dates and messages."""

from datetime import UTC, datetime

from markupsafe import Markup, escape

from trimtab.core.text import beside
from trimtab.grading.drift import DIGITS
from trimtab.report.dollars import dollars

MISSING = "–"


def fixed(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:,.{digits}f}"


def grade(value: float | None, digits: int = 2, *, threshold: float) -> str:
    """Format a grade, without ever rounding it to the other side of the threshold."""
    return MISSING if value is None else beside(round(value, DIGITS), threshold, digits)


def money(usd: float | None) -> str:
    return MISSING if usd is None else dollars(usd)


def signed(value: float) -> str:
    return f"{value:+.2f}".replace("-", "−")


def percent(share: float | None) -> str:
    """Format a share as a percentage. Only exactly 0 and 1 are shown as 0% and 100%."""
    if share is None:
        return MISSING
    if 0 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def moment(time: datetime) -> str:
    time = time.astimezone(UTC)
    return f"{time.day} {time:%b %Y, %H:%M} UTC"


def date(time: datetime) -> str:
    return moment(time).partition(",")[0]


def day(time: datetime, first: datetime, last: datetime) -> str:
    """Format a day for a chart, with the year only if `first` and `last` are in different years."""
    return f"{time.day} {time:%b}" + ("" if first.year == last.year else f" ’{time:%y}")


def period(start: datetime, unit: str, first: datetime, last: datetime) -> str:
    return {
        "hour": f"{start:%a %H:%M}",
        "month": f"{start:%b %Y}",
        "quarter": f"Q{(start.month + 2) // 3} {start.year}",
        "year": str(start.year),
    }.get(unit) or day(start, first, last)


def prose(message: str) -> Markup:
    """The message as escaped HTML, with text in backticks set as code."""
    parts = message.split("`")
    if len(parts) % 2 == 0:
        return escape(message)
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(part) if n % 2 else part for n, part in enumerate(parts))
