"""Streaming, growth with the input, sparse counts, and ranks; see share/doc/benchmarks.md."""

import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np

THREADS = os.environ.get("THREADS", "2")
ROUNDS = int(os.environ.get("ROUNDS", "3"))
SETS = os.environ.get("SETS", "streaming passes growth columns classes sparse ranks").split()
MPIRUN = "mpirun --allow-run-as-root"
NETWORK = "--hidden 128,64"
ZSL = "zsl-train --attributes classes.csv"


def run(command):
    """The seconds and the peak megabytes."""
    start = time.perf_counter()
    subprocess.run(f"/usr/bin/time -f %M -o peak {command} -q".split(), check=True)
    return time.perf_counter() - start, int(Path("peak").read_text()) * 1024 / 1e6


def seconds(command):
    return statistics.median(run(command)[0] for _ in range(ROUNDS))


def streaming():
    print("\n4,000,000 x 256 (4.1 GB) with --memory 256M; targets 400 MB and 70% of the speed")
    run("latent-synth blobs -n 4e6 -d 256 -k 16 -o x.h5")
    for fit in [
        "gmm-fit -k 16 --covariance diag",
        "gmm-fit -k 16 --covariance diag --tol 0 --max-iter 20 --model-only",
        f"vae-train --epochs 1 {NETWORK}",
        f"vade-cluster -k 16 --sample 100000 --pretrain-epochs 1 --epochs 2 {NETWORK} --model-only",
        f"{ZSL} --model-only",
    ]:
        command = f"{fit} --threads {THREADS} x.h5 -o {fit.split()[0]}.h5 --memory"
        rounds = [(run(f"{command} 256M"), run(f"{command} 16G")) for _ in range(ROUNDS)]
        speed = statistics.median(held / streamed for (streamed, _), (held, _) in rounds)
        (streamed, peak), (_, held_peak) = rounds[-1]
        print(
            f"  {fit}: {streamed:.1f} s, {peak:.0f} MB; held {held_peak:.0f} MB; {speed:.0%}",
            flush=True,
        )
    for command in [
        "latent-apply -m gmm-fit.h5",
        "latent-apply -m vae-train.h5",
        "zsl-predict -m zsl-train.h5",
        "latent-import",
        "latent-select --fraction 0.5",
        "latent-export --format npy",
    ]:
        taken, peak = run(f"{command} --threads {THREADS} --memory 256M x.h5 -o out")
        print(f"  {command}: {taken:.1f} s, {peak:.0f} MB", flush=True)


def passes():
    print("\nThe passes alone, on 400,000 x 256, where holding the table is not paid for")
    run("latent-synth blobs -n 4e5 -d 256 -k 16 -o x.h5")
    for fit, many in [
        ("gmm-fit -k 16 --covariance diag --tol 0 --max-iter", 60),
        (f"vae-train {NETWORK} --epochs", 4),
    ]:
        rest = f"--model-only --threads {THREADS} x.h5 -o out --memory"
        streamed, held = (
            seconds(f"{fit} {many} {rest} {size}") - seconds(f"{fit} 1 {rest} {size}")
            for size in ("256M", "16G")
        )
        print(f"  {fit.split()[0]}: {held / streamed:.0%}", flush=True)


