"""The student's steps on one roofline, as SVG."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from eddy.base.text import read_text
from eddy_arch import Config

_TITLE = "<title>Your kernels on the roofline</title>"
_LEFT, _RIGHT, _TOP, _BOTTOM = 60, 500, 20, 360
_INTENSITIES = range(-5, 6)
_RATES = range(-1, 9)
"""The axes, as powers of two."""


class Point(NamedTuple):
    number: int
    name: str
    intensity: float
    """Operations for each byte."""
    rate: float
    """Operations a cycle."""


def _along(value: float, axis: range, start: float, end: float) -> float:
    share = (math.log2(value) - axis[0]) / (axis[-1] - axis[0])
    return round(start + min(max(share, 0), 1) * (end - start), 1)


def _x(intensity: float) -> float:
    return _along(intensity, _INTENSITIES, _LEFT, _RIGHT)


def _y(rate: float) -> float:
    return _along(rate, _RATES, _BOTTOM, _TOP)


def _text(x: float, y: float, words: str, anchor: str = "start", more: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}" {more}>{words}</text>'


def _axes() -> list[str]:
    def label(power: int) -> str:
        return f"1/{2**-power}" if power < 0 else str(2**power)

    grid = [f"M{_x(2.0**power)} {_TOP}V{_BOTTOM}" for power in _INTENSITIES]
    grid += [f"M{_LEFT} {_y(2.0**power)}H{_RIGHT}" for power in _RATES]
    return [
        f'<path d="{"".join(grid)}" stroke="#e4e4e4"/>',
        *(_text(_x(2.0**power), _BOTTOM + 18, label(power), "middle") for power in _INTENSITIES),
        *(_text(_LEFT - 8, _y(2.0**power) + 4, label(power), "end") for power in _RATES),
        _text((_LEFT + _RIGHT) / 2, _BOTTOM + 40, "operations for each byte", "middle"),
        _text(-(_TOP + _BOTTOM) / 2, 18, "operations a cycle", "middle", 'transform="rotate(-90)"'),
    ]


def _roofs(config: Config) -> list[str]:
    line, least = config.bus_bytes, 2.0 ** _INTENSITIES[0]
    lanes, array = 2 * config.beat_lanes, 2 * config.matrix_dim**2
    slope = f"M{_LEFT} {_y(least * line)}L{_x(array / line)} {_y(array)}H{_RIGHT}"
    return [
        f'<path d="{slope}M{_x(lanes / line)} {_y(lanes)}H{_RIGHT}" fill="none" stroke="#222" '
        'stroke-width="2"/>',
        _text(_RIGHT - 4, _y(array) - 6, f"the array: {array}", "end"),
        _text(_RIGHT - 4, _y(lanes) - 6, f"the lanes: {lanes}", "end"),
        _text(_x(1) - 8, _y(line) - 4, f"memory: {line} bytes a cycle", "end"),
    ]


def is_roofline(path: Path) -> bool:
    return _TITLE in read_text(path)


def draw(config: Config, points: Sequence[Point]) -> str:
    path = " ".join(f"{_x(each.intensity)},{_y(each.rate)}" for each in points)
    parts = [*_axes(), *_roofs(config)]
    parts.append(f'<polyline points="{path}" fill="none" stroke="#2563eb" stroke-dasharray="3"/>')
    for row, (number, name, intensity, rate) in enumerate(points):
        x, y, top = _x(intensity), _y(rate), _TOP + 16 + 44 * row
        parts += [
            f'<circle cx="{x}" cy="{y}" r="8" fill="#2563eb"/>',
            _text(x, y + 4, str(number), "middle", 'fill="#fff"'),
            _text(_RIGHT + 20, top, f"{number}. {name}", more='font-weight="bold"'),
            _text(_RIGHT + 20, top + 17, f"{rate:.1f} a cycle, {intensity:.2f} a byte"),
        ]
    head = (
        '<svg xmlns="http://www.w3.org/2000/svg" width="720" height="415" viewBox="0 0 720 415" '
        f'font-family="sans-serif" font-size="13">{_TITLE}'
    )
    return "\n".join([head, '<rect width="720" height="415" fill="#fff"/>', *parts, "</svg>\n"])
