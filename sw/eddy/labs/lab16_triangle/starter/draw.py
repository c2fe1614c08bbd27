"""Runs the GPU's rasteriser with your edge test, and writes triangle.png and fan.png."""

from pathlib import Path

import numpy as np
from edge import EdgeTest
from PIL import Image, ImageDraw

from eddy.labs.rasteriser import FAN, FAN_SIDE, rasterise

# Your triangle: x and y in pixels, clockwise, with y running down.
CORNERS = [(19.3, 3.2), (45.6, 29.8), (3.4, 43.7)]
SIDE = 48

PAPER, TWICE, NEVER = (255, 255, 255), (220, 20, 40), (0, 0, 0)
SHADES = [(170, 205, 245), (250, 220, 160)]


def save(name, colours, triangles):
    """Enlarges the pixels, and draws their grid and the exact edges over them."""
    side = len(colours)
    zoom = 768 // side
    picture = Image.fromarray(np.uint8(colours).repeat(zoom, 0).repeat(zoom, 1))
    pen = ImageDraw.Draw(picture, "RGBA")
    for at in range(0, side * zoom, zoom):
        pen.line([(at, 0), (at, side * zoom)], (0, 0, 0, 30))
        pen.line([(0, at), (side * zoom, at)], (0, 0, 0, 30))
    for corners in triangles:
        pen.line([(x * zoom, y * zoom) for x, y in [*corners, corners[0]]], (70, 70, 70))
    picture.save(Path(__file__).with_name(name))


# The hardware says which pixels are covered. A fragment shader would colour them, as this does:
# a corner's colour weighs as much as the edge function of the side opposite.
[covered] = rasterise(EdgeTest, [CORNERS], SIDE)
y, x = np.mgrid[:SIDE, :SIDE] + 0.5
edges = zip(np.roll(CORNERS, -1, axis=0), np.roll(CORNERS, -2, axis=0), strict=True)
weights = np.dstack([(x1 - x0) * (y - y0) - (y1 - y0) * (x - x0) for (x0, y0), (x1, y1) in edges])
colours = 255 * np.sqrt(abs(weights) / abs(weights).sum(axis=-1, keepdims=True).clip(1e-9))
save("triangle.png", np.where(covered[..., None], colours, PAPER), [CORNERS])
print(f"triangle.png: {covered.sum()} pixels")
if not covered.any():
    print("  If your test is right, the corners are out of the picture, or run anticlockwise.")

covered = rasterise(EdgeTest, FAN, FAN_SIDE)
times = covered.sum(axis=0)
colours = np.array(SHADES)[covered.argmax(axis=0) % 2]
colours[times > 1], colours[times == 0] = TWICE, NEVER
save("fan.png", colours, FAN)
print(f"fan.png: {(times > 1).sum()} pixels drawn more than once (red), ", end="")
print(f"and {(times == 0).sum()} never (black)")
