"""Prints the seconds that NumPy's BLAS takes for the matrix products of one training step.

Usage: numpy_products.py BATCH INPUTSxOUTPUTS...
"""

import sys
import time

import numpy as np

batch, steps = int(sys.argv[1]), 200
random = np.random.default_rng(0)
layers = []
for layer in sys.argv[2:]:
    inputs, outputs = map(int, layer.split("x"))
    shapes = 2 * [(batch, inputs), (inputs, outputs), (batch, outputs)]
    layers.append([random.random(shape, np.float32) for shape in shapes])

for step in range(-20, steps):
    if step == 0:
        start = time.perf_counter()
    for x, weights, y, *_ in layers:
        np.matmul(x, weights, out=y)
    for x, weights, _, by_x, by_weights, by_y in reversed(layers):
        np.matmul(x.T, by_y, out=by_weights)
        if x is not layers[0][0]:
            np.matmul(by_y, weights.T, out=by_x)
print((time.perf_counter() - start) / steps)
