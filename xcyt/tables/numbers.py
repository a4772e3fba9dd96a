"""How a statistic, a score and a probability are written, in tables, charts and reports alike."""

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


def percent(probability: float) -> str:
    """A whole percentage that never claims certainty: "<1%", "37%", ">99%"."""
    if probability < 0.01:
        return "<1%"
    if probability > 0.99:
        return ">99%"
    return f"{probability:.0%}"


def percent_range(interval: tuple[float, float]) -> str:
    """Such as "84% to >99%"; one figure where both ends read the same."""
    low, high = map(percent, interval)
    return low if low == high else f"{low} to {high}"
