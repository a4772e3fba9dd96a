"""How a statistic and a score are written, in tables and charts alike."""

import math


def number(value: float) -> str:
    """Three significant figures, or more to reach the decimal point; a dash if not finite."""
    if not math.isfinite(value):
        return "–"
    rounded = abs(float(f"{value:.3g}"))
    places = min(max(0, 2 - math.floor(math.log10(rounded))), 5) if rounded else 0
    return f"{value:,.{places}f}".replace("-", "−")


def score(value: float) -> str:
    """To one decimal, with its sign."""
    return f"{value:+z.1f}".replace("-", "−")
