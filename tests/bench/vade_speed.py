"""The time of vade-cluster beside EVoC's, and its growth; see share/doc/benchmarks.md."""

import json
import os
import tempfile
import time
from pathlib import Path

import evoc
import numpy as np
from commands import cpu_seconds, shell
from sklearn.metrics import adjusted_rand_score

MNIST = Path(os.environ.get("LATENT_DATA", "data")).resolve() / "mnist"


def run_ours(name: str, arguments: str) -> float:
    seconds = cpu_seconds(f"vade-cluster -q --threads 1 {arguments} -o result.h5")
    score = json.loads(shell("latent-score -q --json result.h5"))
    print(
        f"  {name}: {seconds:.1f} CPU seconds, accuracy {score['cluster_accuracy']:.3f},"
        f" ARI {score['ari']:.3f}",
        flush=True,
    )
    return seconds


def run_evoc(images: np.ndarray, digits: np.ndarray) -> float:
    start = time.process_time()
    clusters = evoc.EVoC(random_state=0).fit_predict(images)
    seconds = time.process_time() - start
    assigned = clusters >= 0
    print(
        f"  EVoC: {seconds:.1f} CPU seconds, ARI"
        f" {adjusted_rand_score(digits[assigned], clusters[assigned]):.3f}"
        f" on the {assigned.mean():.0%} of the rows that it assigns",
        flush=True,
    )
    return seconds


def compare_on_mnist() -> None:
    if not MNIST.is_dir():
        print(f"\nmnist: skipped, as there is no {MNIST}; set LATENT_DATA")
        return
    print("\nmnist")
    files = f"{MNIST}/{{train,t10k}}"
    shell(
        f"latent-import -q {files}-images-idx3-ubyte.gz --labels={files}-labels-idx1-ubyte.gz"
        " -o mnist.h5 && latent-export -q --format npz mnist.h5 -o mnist.npz"
    )
    arrays = np.load("mnist.npz")
    images = arrays["data"].reshape(len(arrays["rows/label"]), -1).astype(np.float32)
    evoc.EVoC(random_state=0).fit_predict(images[:5000])  # so that compiling it is not timed
    ratios = [
        run_ours(f"seed {seed}", f"--seed {seed} -k 10 mnist.h5")
        / run_evoc(images, arrays["rows/label"])
        for seed in range(3)
    ]
    print(f"  vade-cluster -k 10 takes {np.median(ratios):.2f} times as long as EVoC")
    for seed in range(3):
        run_ours(f"seed {seed}, without -k", f"--seed {seed} mnist.h5")


def measure_growth() -> None:
    print("\n20 clusters in 64 columns")
    for rows in (100_000, 1_000_000):
        shell(f"latent-synth -q blobs -n {rows} --columns 64 -k 20 -o blobs.h5")
        run_ours(f"{rows:,} rows", "-k 20 blobs.h5")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        compare_on_mnist()
        measure_growth()
