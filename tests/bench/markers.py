"""latent-profile beside scanpy's Wilcoxon ranking; see share/doc/benchmarks.md.

Usage: markers.py [CELLS.h5ad ...], each with its groups in CELLS.truth, one to a line.
Without a file it makes a table of 30,000 cells and 15,000 genes.
"""

import sys
import tempfile
import time
import warnings
from pathlib import Path

import anndata
import numpy as np
import pandas as pd
import scanpy
from commands import cpu_seconds
from scipy import sparse, stats


def made_up_cells(cells: int = 30_000, genes: int = 15_000, types: int = 12) -> anndata.AnnData:
    random = np.random.default_rng(0)
    markers = random.random((types, genes)) < 0.02
    rates = np.exp(random.normal(-4, 1.8, genes) + markers * random.normal(0, 1.5, markers.shape))
    kinds = random.integers(0, types, cells)
    blocks = []
    for part in np.array_split(kinds, cells // 500):
        depths = random.lognormal(0, 0.4, (len(part), 1))
        blocks.append(sparse.csr_matrix(random.poisson(rates[part] * depths).astype("f4")))
    return anndata.AnnData(sparse.vstack(blocks), obs={"group": kinds.astype(str)})


def real_cells(path: Path) -> anndata.AnnData:
    cells = anndata.read_h5ad(path)
    cells.obs = pd.DataFrame(
        {"group": path.with_suffix(".truth").read_text().split()}, cells.obs_names
    )
    return cells[cells.obs.group.map(cells.obs.group.value_counts()) > 1].copy()


def by_scanpy(path: str, tie_correct: bool) -> tuple[pd.DataFrame, float]:
    """The ranking, and the seconds of rank_genes_groups alone."""
    cells = anndata.read_h5ad(path)
    scanpy.pp.normalize_total(cells)
    scanpy.pp.log1p(cells)
    start = time.process_time()
    scanpy.tl.rank_genes_groups(cells, "group", method="wilcoxon", tie_correct=tie_correct)
    seconds = time.process_time() - start
    return scanpy.get.rank_genes_groups_df(cells, None), seconds


def script_seconds(path: str, output: str) -> float:
    """The same as a program of its own, with its imports."""
    script = (
        f"import scanpy as sc; a = sc.read_h5ad('{path}');"
        "sc.pp.normalize_total(a); sc.pp.log1p(a);"
        "sc.tl.rank_genes_groups(a, 'group', method='wilcoxon');"
        f"sc.get.rank_genes_groups_df(a, None).to_csv('{output}')"
    )
    return cpu_seconds(f'{sys.executable} -W ignore -c "{script}"')


def agreement(ours: pd.DataFrame, theirs: pd.DataFrame) -> str:
    """The mean and the least over the groups, of the overlaps and of Spearman's correlation."""
    found = []
    for group, own in ours.groupby("cluster"):
        other = theirs[theirs.group == group].set_index("names")
        tops = [len(set(own.column[:n]) & set(other.index[:n])) / n for n in (10, 50)]
        scores = other.scores[own.column]
        found.append([*tops, stats.spearmanr(-np.arange(len(own)), scores, nan_policy="omit")[0]])
    return ", ".join(
        f"{name} {np.mean(values):.4f} (least {np.min(values):.4f})"
        for name, values in zip(["top 10", "top 50", "Spearman"], np.transpose(found), strict=True)
    )


def compare(name: str, cells: anndata.AnnData, folder: str) -> None:
    path, output = f"{folder}/cells.h5ad", f"{folder}/out.tsv"
    cells.write(path)
    command = f"latent-profile -q --threads 1 --by group {path} -o {output} < /dev/null"
    ours = min(cpu_seconds(command) for _ in range(3))
    profile = pd.read_csv(output, sep="\t", dtype={0: str, 1: str}, keep_default_na=False)
    print(f"{name}: {cells.n_obs} x {cells.n_vars}, {cells.X.nnz} values; ours {ours:.3f} s")
    ranking, call = by_scanpy(path, tie_correct=False)
    job = script_seconds(path, output)
    print(
        f"  scanpy's call {call:.2f} s, {call / ours:.1f}x; script {job:.2f} s, {job / ours:.1f}x"
    )
    print("  plain:", agreement(profile, ranking))
    print("  tie_correct:", agreement(profile, by_scanpy(path, tie_correct=True)[0]), flush=True)


warnings.simplefilter("ignore")
anndata.settings.allow_write_nullable_strings = True
with tempfile.TemporaryDirectory() as scratch:
    # numba compiles on the first call, which is not counted in the time of a call.
    made_up_cells(500, 100).write(f"{scratch}/small.h5ad")
    by_scanpy(f"{scratch}/small.h5ad", tie_correct=True)
    for file in map(Path, sys.argv[1:]):
        compare(file.stem, real_cells(file), scratch)
    if len(sys.argv) == 1:
        compare("made up", made_up_cells(), scratch)
