"""Scores zsl-train on public data, beside ESZSL; see share/doc/benchmarks.md."""

import csv
import json
import os
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
from commands import shell

DATA = Path(os.environ.get("LATENT_DATA", "data")).resolve()
OPTIONS = os.environ.get("OPTIONS", "")
SEEDS = range(3)


def split(options, source, chosen, others):
    shell(f"latent-select -q {options} {source} -o {chosen}")
    shell(f"latent-select -q {options} --invert {source} -o {others}")


def load(path):
    with h5py.File(path) as file:
        return file["data"][:].astype(float), file["rows/label"][:].astype(str)


def per_class(predicted, labels):
    return np.mean([(predicted[labels == name] == name).mean() for name in np.unique(labels)])


def show(name, values, seconds=()):
    timing = f"  longest training {max(seconds):.0f} s" if seconds else ""
    each = " ".join(f"{100 * value:.1f}" for value in values)
    print(f"  {name:34} {100 * np.mean(values):5.1f}  ({each}){timing}", flush=True)


def measure(name, train, test="unseen.h5", candidates="unseen", key="per_class_accuracy"):
    """`train` ends with the name of the model. It and `test` may mention {seed}."""
    values, seconds = [], []
    for seed in SEEDS:
        start = time.perf_counter()
        shell(f"zsl-train -q --model-only --seed {seed} {train.format(seed=seed)}")
        seconds.append(time.perf_counter() - start)
        model, rows = train.format(seed=seed).split()[-1], test.format(seed=seed)
        predict = f"zsl-predict -q -m {model} --candidates {candidates} {rows}"
        values.append(json.loads(shell(f"{predict} | latent-score -q --json"))[key])
    show(name, values, seconds)


def eszsl(table):
    """Romera-Paredes and Torr's closed form, at the setting that is best for the test rows."""
    lines = list(csv.reader(table.read_text(encoding="utf-8-sig").splitlines()))[1:]
    described = {line[0]: np.array(line[1:], float) for line in lines}
    (rows, labels), (test, truth) = load("seen.h5"), load("unseen.h5")
    seen, unseen = np.unique(labels), np.unique(truth)
    known, new = (np.array([described[name] for name in names]) for names in (seen, unseen))
    known, new = (part / np.linalg.norm(part, axis=1, keepdims=True) for part in (known, new))
    best = 0
    for centre, scale in [(0, 1), (rows.mean(0), rows.std(0) + 1e-9)]:
        scaled = (rows - centre) / scale
        energies, axes = np.linalg.eigh(scaled.T @ scaled)
        left = (test - centre) / scale @ axes
        middle = axes.T @ (scaled.T @ (labels[:, None] == seen) @ known)
        for a in range(-1, 8):
            for b in range(-3, 4):
                right = np.linalg.solve(known.T @ known + 10.0**b * np.eye(len(known.T)), new.T)
                scores = left @ (middle @ right / (energies + 10.0**a)[:, None])
                best = max(best, per_class(unseen[scores.argmax(1)], truth))
    show("ESZSL at its best", [best])


def few_shot():
    nearest = []
    for seed in SEEDS:
        split(f"--per-class 5 --seed {seed}", "unseen.h5", f"few{seed}.h5", f"rest{seed}.h5")
        (rows, labels), (test, truth) = load(f"few{seed}.h5"), load(f"rest{seed}.h5")
        names = np.unique(labels)
        means = np.array([rows[labels == name].mean(0) for name in names])
        nearest.append(per_class(names[((means**2).sum(1) - 2 * test @ means.T).argmin(1)], truth))
    measure("five labelled rows", "--from model{seed}.h5 few{seed}.h5 -o x.h5", "rest{seed}.h5")
    show("nearest mean of those rows", nearest)


def benchmark(name, source, splits):
    folder = DATA / name
    if not folder.is_dir():
        print(f"\n{name}: skipped, as there is no {folder}; set LATENT_DATA")
        return
    shell(f"(cd '{folder}' && latent-import -q {source}) > all.h5")
    train = f"--attributes '{folder}/attributes.csv' {OPTIONS}"
    for each in splits:
        print(f"\n{name}, split {each}: per-class accuracy in %, the mean of (seeds 0-2)")
        split(f"--classes '{folder}/unseen-{each}.txt'", "all.h5", "unseen.h5", "seen.h5")
        eszsl(folder / "attributes.csv")
        measure("inductive", train + " seen.h5 -o model{seed}.h5")
        unlabeled = "--unlabeled unseen.h5 --unlabeled-classes unseen"
        measure("transductive", f"{train} {unlabeled} seen.h5 -o x.h5")
        few_shot()
        if each == "proposed":
            split("--fraction 0.2", "seen.h5", "held.h5", "kept.h5")
            shell("latent-import -q held.h5 unseen.h5 -o both.h5")
            measure(
                "all candidates, harmonic mean",
                f"{train} kept.h5 -o x.h5",
                "both.h5",
                "all",
                "harmonic_mean",
            )


SETS = {
    "cub": ("cub.h5:/features --labels labels.txt", ["standard", "proposed"]),
    "tep": ("tep.csv.gz", "ABCD"),
}
with tempfile.TemporaryDirectory() as workplace:
    os.chdir(workplace)
    for wanted in os.environ.get("SETS", " ".join(SETS)).split():
        if wanted in SETS:
            benchmark(wanted, *SETS[wanted])