def growth():
    print("\nA pass over 100,000 x 64, and over ten times the rows; target 12x")
    times = {}
    for rows in (100_000, 1_000_000):
        run(f"latent-synth blobs -n {rows} -d 64 -k 16 -o x.h5")
        epochs = 2_000_000 // rows  # beyond the first; set-up cancels in the difference
        for fit, many in [
            ("gmm-fit -k 16 --covariance full --tol 0 --max-iter", 10 * epochs),
            (f"vae-train {NETWORK} --validation 0 --epochs", epochs),
            (f"vade-cluster -k 16 --recipe paper {NETWORK} --pretrain-epochs 0 --epochs", epochs),
            (f"{ZSL} --recipe paper {NETWORK} --latent 10 --epochs", epochs // 2),
        ]:
            tool = fit.split()[0]
            rest = f"--model-only --threads {THREADS} x.h5 -o {tool}.h5"
            taken = seconds(f"{fit} {many + 1} {rest}") - seconds(f"{fit} 1 {rest}")
            times.setdefault(tool, []).append(taken / many)
        for command in [
            "latent-apply -m vae-train.h5 x.h5 -o embedded.h5",
            "zsl-predict -m zsl-train.h5 x.h5 -o predicted.h5",
            "elbo-decompose --samples 1000 -m vae-train.h5 x.h5 -o out",
            "latent-score predicted.h5 -o out",
            "latent-info x.h5 -o out",
            "latent-import x.h5 -o out",
            "latent-select --fraction 0.5 x.h5 -o out",
            "latent-export embedded.h5 -o out",
            f"latent-sample -m gmm-fit.h5 -n {rows} -o out",
            f"latent-synth blobs -d 64 -n {rows} -o out",
        ]:
            taken = seconds(f"{command} --threads {THREADS}")
            times.setdefault(command.split()[0], []).append(taken)
    for tool, (few, many) in times.items():
        print(f"  {tool:15}{few:7.3f} s {many:7.3f} s {many / few:5.1f}x", flush=True)


def compare_sizes(sizes, prepare, commands):
    """Prints the time of each command at both sizes."""
    times = {command: [] for command in commands}
    for size in sizes:
        prepare(size)
        for command in commands:
            times[command].append(seconds(f"{command} --threads {THREADS}"))
    for command, (few, many) in times.items():
        print(f"  {command:58}{few:6.2f} s {many:6.2f} s {many / few:5.1f}x", flush=True)


def write_csv(header, rows):
    lines = (",".join(map(str, row)) + "\n" for row in [header, *rows])
    Path("x.csv").write_text("".join(lines))


def columns():
    print("\n20 rows of 20,000 columns, and of ten times as many; target 12x")

    def prepare(width):
        values = np.random.default_rng(0).integers(0, 100, (20, width)).tolist()
        names = [f"x_{j}" for j in range(width)]
        write_csv(["id", *names], ([f"row{i}", *row] for i, row in enumerate(values)))
        Path("some.conf").write_text("columns = " + ",".join(names[::20]))
        run("gmm-fit -k 2 --covariance diag x.csv -o fit.h5")

    commands = [
        "latent-import x.csv -o x.h5",
        "latent-import --config some.conf x.h5 -o out",
        "latent-export --into x.csv fit.h5 -o out",
        "latent-export --config some.conf x.h5 -o out",
        "latent-apply -m fit.h5 x.csv -o out",
        "latent-profile -m fit.h5 x.csv -o out",
        "latent-plot scatter -m fit.h5 x.csv -o out.png",
        "latent-sample -m fit.h5 -n 20 -o out",
        "latent-info fit.h5 -o out",
    ]
    compare_sizes((20_000, 200_000), prepare, commands)


def classes():
    print("\n500 classes, clusters and levels in 10,000 rows, and ten times as many of each")

    def prepare(count):
        generator = np.random.default_rng(0)
        labels = np.arange(20 * count) % count
        levels = generator.permutation(labels)
        clusters = np.where(generator.random(len(labels)) < 0.2, levels, labels)
        table = labels, clusters, [f"l{k}" for k in levels], *generator.random((2, len(labels)))
        write_csv(["label", "cluster", "kind", "x", "y"], zip(*table, strict=True))

    commands = [
        "latent-import x.csv -o x.h5",
        "latent-score x.h5 -o out",
        "latent-select --per-class 3 x.h5 -o out",
        "latent-profile --top 3 x.h5 -o out",
        "latent-plot scatter x.h5 -o out.png",
    ]
    compare_sizes((500, 5000), prepare, commands)


def sparse():
    rows, width, each = 10_000, 20_000, 1000
    generator = np.random.default_rng(0)
    rates = generator.lognormal(size=(4, width)) * generator.lognormal(sigma=1.5, size=width)
    kinds = np.sort(np.arange(rows) % 4)
    drawn = [generator.choice(width, (rows // 4, each), p=own / own.sum()) for own in rates]
    places = np.concatenate(drawn) + width * np.arange(rows)[:, None]
    places, counts = np.unique(places, return_counts=True)
    banner = f"%%MatrixMarket matrix coordinate integer general\n{rows} {width} {len(counts)}"
    entries = np.c_[places // width + 1, places % width + 1, counts]
    np.savetxt("x.mtx", entries, "%d", header=banner, comments="")
    np.save("kinds.npy", kinds)
    print(f"\nCounts of 10,000 x 20,000 (800 MB if dense), of which {len(counts):,} are not zero")
    for command in [
        "latent-import x.mtx --labels kinds.npy -o x.h5",
        "latent-import x.h5 -o out",
        "latent-select --where total>500 --fraction 0.5 x.h5 -o out",
        "latent-profile --by label --top 5 x.h5 -o out",
        "latent-plot scatter x.h5 -o out.png",
        "vae-train --epochs 1 x.h5 -o vae.h5",
        "latent-apply -m vae.h5 x.h5 -o out",
        "vade-cluster -k 4 --pretrain-epochs 1 --epochs 1 x.h5 -o out",
        "vae-train --epochs 1 --top-columns all x.h5 -o out",
        "vade-cluster -k 4 --pretrain-epochs 1 --epochs 1 --top-columns all x.h5 -o out",
    ]:
        taken, peak = run(f"{command} --threads {THREADS}")
        print(f"  {command.split(' -o')[0]}: {taken:.1f} s, {peak:.0f} MB", flush=True)


def ranks():
    print("\nTwo ranks of one thread against one, on 1,000,000 x 32; target 1.7x for gmm-fit")
    run("latent-synth blobs -n 1e6 -d 32 -k 16 --separation 3 -o x.h5")
    run("latent-select --range ..200000 x.h5 -o part.h5")
    for command in [
        "gmm-fit -k 16 --covariance full x.h5 -o gmm.h5",
        "gmm-fit -k 16 --covariance full --tol 0 --max-iter 20 x.h5 -o gmm.h5",
        "vae-train --epochs 2 part.h5 -o vae.h5",
        "vae-train --epochs 2 --batch-size 2048 part.h5 -o vae.h5",
        "latent-apply -m vae.h5 x.h5 -o out",
        "elbo-decompose -m vae.h5 part.h5 -o out",
    ]:
        rounds = [
            [run(f"{MPIRUN} -n {count} {command} --mpi --threads 1")[0] for count in (1, 2)]
            for _ in range(ROUNDS)
        ]
        ratio = statistics.median(one / two for one, two in rounds)
        print(f"  {command.split(' -o')[0]}: {rounds[-1][1]:.1f} s, {ratio:.2f}x", flush=True)


with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    random.seed(0)
    table = [",".join([str(c), *(str(random.random()) for _ in range(8))]) for c in range(20)]
    Path("classes.csv").write_text("\n".join(["class,a,b,c,d,e,f,g,h", *table]))
    sets = (streaming, passes, growth, columns, classes, sparse, ranks)
    for name in SETS:
        {each.__name__: each for each in sets}[name]()
