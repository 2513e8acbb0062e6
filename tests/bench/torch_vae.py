"""Prints the seconds that PyTorch takes for one training step of a Bernoulli VAE.

Usage: torch_vae.py IMAGES.npy HIDDEN BATCH STEPS PRECISION
"""

import itertools
import sys
import time

import numpy as np
import torch
from torch import nn


def network(widths):
    layers = []
    for inputs, outputs in itertools.pairwise(widths):
        layers += [nn.Linear(inputs, outputs), nn.ReLU(inplace=True)]
    return nn.Sequential(*layers[:-1])


def step(x):
    with torch.autocast("cpu", torch.bfloat16, enabled=precision == "bfloat16"):
        mean, log_variance = encoder(x).float().chunk(2, dim=1)
        logits = decoder(mean + torch.randn_like(mean) * (log_variance / 2).exp())
    error = nn.functional.binary_cross_entropy_with_logits(logits.float(), x, reduction="sum")
    kl = (mean.square() + log_variance.exp() - 1 - log_variance).sum() / 2
    optimiser.zero_grad()
    ((error + kl) / len(x)).backward()
    optimiser.step()


torch.set_flush_denormal(True)  # before its threads start, so that they inherit it
torch.manual_seed(0)
path, hidden, batch, steps, precision = sys.argv[1:]
hidden = [int(width) for width in hidden.split(",")]
images = torch.from_numpy(np.load(path)).flatten(1).float().div_(255)
encoder = network([images.shape[1], *hidden, 20])
decoder = network([10, *hidden[::-1], images.shape[1]])
optimiser = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], fused=True)

batches = torch.randint(len(images), (20 + int(steps), int(batch)))
for rows in batches[:20]:
    step(images[rows])
start = time.perf_counter()
for rows in batches[20:]:
    step(images[rows])
print((time.perf_counter() - start) / int(steps))
