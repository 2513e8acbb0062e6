"""Scores the defaults on public data, on every seed; see share/doc/benchmarks.md."""

import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from commands import shell

DATA = Path(os.environ.get("LATENT_DATA", "data")).resolve()
FASHION = Path(os.environ.get("FASHION_MNIST", "/usr/share/datasets/fashion-mnist")).resolve()
OPTIONS = os.environ.get("OPTIONS", "")
IDX = "{train,t10k}-images-idx3-ubyte.gz --labels={train,t10k}-labels-idx1-ubyte.gz"
USPS = "usps.h5:/{train,test}/data --labels=usps.h5:/{train,test}/target"

# The folder, what to import there, and the number of clusters.
SETS = {
    "mnist": (DATA / "mnist", IDX, 10),
    "fashion": (FASHION, IDX, 10),
    "usps": (DATA / "usps", USPS, 10),
    "pendigits": (DATA / "pendigits", "pendigits.tra pendigits.tes --label 17", 10),
    "pbmc": (DATA / "pbmc", "pbmc.h5:/X --labels pbmc.h5:/Y", 8),
}


def score(name, pipeline):
    folder, inputs, k = SETS[name]
    if not folder.is_dir():
        print(f"\n{name}: skipped, as there is no {folder}; set LATENT_DATA")
        return
    print(f"\n{name}: {pipeline.format(common='...', k=k)}")
    runs = []
    with tempfile.NamedTemporaryFile() as file:
        shell(f"latent-import -q {inputs} > {file.name}", folder)
        for seed in range(5):
            fit = pipeline.format(common=f"-q --seed {seed}", k=k)
            start = time.perf_counter()
            run = json.loads(shell(f"< {file.name} {fit} | latent-score -q --json"))
            runs.append(run | {"seconds": time.perf_counter() - start})
    for key in ("cluster_accuracy", "nmi", "ari", "seconds"):
        values = [run[key] for run in runs]
        worst, digits = (max(values), 1) if key == "seconds" else (min(values), 4)
        print(
            f"  {key:17} mean {statistics.mean(values):6.{digits}f}  worst {worst:6.{digits}f}",
            " seeds 0-4:",
            *(f"{value:.{digits}f}" for value in values),
            flush=True,
        )


def compare_precisions():
    print("\nfashion: the ELBO of the test images, after vae-train on the others")
    for precision in ("bfloat16", "float32"):
        train = f"vae-train -q --precision {precision} train-images-idx3-ubyte.gz"
        test = "elbo-decompose -q t10k-images-idx3-ubyte.gz | grep -w ^elbo | cut -f 2"
        values = [float(shell(f"{train} --seed {seed} | {test}", FASHION)) for seed in range(5)]
        print(
            f"  {precision:9} mean {statistics.mean(values):.2f}",
            f" deviation {statistics.stdev(values):.2f}  seeds 0-4:",
            *(f"{value:.2f}" for value in values),
            flush=True,
        )


if sys.argv[1] == "precision":
    compare_precisions()
elif sys.argv[1] == "vade-paper":
    diagonal = "gmm-fit {common} -k {k} --covariance diag"
    network = "vae-train {common} --hidden 500,500,2000 --batch-size 100 --learning-rate 0.0005"
    network += " --epochs 10 --validation 0"
    score("mnist", diagonal)
    for codes in (f"{network} --beta 0", network):
        score("mnist", f"{codes} | {diagonal}")
        score("mnist", f"{codes} | {diagonal.replace('diag', 'EVV')}")
    score("mnist", "vade-cluster {common} -k {k} --recipe paper")
elif sys.argv[1] == "pipeline":
    score("fashion", "vae-train {common} | gmm-fit {common} -k {k}")
else:
    for name in os.environ.get("SETS", " ".join(SETS)).split():
        if name in SETS:
            score(name, "vade-cluster {common} -k {k} " + OPTIONS)
