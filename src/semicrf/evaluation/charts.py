"""Line charts as SVG, to stand alone or within a page."""

import math
from collections.abc import Collection, Mapping, Sequence
from html import escape

Point = tuple[float, float]

_COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
_LEFT, _TOP, _WIDTH, _HEIGHT, _BOTTOM = 60, 36, 460, 260, 50
_LEGEND_LINE, _LETTER_WIDTH = 18, 7.5
_MOST_POINTS_TO_MARK = 30


def _round_ticks(low: float, high: float) -> dict[float, str]:
    """About five round numbers that reach from `low` to `high`."""
    if high - low < 1e-9:
        low, high = low - 1, high + 1
    rough = (high - low) / 5
    step = next(s for factor in (1, 2, 5, 10) if (s := factor * 10 ** math.floor(math.log10(rough))) >= rough * 0.999)
    counts = range(math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9) + 1)
    return {count * step: f"{count * step:g}" for count in counts}


def _text(x: float, y: float, text: str, anchor: str = "middle", more: str = "") -> str:
    printable = "".join(character if character.isprintable() else "\ufffd" for character in text)
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {more}>{escape(printable)}</text>'


def line_chart(
    series: Mapping[str, Sequence[Point]],
    x_label: str,
    y_label: str,
    *,
    title: str = "",
    x_ticks: Mapping[float, str] | None = None,
    x_range: Point | None = None,
    y_range: Point | None = None,
    dashed: Collection[str] = (),
) -> str:
    """An `<svg>` element with a line for each named series of `(x, y)` points, and a legend if there are several.

    `x_ticks` names places on the x axis. The ranges default to the points'. Points that are not finite are left out.
    """
    lines = {name: [p for p in points if math.isfinite(sum(p))] for name, points in series.items()}
    xs, ys = zip(*([point for points in lines.values() for point in points] or [(0, 0), (1, 1)]), strict=True)
    across = x_ticks or _round_ticks(*(x_range or (min(xs), max(xs))))
    up = _round_ticks(*(y_range or (min(ys), max(ys))))
    first, last, lowest, highest = min(*across, *xs), max(*across, *xs), min(up), max(up)

    def place(x: float, y: float) -> Point:
        share = (x - first) / (last - first) if last > first else 0.5
        return _LEFT + _WIDTH * share, _TOP + _HEIGHT * (highest - y) / (highest - lowest)

    right, floor = _LEFT + _WIDTH, _TOP + _HEIGHT
    parts = [
        _text(_LEFT + _WIDTH / 2, 20, title, more='font-weight="bold"'),
        _text(_LEFT + _WIDTH / 2, floor + 40, x_label),
        _text(-_TOP - _HEIGHT / 2, 16, y_label, more='transform="rotate(-90)"'),
        *(_text(place(x, lowest)[0], floor + 18, name) for x, name in across.items()),
    ]
    for value, name in up.items():
        y = place(first, value)[1]
        parts += [f'<path d="M{_LEFT} {y:.1f}H{right}" stroke="#ddd"/>', _text(_LEFT - 8, y + 4, name, "end")]
    for index, (name, points) in enumerate(lines.items()):
        colour, placed = _COLOURS[index % len(_COLOURS)], [place(*point) for point in points]
        dashes = "6 4" if name in dashed else "2 3" if index >= len(_COLOURS) else "none"
        stroke = f'fill="none" stroke="{colour}" stroke-width="2" stroke-dasharray="{dashes}"'
        parts.append(f'<polyline points="{" ".join(f"{x:.1f},{y:.1f}" for x, y in placed)}" {stroke}/>')
        if len(placed) <= _MOST_POINTS_TO_MARK:
            parts += [f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in placed]
        if len(lines) > 1:
            y = _TOP + _LEGEND_LINE * index
            parts += [f'<path d="M{right + 16} {y}h24" {stroke}/>', _text(right + 46, y + 4, name, "start")]
    width = right + (round(56 + _LETTER_WIDTH * max(map(len, lines))) if len(lines) > 1 else 20)
    height = max(floor + _BOTTOM, _TOP + _LEGEND_LINE * len(lines))
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="0 0 {width} {height}" '
        f'role="img" font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="white"/>'
        f"{''.join(parts)}</svg>"
    )
