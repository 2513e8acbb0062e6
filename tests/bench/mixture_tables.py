"""The tables on which gmm-fit is compared with its peers, each with the K to fit."""

import gzip
import io
import os
import subprocess
from pathlib import Path

import numpy as np

DATA = Path(os.environ.get("LATENT_DATA", "data")).resolve()
FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")).resolve()


def from_r(expression):
    script = f"suppressMessages(library(mclust)); write.table({expression}, col.names = FALSE, "
    text = subprocess.check_output(["Rscript", "-e", script + "row.names = FALSE)"])
    return np.loadtxt(io.BytesIO(text), ndmin=2)


def fashion_images(rows):
    with gzip.open(FASHION / "train-images-idx3-ubyte.gz") as file:
        return np.frombuffer(file.read(), np.uint8, offset=16).reshape(-1, 784)[:rows]


def fashion_components(count):
    x = fashion_images(20_000) / 255
    x -= x.mean(0)
    return x @ np.linalg.eigh(x.T @ x)[1][:, ::-1][:, :count]


def drawn(rows, columns, k, spread, seed=0):
    """Gaussians of unequal sizes and shapes, whose means have that deviation."""
    random = np.random.default_rng(seed)
    labels = random.choice(k, rows, p=random.dirichlet(np.full(k, 5)))
    x = random.normal(size=(rows, columns))
    for c in range(k):
        axes = np.linalg.qr(random.normal(size=(columns, columns)))[0]
        shape = axes * random.uniform(0.4, 1.6, columns)
        x[labels == c] = x[labels == c] @ shape.T + spread * random.normal(size=columns)
    return x


def round_blobs(rows, columns, k, spread):
    """Equal, round and overlapping: the best case for a start from k-means."""
    random = np.random.default_rng(0)
    centres = spread * random.normal(size=(k, columns))
    return centres[random.integers(k, size=rows)] + random.normal(size=(rows, columns))


def streaks(rows):
    random = np.random.default_rng(0)
    across = 3 * random.integers(3, size=rows) + 0.2 * random.normal(size=rows)
    along = 10 * random.normal(size=rows)
    return np.c_[along + across, along - across] / np.sqrt(2)


TABLES = {
    "iris": (3, lambda: from_r("iris[, 1:4]")),
    "faithful": (3, lambda: from_r("faithful")),
    "quakes": (5, lambda: from_r("quakes")),
    "thyroid": (3, lambda: from_r("thyroid[, -1]")),
    "banknote": (3, lambda: from_r("banknote[, -1]")),
    "wdbc": (3, lambda: from_r("wdbc[, -(1:2)]")),
    "GvHD": (8, lambda: from_r("GvHD.pos")),
    "fashion": (10, lambda: fashion_components(20)),
    "streaks": (3, lambda: streaks(900)),
    "drawn": (12, lambda: drawn(5000, 8, 12, 1.5)),
    "large-apart": (10, lambda: drawn(100_000, 10, 10, 5)),
    "large-close": (10, lambda: drawn(100_000, 10, 10, 1)),
    "large-narrow": (3, lambda: drawn(100_000, 2, 3, 4)),
    "large-surplus": (8, lambda: drawn(200_000, 5, 4, 3)),
    "large-wide": (16, lambda: drawn(200_000, 40, 16, 1).astype("float32")),
    "large-round": (16, lambda: round_blobs(300_000, 32, 16, 0.5).astype("float32")),
    "million": (8, lambda: drawn(1_000_000, 8, 8, 2)),
}
if (DATA / "pendigits").exists():
    TABLES["pendigits"] = (
        10,
        lambda: np.loadtxt(DATA / "pendigits/pendigits.tra", delimiter=",")[:, :16],
    )
