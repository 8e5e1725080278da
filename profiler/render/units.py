"""Figures as people read them."""

from ..core.units import Unit

UNKNOWN = "–"


def duration(ms: float) -> str:
    if ms >= 600_000:
        return f"{ms / 60_000:,.0f} min"
    return f"{ms:.0f} ms" if ms < 999.5 else f"{ms / 1000:,.2f} s" if ms < 9995 else f"{ms / 1000:,.1f} s"


def roughly(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.1f} h"


def percent(share: float) -> str:
    return "<1%" if 0 < share < 0.005 else f"{share:.0%}"


def dollars(usd: float) -> str:
    return f"${usd:,.2f}" if usd >= 0.1 or not usd else f"${usd:.4f}" if usd >= 0.0001 else "<$0.0001"


def whole(value: float) -> str:
    return f"{value:,.0f}"


def points(value: float | None) -> str:
    return UNKNOWN if value is None else f"{value:,.1f}"


def signed(value: float, suffix: str = "", digits: int = 1) -> str:
    return f"{round(value, digits) + 0.0:+,.{digits}f}{suffix}"  # Adding zero turns -0.0 into 0.0.


def change(ratio: float) -> str:
    """Format after / before as a percentage. It is capped, since one stall can make an interval absurdly wide."""
    return signed((ratio - 1) * 100, "%", 0) if ratio < 101 else ">+9,999%"


def amount(value: float | None, unit: Unit) -> str:
    if value is None:
        return UNKNOWN
    if unit == "ms":
        return duration(value)
    shown = {"tok/s": f"{value:,.1f} tok/s", "ratio": f"×{value:.2f}", "share": percent(value), "tokens": whole(value)}
    return shown[unit]
