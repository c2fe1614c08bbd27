"""A small classifier of 8 x 8 images, for classify.c. This writes network.h:

eddy export network.py:network input:8x8x1:int8 --config tiny -o network.h
"""

import numpy as np

from eddy import ops

# Made-up weights. A real network would load its own.
rng = np.random.default_rng(0)
FILTERS = rng.integers(-8, 8, (3, 3, 1, 4), np.int8)
WEIGHTS = rng.integers(-8, 8, (3 * 3 * 4, 10), np.int8)


def network(image):
    filters, weights = image.device.asarray(FILTERS), image.device.asarray(WEIGHTS)
    features = ops.conv2d(image, filters, stride=2, relu=True, scale=1 / 32, dtype=np.int8)
    return ops.matmul(features.reshape(1, -1), weights)
