"""Compares whole default runs of gmm-fit with its peers'; see share/doc/benchmarks.md."""

import json
import os
import statistics
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
from mixture_tables import TABLES, drawn, fashion_images, round_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture

HERE = Path(__file__).resolve().parent
THREADS = os.environ.get("THREADS", "2")
SEEDS = range(int(os.environ.get("ROUNDS", "3")))
SETS = os.environ.get(
    "SETS", " ".join([*TABLES, "sweep", "planted", "wide", "gaps", "choice"])
).split()
MODELS = {"full": "VVV", "tied": "EEE", "diag": "VVI", "spherical": "VII"}


def output(command):
    return subprocess.check_output(command.split(), text=True)


def ours(options):
    """The seconds of the whole tool on x.npy, and what latent-info says of its result."""
    start = time.perf_counter()
    output(f"gmm-fit -q --threads {THREADS} {options} x.npy -o out.h5")
    return time.perf_counter() - start, json.loads(output("latent-info --json out.h5"))


def scikit_learn(x, k, covariance, seed):
    """The seconds of fit() alone, and the log-likelihood per row unless the fit is degenerate."""
    start = time.perf_counter()
    fit = GaussianMixture(k, covariance_type=covariance, random_state=seed).fit(x)
    seconds = time.perf_counter() - start
    matrices = covariance in ("full", "tied")
    thinnest = (np.linalg.eigvalsh(fit.covariances_) if matrices else fit.covariances_).min()
    return seconds, float(fit.score(x)) if thinnest > 2 * fit.reg_covar else None


def mclust(x, first, last, model=""):
    """The seconds of Mclust() alone, and the log-likelihood of each fit that it could make."""
    x.astype(float).tofile("x.raw")
    script = HERE / "mclust_fit.R"
    seconds, *fits = output(f"Rscript {script} x.raw {x.shape[1]} {first} {last} {model}").split(
        "\n"
    )
    return float(seconds), {(m, int(k)): float(value) for m, k, value in map(str.split, fits[:-1])}


def compare(name):
    k, make = TABLES[name]
    x = make()
    np.save("x.npy", x)
    print(f"\n{name}, {len(x):,} x {x.shape[1]}, K={k}")
    for covariance, model in MODELS.items():
        rounds = [
            (
                ours(f"-k {k} --covariance {model} --seed {seed}"),
                scikit_learn(x, k, covariance, seed),
            )
            for seed in SEEDS
        ]
        worst = min(info["log_likelihood"] for (_, info), _ in rounds) / len(x)
        theirs = [value for _, (_, value) in rounds if value is not None]
        seconds = statistics.median(own for (own, _), _ in rounds)
        ratio = statistics.median(peer / own for (own, _), (peer, _) in rounds)
        line = f"  {covariance:10}{seconds:6.2f} s; scikit-learn {ratio:5.2f}x, lead "
        line += f"{worst - max(theirs):+.5f}" if theirs else "(degenerate)"
        if len(x) <= 100_000:
            peer, fits = mclust(x, k, k, model)
            line += f"; mclust {peer / seconds:5.1f}x, lead "
            line += f"{worst - fits[model, k] / len(x):+.5f}" if fits else "(degenerate)"
        print(line, flush=True)


def sweep():
    print("\n14 models, K=1..9, on 5,000 x 8; target 10x")
    for clusters, spread in [(3, 3), (5, 1.5), (12, 1.5)]:
        x = drawn(5000, 8, clusters, spread)
        np.save("x.npy", x)
        runs = [ours(f"-k 1..9 --covariance auto --seed {seed}") for seed in SEEDS]
        seconds = statistics.median(own for own, _ in runs)
        peer, fits = mclust(x, 1, 9)
        chosen = {(info["covariance"], info["components"]): info for _, info in runs}
        leads = [(info["log_likelihood"] - fits[key]) / len(x) for key, info in chosen.items()]
        print(
            f"  {clusters:2} clusters: {seconds:.2f} s; mclust {peer:.1f} s, {peer / seconds:.1f}x;"
            f" chose {list(chosen)}, lead {min(leads):+.5f}",
            flush=True,
        )


