"""Scores the default clusterings on six kinds of public data; see share/doc/benchmarks.md."""

import itertools
import os
import tempfile
from pathlib import Path

import h5py
import numpy as np
from commands import cpu_seconds
from sklearn.metrics import adjusted_rand_score

DATA = Path(os.environ.get("LATENT_DATA", "data")).resolve()
SEEDS = range(int(os.environ.get("SEEDS", "3")))
BOTH = ("vade-cluster", "gmm-fit")

# The tools that suit each kind, and what a user would tell them.
KINDS = {
    "embeddings": (BOTH, ""),
    "cells": (("vade-cluster",), ""),
    "batches": (("vade-cluster",), "--covariates batch"),
    "cytometry": (BOTH, ""),
    "tables": (BOTH, "--categorical all"),
    "shapes": (BOTH, ""),
}


def score(command: str, truth: Path, told_k: bool) -> tuple[float, float]:
    """The ARI on the rows that have a class, and the CPU seconds."""
    table = next(
        path
        for suffix in (".npy", ".csv.gz", ".h5ad")
        if (path := truth.with_suffix(suffix)).exists()
    )
    classes = np.array(truth.read_text().split())
    known = classes != "-"
    if told_k:
        command += f" -k {len(set(classes[known]))}"
    with tempfile.TemporaryDirectory() as scratch:
        seconds = cpu_seconds(f"{command} -q --threads 1 {table} -o {scratch}/result.h5")
        with h5py.File(f"{scratch}/result.h5") as result:
            return adjusted_rand_score(classes[known], result["rows/cluster"][:][known]), seconds


def report(kind: str) -> None:
    truths = sorted((DATA / kind).glob("*.truth"))
    if not truths:
        print(f"\n{kind}: skipped, as {DATA / kind} has no .truth file; set LATENT_DATA")
        return
    tools, options = KINDS[kind]
    for tool, told_k in itertools.product(tools, (True, False)):
        runs = np.array(
            [
                [score(f"{tool} {options} --seed {seed}", truth, told_k) for seed in SEEDS]
                for truth in truths
            ]
        )
        print(f"\n{kind}: {tool}, {'told' if told_k else 'not told'} K; ARI by seed, CPU seconds")
        names = [truth.stem for truth in truths]
        for name, row in [*zip(names, runs, strict=True), ("mean", runs.mean(axis=0))]:
            scores = " ".join(f"{ari:6.3f}" for ari in row[:, 0])
            print(f"  {name:28}{scores} {row[:, 1].mean():6.1f}", flush=True)


if __name__ == "__main__":
    for name in os.environ.get("KINDS", " ".join(KINDS)).split():
        report(name)
