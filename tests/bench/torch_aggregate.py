"""Prints the seconds that PyTorch takes for log q(z) and every log q(z_j), in blocks.

Usage: torch_aggregate.py POSTERIORS.npz SAMPLES
"""

import sys
import time

import numpy as np
import torch

stored = np.load(sys.argv[1])
mean, log_variance = torch.from_numpy(stored["mu"]), torch.from_numpy(stored["logvar"])
rows = torch.randint(len(mean), (int(sys.argv[2]),))
z = mean[rows] + (log_variance[rows] / 2).exp() * torch.randn(len(rows), mean.shape[1])
torch.set_flush_denormal(True)
centres = mean.T.contiguous()
slopes = (-log_variance.T.contiguous()).exp() / -2
levels = (log_variance.T.contiguous() + np.log(2 * np.pi)) / -2


def seconds(points, block):
    start = time.perf_counter()
    for some in points.split(block):
        densities = (some[:, :, None] - centres).square_().mul_(slopes).add_(levels)
        densities.sum(1).logsumexp(1), densities.logsumexp(2)
    return time.perf_counter() - start


with torch.inference_mode():
    print(seconds(z, min([1, 2, 4, 16, 64], key=lambda block: seconds(z[:128], block))))
