"""How the time of zsl-train grows with the classes; see share/doc/benchmarks.md."""

import json
import os
import tempfile

import numpy as np
from commands import cpu_seconds, shell

ROWS = int(os.environ.get("ROWS", "20"))  # of each seen class
MODELS = os.environ.get("SETS", "attributes shared classifier").split()
CLASSES = (200, 2000)
COLUMNS, ATTRIBUTES, UNSEEN = 64, 32, 50


def write_rows(name, means, classes, each, random):
    labels = np.repeat(classes, each)
    np.save("rows.npy", (means[labels] + random.normal(size=(len(labels), COLUMNS))).astype("f4"))
    np.savetxt("labels.txt", labels, "c%d")
    shell(f"latent-import -q rows.npy --labels labels.txt -o {name}")


def write_problem(model, seen):
    """The class means follow the attributes, but neither linearly nor exactly."""
    random = np.random.default_rng(0)
    weights = random.normal(size=(ATTRIBUTES, COLUMNS)) / np.sqrt(ATTRIBUTES)
    descriptions = random.normal(size=(UNSEEN + seen, ATTRIBUTES))
    means = 0.7 * np.tanh(2 * descriptions @ weights)
    means += 0.4 * random.normal(size=means.shape)
    if model == "shared":
        descriptions = means + 0.6 * random.normal(size=means.shape)
    np.save("classes.npy", descriptions)
    np.savetxt("labels.txt", range(len(means)), "c%d")
    shell("latent-import -q classes.npy --labels labels.txt -o classes.h5")
    write_rows("seen.h5", means, UNSEEN + np.arange(seen), ROWS, random)
    # The test has the same number of rows, whatever the classes.
    tested = np.arange(UNSEEN * (model == "classifier"), UNSEEN + min(CLASSES))
    write_rows("test.h5", means, tested, 40, random)


def benchmark(model):
    print(f"\n{model}: CPU seconds on one thread, with {ROWS} rows of each class")
    table = "" if model == "classifier" else "--attributes classes.h5"
    score = "per_class_accuracy" if model == "classifier" else "harmonic_mean"
    times = []
    for seen in CLASSES:
        write_problem(model, seen)
        train = cpu_seconds(f"zsl-train -q --threads 1 {table} seen.h5 -o model.h5")
        predict = cpu_seconds("zsl-predict -q --threads 1 -m model.h5 test.h5 -o found.h5")
        value = json.loads(shell("latent-score -q --json found.h5"))[score]
        print(f"  {seen:5} classes: train {train:.2f}, predict {predict:.2f}; {score} {value:.3f}")
        times.append((train, predict))
    print("  growth: train {:.0f}x, predict {:.0f}x".format(*np.divide(times[1], times[0])))


with tempfile.TemporaryDirectory() as workplace:
    os.chdir(workplace)
    for each in MODELS:
        benchmark(each)
