"""A table that is mostly zero takes memory for its other values alone, and gives the same."""

import anndata
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from toolkit import MPIRUN, SANITIZED, Result, differences, peak_megabytes, refused, save, sh

TRAIN = "--epochs 1 --hidden 8"


def counts(rows, columns, each):
    """Two kinds of row with `each` counts, most of which fall in a few columns."""
    random = np.random.default_rng(0)
    places = random.geometric(8 / columns, (rows, each)) % columns
    places[::2] = columns - 1 - places[::2]
    parts = np.ones(places.size, "f4"), places.ravel(), np.arange(rows + 1) * each
    matrix = scipy.sparse.csr_matrix(parts, (rows, columns))
    matrix.sum_duplicates()
    return matrix


@pytest.mark.parametrize(
    "command",
    [
        "latent-import x.mtx -o out.h5",
        "latent-select --where 'total>10' --fraction 0.5 x.h5ad -o out.h5",
        "latent-profile --by kind --top 1 x.h5ad",
        f"vae-train {TRAIN} --likelihood nb --top-columns 50 x.h5ad -o out.h5",
        f"vae-train {TRAIN} --likelihood nb --top-columns 50 x.mtx -o out.h5",
    ],
)
def test_memory_follows_the_nonzeros(command):
    matrix = counts(20_000, 20_000, 50)  # 1,600 MB if dense
    cells = anndata.AnnData(matrix)
    cells.obs["kind"] = np.arange(20_000) % 2
    cells.write("x.h5ad")
    if "mtx" in command:
        scipy.io.mmwrite("x.mtx", matrix)
    assert peak_megabytes(f"{command} --threads 2") < 250


def test_training_on_all_columns_takes_little_memory_for_more_rows():
    def peak(rows):
        scipy.sparse.save_npz("x.npz", counts(rows, 4000, 40))
        options = "--likelihood nb --top-columns all --threads 2"
        return peak_megabytes(f"vae-train {TRAIN} {options} x.npz -o out.h5")

    assert peak(20_000) - peak(10_000) < 40  # 160 MB if dense


def test_storage_memory_and_ranks_change_no_result():
    values = counts(6000, 500, 30).toarray()
    values[::7, 3] = np.nan
    save(np.arange(6000) % 3 == 0, "batch.npy")
    scipy.sparse.save_npz("x.npz", scipy.sparse.csr_matrix(values))
    sh("latent-import x.npz --rows batch=batch.npy -o sparse.h5")
    sh(f"latent-import {save(values)} --rows batch=batch.npy -o dense.h5")
    train = f"vae-train {TRAIN} --likelihood nb --top-columns 200 --covariates batch"
    sh(f"{train} --threads 1 - < dense.h5 > a.h5")
    sh(f"{train} --threads 1 - < sparse.h5 > b.h5")
    assert b"streaming" in sh(f"{train} --threads 1 --memory 32K - < sparse.h5 2>&1 > c.h5")
    assert differences("a.h5", "b.h5") == ["history"]
    assert differences("b.h5", "c.h5") == []
    if MPIRUN and not SANITIZED:
        shared = Result(f"{MPIRUN} -n 2 {train} --mpi --threads 1 sparse.h5 -o d.h5; cat d.h5")
        alone = Result("cat a.h5")
        for name in ("columns", "input_scaling/centre", "input_scaling/scale"):
            assert np.array_equal(shared.stage[name][:], alone.stage[name][:])


def test_the_chosen_columns_have_the_largest_pearson_residuals():
    x = counts(400, 300, 30).toarray().astype("f8")
    x[::5, ::3] = np.nan
    totals = np.nansum(x, axis=1, keepdims=True)
    means = totals * np.nansum(x, axis=0) / (totals * ~np.isnan(x)).sum(axis=0)
    squares = np.minimum((x - means) ** 2 / (means + means**2 / 100 + 1e-300), len(x))
    expected = np.sort(np.argsort(-np.nanmean(squares, axis=0))[:40])
    stage = Result(f"vae-train {TRAIN} --likelihood nb --top-columns 40 {save(x)}").stage
    assert stage["columns"].asstr()[:].tolist() == [f"V{j + 1}" for j in expected]


def test_an_infinity_among_zeros_is_refused_with_its_place():
    x = counts(300, 200, 5).toarray()
    x[250, 7] = np.inf
    refused(f"vae-train {save(x)}", "row 251, column 8 is infinite")
    scipy.sparse.save_npz("x.npz", scipy.sparse.csr_matrix(x))
    refused("latent-import x.npz -o out.h5", "row 251, column 8 is infinite")