def planted():
    print("\nSeeds of 20, each with new data, on which every planted cluster is found")
    for title, rows, columns, shares in [
        ("50 blobs", 5000, 2, [0.02] * 50),
        ("50 blobs", 100_000, 10, [0.02] * 50),
        ("0.3% cluster", 10_000, 2, [0.4, 0.3, 0.2, 0.097, 0.003]),
        ("0.3% cluster", 100_000, 10, [0.4, 0.3, 0.2, 0.097, 0.003]),
    ]:
        k, found = len(shares), {"gmm-fit": 0, "scikit-learn": 0}
        for seed in range(20):
            random = np.random.default_rng(seed)
            centres = []
            while len(centres) < k:
                new = random.uniform(0, 16 * k ** (1 / columns), columns)
                centres += [new] * all(np.linalg.norm(new - old) > 10 for old in centres)
            labels = random.choice(k, rows, p=shares)
            x = np.array(centres)[labels] + random.normal(size=(rows, columns))
            np.save("x.npy", x)
            ours(f"-k {k} --covariance full --seed {seed}")
            table = np.genfromtxt(
                output("latent-export -q out.h5").splitlines(), delimiter=",", names=True
            )
            peer = GaussianMixture(k, random_state=seed).fit_predict(x)
            for tool, clusters in zip(found, (table["cluster"], peer), strict=True):
                found[tool] += adjusted_rand_score(labels, clusters) > 0.999
        print(f"  {title}, {rows:,} x {columns}: {found}", flush=True)


def wide():
    print("\nWide tables")
    noise = np.random.default_rng(0).normal(size=(202, 50_000))
    for x, k, covariance in [
        (fashion_images(10_000), 10, "full"),
        (noise[2:] + np.repeat(noise[:2] / 5, 100, axis=0), 2, "diag"),
    ]:
        np.save("x.npy", x)
        seconds, info = ours(f"-k {k} --covariance {covariance}")
        peer, _ = scikit_learn(x.astype(float), k, covariance, 0)
        print(
            f"  {covariance}, {len(x):,} x {x.shape[1]:,}, K={k}: {seconds:.1f} s, converged"
            f" {info['converged']}; scikit-learn {peer:.1f} s",
            flush=True,
        )


def median_seconds(x, options):
    np.save("x.npy", x)
    return statistics.median(ours(f"{options} --seed {seed}")[0] for seed in SEEDS)


def gaps():
    print("\nWith a fifth of the values missing, against the whole table; target 2.5 times as long")
    for rows, columns, k in [(300, 12, 2), (2000, 20, 4), (20_000, 30, 5), (100_000, 10, 8)]:
        whole = drawn(rows, columns, k, 1.5)
        holed = np.where(np.random.default_rng(0).random(whole.shape) < 0.2, np.nan, whole)
        for options in ("", f"-k {k}", f"-k {k} --covariance full"):
            before, after = (median_seconds(x, options) for x in (whole, holed))
            print(
                f"  {rows:,} x {columns} {options:24}{after:5.2f} s, {after / before:.1f} times",
                flush=True,
            )


def choice():
    print("\nChoosing K on 1,000 x 50; target 2 s")
    for name, x in [("drawn", drawn(1000, 50, 5, 1)), ("round", round_blobs(1000, 50, 5, 1))]:
        for options in ("", "--covariance auto"):
            print(f"  {name} {options:18}{median_seconds(x, options):5.2f} s", flush=True)


warnings.simplefilter("ignore")
print("A lead is our worst seed's log-likelihood per row less the peer's best; target -0.0001.")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for name in SETS:
        if name in TABLES:
            compare(name)
        else:
            {job.__name__: job for job in (sweep, planted, wide, gaps, choice)}[name]()
