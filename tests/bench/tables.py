"""latent-import on CSV files, beside pandas; see share/doc/benchmarks.md."""

import os
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow

ROUNDS = int(os.environ.get("ROUNDS", "3"))
MEGABYTES = int(os.environ.get("MEGABYTES", "200"))
RANDOM = np.random.default_rng(0)


def normal(columns):
    return pd.DataFrame(RANDOM.normal(scale=10, size=(4000, columns))).add_prefix("x")


def tables():
    """What each is, a few thousand of its rows, and how they are spelled."""
    yield "50 columns, all 17 digits", normal(50), {}
    yield "50 columns, 4 decimals", normal(50), {"float_format": "%.4f"}
    labelled = normal(20).assign(label=RANDOM.choice(["cat", "dog", "horse"], 4000))
    yield "20 columns, 6 decimals, a text label", labelled, {"float_format": "%.6f"}
    yield (
        "50 columns, 4 decimals after a comma",
        normal(50),
        {
            "float_format": "%.4f",
            "sep": ";",
            "decimal": ",",
        },
    )
    pixels = pd.DataFrame(RANDOM.integers(0, 256, (1000, 784))).add_prefix("pixel")
    yield "784 columns of 0 to 255", pixels, {}


def write(table, spelling):
    """Repeats the rows to fill the file, and gives its megabytes."""
    header, rows = table.to_csv(index=False, **spelling).split("\n", 1)
    with open("x.csv", "w") as file:
        file.write(header + "\n")
        file.writelines([rows] * max(MEGABYTES * 10**6 // len(rows), 1))
    return Path("x.csv").stat().st_size / 1e6


def clocks():
    used = [resource.getrusage(who) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    return np.array([time.perf_counter(), sum(each.ru_utime + each.ru_stime for each in used)])


def seconds(work, *arguments, **options):
    """By the wall clock, and of the processor."""
    start = clocks()
    work(*arguments, **options)
    return clocks() - start


def compare(name, table, spelling):
    megabytes = write(table, spelling)
    ours = ["latent-import", "-q", "--threads", "1", "x.csv", "-o", "x.h5"]
    # pandas is told the spelling, and its own parser the types too, and that nothing is missing.
    told = {key: value for key, value in spelling.items() if key != "float_format"}
    types = table.dtypes.to_dict()
    rounds = []
    for _ in range(ROUNDS):
        Path("x.h5").unlink(missing_ok=True)
        rounds.append(
            [
                seconds(subprocess.run, ours, check=True),
                seconds(pd.read_csv, "x.csv", engine="c", dtype=types, na_filter=False, **told),
                seconds(pd.read_csv, "x.csv", engine="pyarrow", **told),
            ]
        )
    speeds = [
        "{:.0f} ({:.0f})".format(*(megabytes / statistics.median(times) for times in reader))
        for reader in np.transpose(rounds, (1, 2, 0))
    ]
    print(f"  {name:40}" + "".join(f"{speed:>16}" for speed in speeds), flush=True)


print(f"\nCSV of {MEGABYTES} MB on one thread, in MB/s (per second of the processor); target 200")
print(f"Ours is the whole tool, with writing its file; pandas {pd.__version__} only reads.")
print(f"  {'':40}{'latent-import':>16}{'pandas, C':>16}{'pandas, Arrow':>16}")
pyarrow.set_cpu_count(1)
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    for case in tables():
        compare(*case)
