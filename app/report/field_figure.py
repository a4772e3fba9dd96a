"""A case's fields on the page, with their outlines, scale bars and captions."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from math import ceil, floor, inf, log10

import cv2
import numpy as np

from xcyt.assessment import Assessment, FieldScore
from xcyt.case import Case, OutlinedField
from xcyt.charts.style import LIGHT
from xcyt.tables.numbers import score

from .blocks import columns, data_url, drawing, fine_print, heading, text
from .wording import counted

_LONGEST_BAR_PX = 110
_DOTS_PER_PX = 3  # about 300 to the inch
_KEY = "Nuclei that count are outlined with a solid line, and any others with a dashed one."


def leading_field(case: Case, assessment: Assessment, widest: float, tallest: float) -> str:
    """The field that scores highest or, failing that, has the most nuclei that count."""
    ranks = {
        each.field_id: (-inf if each.score is None else each.score, each.nuclei)
        for each in assessment.fields
    }
    shown = max(case.fields, key=lambda each: ranks.get(each.id, (-inf, 0)))
    which = f"Field {case.fields.index(shown) + 1} of {len(case.fields)}. " * (len(case.fields) > 1)
    key = "Measured nuclei have a solid outline." * any(each.counts for each in shown.nuclei)
    return drawing(*field_svg(shown, widest, tallest)) + fine_print(which + key)


def fields_section(case: Case, assessment: Assessment) -> Iterator[str]:
    """One field large, or several in pairs, each with its own call."""
    if len(case.fields) == 1:
        about = _caption(case.fields[0], "", None) + fine_print(_KEY)
        svg, width, height = field_svg(case.fields[0], 462, 310)
        picture = drawing(svg, width, height)
        yield heading("Field") + columns(picture, about, widths=[ceil(width)], gap=18)
    elif case.fields:
        scores = {each.field_id: each for each in assessment.fields}
        cards = [
            drawing(*field_svg(each, 330, 250)) + _caption(each, f"{at}. ", scores.get(each.id))
            for at, each in enumerate(case.fields, 1)
        ]
        pairs = zip_longest(cards[::2], cards[1::2], fillvalue="")
        rows = [columns(*pair, widths=[330], gap=18, below=8) for pair in pairs]
        rows[0] = heading(f"Fields ({len(cards)})") + rows[0]
        rows[-1] += fine_print(_KEY)
        yield from rows


def _caption(outlined: OutlinedField, number: str, alone: FieldScore | None) -> str:
    field = outlined.field
    name = number + field.name + (" (synthetic)" if field.synthetic else "")
    block = text(name, size=11, bold=True, longest=150)
    if alone is not None and alone.call is not None and alone.score is not None:
        verdict = f"By itself: {alone.call}, score {score(alone.score)}"
        block += text(verdict, size=11, tone=alone.call)

    total = sum(nucleus.counts for nucleus in outlined.nuclei)
    lines = [f"{counted(total, 'nucleus', 'nuclei')} counted"]
    if excluded := Counter(nucleus.excluded for nucleus in outlined.nuclei if nucleus.excluded):
        reasons = (f"{why}\xa0({count:,})" for why, count in excluded.most_common())
        lines.append(f"Not counted: {', '.join(reasons)}")
    scale = f"{field.um_per_px:.4g} µm a pixel" if field.um_per_px else "microns not known"
    source = f" ({field.scale_source})" if field.um_per_px and field.scale_source else ""
    lines.append(f"{field.width:,} × {field.height:,} pixels, {scale}{source}")
    if field.region:
        x, y = field.region.x, field.region.y
        withheld = field.region.rank and not (x or y)  # As in a case sent without identifiers.
        lines.append(f"From {field.region.slide}" + f" at x {x:,}, y {y:,}" * (not withheld))
    return block + text("\n".join(lines), size=11, tone="muted", below=6)


def field_svg(outlined: OutlinedField, widest: float, tallest: float) -> tuple[str, float, float]:
    """The picture with its outlines and scale bar as SVG, and its width and height."""
    field = outlined.field
    zoom = min(widest / field.width, tallest / field.height)
    width, height, pixels = zoom * field.width, zoom * field.height, field.pixels
    # Averaging is slow over many pixels; sampling twice as finely as the page shows loses nothing.
    for dots, way in ((2 * _DOTS_PER_PX, cv2.INTER_LINEAR), (_DOTS_PER_PX, cv2.INTER_AREA)):
        if dots * zoom < 1:
            size = max(1, round(dots * width)), max(1, round(dots * height))
            pixels = np.asarray(cv2.resize(pixels, size, interpolation=way), np.uint8)
    jpeg = cv2.imencode(".jpg", pixels[..., ::-1], (cv2.IMWRITE_JPEG_QUALITY, 97))[1].tobytes()
    bar, words = scale_bar(field.um_per_px, zoom)
    source = f"""<svg viewBox="0 0 {width} {height}">
        <image width="{width}" height="{height}" href="{data_url("jpeg", jpeg)}"/>
        <g fill="none" stroke-linejoin="round">{_outlines(outlined, zoom)}</g>
        <g transform="translate(6 {height - 26})" fill="white">
        <rect width="{bar + 7.5 * len(words) + 25}" height="20" rx="4" fill="{LIGHT.text}"/>
        <rect x="8" y="8.5" width="{bar}" height="3"/>
        <text x="{bar + 15}" y="14" font-size="11" font-weight="600">{words}</text></g></svg>"""
    return source, width, height


def scale_bar(um_per_px: float | None, zoom: float) -> tuple[float, str]:
    """A round length as logical pixels and in words; in the field's pixels if it has no scale.

    Args:
        zoom: Logical pixels to one of the field's.
    """
    limit = _LONGEST_BAR_PX * (um_per_px or 1) / zoom
    decade = 10.0 ** floor(log10(limit))
    length = decade * max((step for step in (2, 5) if step * decade <= limit), default=1)
    metric = f"{length / 1000:g} mm" if length >= 1000 else f"{length:g} µm"
    return _LONGEST_BAR_PX * length / limit, metric if um_per_px else f"{length:g} px"


def _outlines(outlined: OutlinedField, zoom: float) -> str:
    """A light line in a dark casing, which shows on any stain and in grey."""
    sample = outlined.nuclei[:: 1 + len(outlined.nuclei) // 50]
    across = zoom * float(np.median([np.ptp(each.outline[:, 0]) for each in sample] or 0))
    weight, points = np.clip(across / 24, 0.2, 0.9), max(10, round(3 * across))
    corner, shapes = (outlined.field.width, outlined.field.height), {True: "", False: ""}
    for nucleus in outlined.nuclei:
        path = zoom * nucleus.outline[:: max(1, len(nucleus.outline) // points)].clip(0, corner)
        shapes[nucleus.counts] += f'<polygon points="{str(path.round(2).ravel().tolist())[1:-1]}"/>'
    return f"""<g stroke="#10151c" stroke-width="{2 * weight}">{shapes[True]}{shapes[False]}</g>
        <g stroke-width="{weight}"><g stroke="#ffe94d">{shapes[True]}</g>
        <g stroke="white" stroke-dasharray="{4 * weight} {2.5 * weight}">{shapes[False]}</g></g>"""
