"""The texture unit and the rasteriser, in integers, bit for bit.

texture   the texture unit's instructions
sampler   one lookup: from coordinates to texels, and from those to four components
filtering a channel's bits to a number, the blend of two numbers, and a number to a float
raster    the rasteriser's instructions, and which pixels a triangle covers
coherence for the sanitizer: the bytes that a launch both writes and looks up
"""
