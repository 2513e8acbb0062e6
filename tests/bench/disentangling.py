"""Scores every objective of vae-train; see share/doc/benchmarks.md."""

import json
import os
import statistics
import tempfile
import time
from pathlib import Path

from commands import shell

DATA = Path(os.environ.get("LATENT_DATA", "data")).resolve()
SMALL = "--hidden 256,256 --epochs 25 --batch-size 128"
IDX = "{train,t10k}-images-idx3-ubyte.gz --labels={train,t10k}-labels-idx1-ubyte.gz"


def score(data, objective, scoring, keys, seeds=3):
    runs, seconds = [], []
    for seed in range(seeds):
        start = time.perf_counter()
        shell(f"vae-train -q --objective {objective} --seed {seed} {data}.h5 -o model.h5")
        seconds.append(time.perf_counter() - start)
        runs.append(json.loads(shell(f"latent-score -q --json {scoring} model.h5")))
    print(f"{data}, {objective}: longest run {max(seconds):.0f} s")
    for key in keys:
        values = [run[key] for run in runs]
        each = " ".join(f"{value:.3f}" for value in values)
        print(f"  {key:17} mean {statistics.mean(values):.3f}  by seed: {each}", flush=True)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    shell("latent-synth sprites -q -o sprites.h5")
    factors = (
        "--factors shape,scale,angle,x,y",
        ["mig", "sap", "factor_vae_score", "dci_disentanglement"],
    )
    score("sprites", "tcvae", *factors, seeds=8)
    for name in ("elbo", "beta", "tcvae", "hfvae", "capacity", "factor", "info", "dip"):
        score("sprites", f"{name} {SMALL}", *factors)
    if (DATA / "mnist").is_dir():
        shell(f"(cd '{DATA}/mnist' && latent-import -q {IDX}) > mnist.h5")
        for name in ("hfvae", "hfvae --mi-weight 4"):
            score("mnist", f"{name} {SMALL}", "", ["cluster_accuracy", "nmi"])
    else:
        print(f"mnist: skipped, as there is no {DATA / 'mnist'}; set LATENT_DATA")
