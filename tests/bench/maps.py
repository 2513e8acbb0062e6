"""latent-plot's UMAP beside umap-learn, on one thread; see share/doc/benchmarks.md.

Usage: maps.py [FILE.npy...], for further sets. Our time is that of the whole command.
"""

import gzip
import os
import sys
import tempfile
import time
import warnings
from pathlib import Path

import h5py
import numpy as np
from commands import cpu_seconds
from sklearn.datasets import load_digits
from sklearn.decomposition import PCA
from sklearn.metrics import euclidean_distances

FASHION = Path("/usr/share/datasets/fashion-mnist")
NEIGHBOURS = 15


def fashion(part: str) -> np.ndarray:
    pixels = gzip.decompress((FASHION / f"{part}-images-idx3-ubyte.gz").read_bytes())
    return np.frombuffer(pixels, "u1", offset=16).reshape(-1, 784).astype("f4")


def trustworthiness(rows: np.ndarray, places: np.ndarray) -> float:
    """As in scikit-learn, but averaged over up to 2,000 rows, so that it serves for large sets."""
    count, k, excess = len(rows), NEIGHBOURS, []
    chosen = np.random.default_rng(0).permutation(count)[:2000]
    for part in np.array_split(chosen, 20):
        true, drawn = (euclidean_distances(x[part], x, squared=True) for x in (rows, places))
        for i, far, near in zip(part, true, drawn, strict=True):
            far[i] = near[i] = np.inf
            ranks = 1 + (far < far[np.argpartition(near, k)[:k], None]).sum(axis=1)
            excess.append(np.maximum(ranks - k, 0).sum())
    return 1 - 2 * np.mean(excess) / (k * (2 * count - 3 * k - 1))


def peer(rows: np.ndarray) -> tuple[float, np.ndarray]:
    start = time.process_time()
    import umap  # it compiles on import too

    places = umap.UMAP(random_state=0, n_jobs=1).fit_transform(rows)
    return time.process_time() - start, places


def compare(name: str, rows: np.ndarray) -> None:
    rows = rows.astype("f4")
    np.save("x.npy", rows)
    ours = cpu_seconds("latent-plot scatter -q --threads 1 x.npy -o map.h5 < /dev/null")
    with h5py.File("map.h5") as file:
        places = np.c_[file["rows/umap_x"], file["rows/umap_y"]]
    theirs, their_places = peer(rows)
    scores = [trustworthiness(rows, each.astype(float)) for each in (places, their_places)]
    print(
        f"{name} {rows.shape}: trustworthiness {scores[0]:.4f}, umap-learn {scores[1]:.4f};"
        f" {ours:.2f} s, umap-learn {theirs:.1f} s, {theirs / ours:.1f} times as long",
        flush=True,
    )


def main() -> None:
    warnings.simplefilter("ignore", FutureWarning)
    further = {Path(name).stem: np.load(name) for name in sys.argv[1:]}
    # umap-learn has other code for over 4,096 rows. Numba keeps most of both on disk, so compiling
    # takes far longer in the first run after installing.
    for rows in (load_digits().data, fashion("t10k")[:4200]):
        first, second = peer(rows)[0], peer(rows)[0]
        print(f"compiling, on {len(rows)} rows: {first - second:.1f} s more", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        compare("digits", load_digits().data)
        compare("Fashion-MNIST, test", fashion("t10k"))
        both = np.r_[fashion("train"), fashion("t10k")]
        compare("Fashion-MNIST, 30 components", PCA(30, random_state=0).fit_transform(both))
        for name, rows in further.items():
            compare(name, rows)


if __name__ == "__main__":
    main()
