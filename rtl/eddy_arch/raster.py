"""The rasteriser's tile and its numbers. docs/graphics.md explains them."""

TILE = 16
"""Pixels along the side of a tile."""
QUAD_LANES = 4
"""A quad is 2 x 2 pixels, in the lanes top left, top right, bottom left and bottom right."""
TILE_QUADS = TILE * TILE // QUAD_LANES

SUBPIXEL_BITS = 8
VERTEX_BITS = 24
"""A vertex's coordinate is so many bits in two's complement, of which those are the fraction."""
TILE_NUMBER_BITS = 11

COVERED = TILE * TILE
"""`rast.next` gives a lane its pixel, `TILE * y + x`, plus this if the triangle covers it."""
SLOT_AT = 16
"""From this bit on it gives `4 * quad + corner`, which keeps a beat in different banks."""
