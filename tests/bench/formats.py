"""latent-import on .xlsx and FCS files, beside pandas and FlowIO; see share/doc/benchmarks.md."""

import array
import os
import statistics
import tempfile
import time
from functools import partial

import flowio
import numpy as np
import pandas as pd
from commands import cpu_seconds

ROUNDS = int(os.environ.get("ROUNDS", "3"))
RANDOM = np.random.default_rng(0)


def own_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(title, path, peers):
    ours = f"latent-import -q --threads 1 {path} -o x.h5"
    rounds = [[cpu_seconds(ours), *map(own_seconds, peers.values())] for _ in range(ROUNDS)]
    own, *others = map(statistics.median, zip(*rounds, strict=True))
    print(f"  {title}: latent-import {own:.2f} s")
    for name, seconds in zip(peers, others, strict=True):
        print(f"    {name:20}{seconds:6.2f} s, {seconds / own:.1f} times as long", flush=True)


def compare_workbook(title, table):
    table.to_excel("x.xlsx", index=False, engine="xlsxwriter")
    read = partial(pd.read_excel, "x.xlsx")
    engines = ["calamine", "openpyxl"]
    compare(title, "x.xlsx", {f"pandas, {each}": partial(read, engine=each) for each in engines})


def compare_fcs(events, markers):
    values = array.array("f", RANDOM.lognormal(size=events * (markers + 1)).astype("f4").tobytes())
    with open("x.fcs", "wb") as file:
        flowio.create_fcs(file, values, ["Time", *(f"CD{j}" for j in range(markers))])
    peers = {"FlowIO": lambda: flowio.FlowData("x.fcs").as_array()}
    compare(f"FCS, {events:,} events of {markers} markers", "x.fcs", peers)


print("\nSeconds of the processor, on one thread; the target is half those of the fastest peer.")
print("Ours is the whole tool, with writing its file; the peers only read.")
with tempfile.TemporaryDirectory() as folder:
    os.chdir(folder)
    ROWS = 50_000
    numbers = pd.DataFrame(RANDOM.normal(size=(ROWS, 20))).add_prefix("x")
    compare_workbook(f".xlsx, {ROWS:,} rows of 20 numbers", numbers)
    records = (100 * numbers.iloc[:, :7]).round(2)
    records["id"] = [f"C{i}" for i in range(ROWS)]
    records["region"] = RANDOM.choice(["north", "south", "east"], ROWS)
    records["date"] = pd.to_datetime(RANDOM.integers(15_000, 20_000, ROWS), unit="D")
    compare_workbook(f".xlsx, {ROWS:,} rows of 7 amounts, 2 texts and a date", records)
    compare_fcs(1_000_000, 40)
