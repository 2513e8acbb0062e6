"""Batch integration and label transfer beside scVI and Harmony; see share/doc/benchmarks.md."""

import json
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import anndata
import h5py
import harmonypy
import numpy as np
import scanpy
import scvi
import torch
from commands import cpu_seconds, shell
from sklearn.linear_model import LogisticRegression

SEEDS = range(int(os.environ.get("SEEDS", "3")))
VARIABLE_GENES = 2000


def variable_genes(cells: anndata.AnnData) -> anndata.AnnData:
    cells = cells.copy()
    if cells.n_vars > VARIABLE_GENES:
        scanpy.pp.highly_variable_genes(
            cells, n_top_genes=VARIABLE_GENES, flavor="seurat_v3", batch_key="batch", subset=True
        )
    return cells


def log_normalised(cells: anndata.AnnData) -> anndata.AnnData:
    cells = variable_genes(cells)
    scanpy.pp.normalize_total(cells)
    scanpy.pp.log1p(cells)
    return cells


def by_scvi(cells: anndata.AnnData) -> np.ndarray:
    cells = variable_genes(cells)
    scvi.settings.seed = 0
    scvi.model.SCVI.setup_anndata(cells, batch_key="batch")
    model = scvi.model.SCVI(cells)
    model.train(enable_progress_bar=False)
    return model.get_latent_representation()


def by_harmony(cells: anndata.AnnData) -> np.ndarray:
    cells = log_normalised(cells)
    scanpy.pp.scale(cells, max_value=10)
    scanpy.pp.pca(cells, 20)
    return harmonypy.run_harmony(cells.obsm["X_pca"], cells.obs, "batch", verbose=False).Z_corr


def report(name: str, seconds: float) -> None:
    """Scores the embedding in codes.h5."""
    score = json.loads(shell("latent-score -q --json --batch batch --truth type codes.h5"))
    print(
        f"  {name}: mixing {score['batch_mixing']:.3f}, purity {score['label_purity']:.3f},"
        f" {seconds:.1f} CPU seconds",
        flush=True,
    )


def run_peer(name: str, peer: Callable[[anndata.AnnData], np.ndarray], path: Path) -> None:
    start = time.process_time()
    cells = anndata.read_h5ad(path)
    np.save("codes.npy", peer(cells))
    seconds = time.process_time() - start
    np.savetxt("batch.txt", cells.obs["batch"].astype(str), "%s")
    annotations = f"--rows batch=batch.txt --rows type={path.with_suffix('.truth')}"
    shell(f"latent-import -q --embedding codes.npy {annotations} -o codes.h5")
    report(name, seconds)


def run_ours(path: Path, seed: int) -> None:
    seconds = cpu_seconds(
        f"latent-import -q {path} --rows type={path.with_suffix('.truth')} | "
        f"vae-train -q --threads 1 --seed {seed} --covariates batch -o codes.h5"
    )
    report(f"vae-train, seed {seed}", seconds)


def transferred(batch: str, seed: int) -> float:
    """The accuracy on one batch of cells.h5, with the others as the reference."""
    shell(f"latent-select -q --where batch={batch} cells.h5 -o query.h5")
    shell(
        f"latent-select -q --invert --where batch={batch} cells.h5 | "
        f"vae-train -q --seed {seed} --covariates batch | gmm-fit -q --known type | "
        "latent-apply -q query.h5 -o labelled.h5"
    )
    with h5py.File("labelled.h5") as file:
        return float(np.mean(file["rows/prediction"][:] == file["rows/type"][:]))


def compare_label_transfer(path: Path) -> None:
    cells = log_normalised(anndata.read_h5ad(path))
    types = np.array(path.with_suffix(".truth").read_text().split())
    batches = cells.obs["batch"].astype(str).to_numpy()

    def regression(batch: str, strength: float) -> float:
        query = batches == batch
        model = LogisticRegression(C=strength, max_iter=500).fit(cells.X[~query], types[~query])
        return model.score(cells.X[query], types[query])

    names = np.unique(batches)
    best = max(np.mean([regression(name, c) for name in names]) for c in (0.01, 0.1, 1, 10))
    shell(f"latent-import -q {path} --rows type={path.with_suffix('.truth')} -o cells.h5")
    ours = [np.mean([transferred(name, seed) for name in names]) for seed in SEEDS]
    print(
        f"  label transfer: {', '.join(f'{accuracy:.3f}' for accuracy in ours)};"
        f" logistic regression {best:.3f}",
        flush=True,
    )


def main() -> None:
    paths = sorted(Path(os.environ.get("LATENT_DATA", ".")).resolve().glob("batches/*.h5ad"))
    if not paths:
        print("batches: skipped, as $LATENT_DATA/batches has no .h5ad file", file=sys.stderr)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for path in paths:
            print(f"\n{path.stem}")
            for seed in SEEDS:
                run_ours(path, seed)
            run_peer("scVI", by_scvi, path)
            run_peer("Harmony", by_harmony, path)
            compare_label_transfer(path)


if __name__ == "__main__":
    main()
