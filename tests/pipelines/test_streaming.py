"""The memory decides where rows are kept, and never what comes out."""

import os
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from toolkit import (
    Result,
    Tissue,
    Zoo,
    awkward_table,
    blobs,
    differences,
    peak_megabytes,
    refused,
    report,
    sh,
)


@pytest.mark.parametrize(
    "command",
    [
        "gmm-fit -k 2..4 --covariance diag,full blobs.h5",
        "gmm-fit -k 3 --weights w --known known --noise awkward.h5",
        "vae-train --epochs 1 --hidden 16 blobs.h5",
        "vade-cluster -k 3 --pretrain-epochs 1 --epochs 1 --hidden 16 small.h5",
        "vade-cluster -k 3 --covariates batch --top-columns 150 --pretrain-epochs 2 cells.h5",
        "vae-train --epochs 1 --hidden 16 --covariates w awkward.h5",
        "zsl-train --attributes classes.csv --unlabeled test.h5 --epochs 1 seen.h5",
        "zsl-train --attributes classes.csv --unlabeled test.h5 --epochs 2 --recipe paper"
        " --hidden 16 seen.h5",
        "elbo-decompose --samples 100 --format h5 -m vae.h5 small.h5",
    ],
)
def test_streaming_gives_the_same_arrays(command):
    sh("latent-synth blobs -n 60000 -d 5 -k 3 --separation 4 -o blobs.h5")
    sh("latent-select --range ..3000 blobs.h5 | tee small.h5 | vae-train --epochs 1 -o vae.h5")
    awkward_table()
    Tissue().write("cells.h5", "ab")
    zoo = Zoo()
    zoo.draw("seen.csv", seen=50)
    zoo.draw("test.csv", seen=2, unseen=30)
    sh("latent-import seen.csv -o seen.h5; latent-import test.csv -o test.h5")
    assert b"streaming" not in sh(f"{command} -o cached.h5 2>&1")
    assert b"streaming" in sh(f"{command} --memory 32K -o streamed.h5 2>&1")
    assert differences("cached.h5", "streamed.h5") == []


def test_any_hdf5_storage_streams_the_same():
    x = blobs([[0, 0, 0], [5, 5, 0]], each=20_000)[0].astype("f4")
    with h5py.File("x.h5", "w", userblock_size=512) as file:
        file["plain"], file["swapped"] = x, x.astype(">f4")
        file.create_dataset("packed", data=x, chunks=(3000, 2), compression="gzip")
        file.create_dataset("unwritten", x.shape, "f4", fillvalue=7)
    np.save("x.npy", x)
    expected = Result("gmm-fit -k 2 x.npy")("rows/log_likelihood")
    for name in ["plain", "swapped", "packed"]:
        assert (
            Result(f"gmm-fit -k 2 --memory 400K x.h5:{name}")("rows/log_likelihood") == expected
        ).all()
    assert (Result("latent-import x.h5:unwritten")("data") == 7).all()


def test_no_tool_caches_a_table_that_is_larger_than_its_memory():
    """The file has 320 MB and is sorted by class, so it goes through the shuffle buffer."""
    random = np.random.default_rng(0)
    centres = random.normal(size=(4, 80)).astype("f4")
    with h5py.File("raw.h5", "w") as file:
        file["y"] = np.repeat(np.arange(4), 250_000)
        x = file.create_dataset("x", (1_000_000, 80), "f4")
        for k, centre in enumerate(centres):
            x[250_000 * k : 250_000 * (k + 1)] = centre + random.standard_normal(
                (250_000, 80), "f4"
            )
    for command in [
        "latent-import raw.h5:x --labels raw.h5:y -o x.h5",
        "gmm-fit -k 4 --covariance diag x.h5 -o gmm.h5",
        "vae-train --epochs 1 --hidden 32 --batch-size 500 x.h5 -o vae.h5",
        "latent-apply -m gmm.h5 --reconstruct x.h5 -o raw.h5",
        "latent-select --fraction 0.9 --where 'label!=1' x.h5 -o raw.h5",
        "latent-export x.h5 -o raw.npy",
    ]:
        assert peak_megabytes(f"{command} --threads 2 --memory 160M") < 200, command
    assert report("latent-score gmm.h5")["cluster_accuracy"] > 0.999

    # The class that comes first in the file is learnt as well as the last; they are 80 nats apart.
    with h5py.File("vae.h5") as file:
        assert np.ptp(file["rows/elbo"][:].reshape(4, -1).mean(axis=1)) < 1.5
    assert report("gmm-fit -k 4 vae.h5 | latent-score")["cluster_accuracy"] > 0.99
    sh("rm *.h5")


def test_text_that_is_larger_than_the_memory_is_imported_all_the_same():
    rows = "".join(f"{i / 7},{i % 9}.5,größe {i % 5}\r\n" for i in range(100_000))
    Path("x.csv").write_text("a,b,kind\r\n" + rows, encoding="utf-16")
    read = "latent-import --encoding UTF-16 x.csv"
    sh(f"{read} -o cached.h5; {read} --memory 1M -o spooled.h5")
    assert differences("cached.h5", "spooled.h5") == []
    assert (Result("cat spooled.h5")("data")[:, 0] == np.arange(100_000) / 7).all()

    Path("x.csv").write_bytes(rows.encode() + b"1,2,\xff\n")
    refused("latent-import --memory 1M x.csv", "line 100001", "UTF-8")
    Path("x.csv").write_text(("0.12345678901234," * 99 + "1.5\n") * 50_000)  # 85 MB
    assert peak_megabytes("latent-import --memory 16M x.csv -o x.h5") < 80


def test_many_text_files_share_the_budget():
    Path("x.csv").write_text(("1," * 99 + "2\n") * 8000)  # 6.4 MB as numbers
    assert peak_megabytes("latent-import --memory 32M -o x.h5" + " x.csv" * 20) < 100


def test_prefetching_keeps_denormal_numbers():
    np.save("tiny.npy", np.full((40_000, 1), 1e-40, "f4"))
    np.save("double.npy", np.ones((1, 1)))
    assert (Result("latent-import tiny.npy double.npy")("data") > 0).all()


def test_the_default_budget_is_what_slurm_has_granted():
    sh("latent-synth blobs -n 300000 -o x.h5")
    assert b"--memory 2M" in sh("SLURM_MEM_PER_NODE=2 gmm-fit -k 1 x.h5 -o out.h5 2>&1")
    refused("gmm-fit --memory 4000 x.h5", "--memory", "256M", status=2)


def test_a_file_that_is_truncated_while_it_is_streamed_is_an_error():
    sh("latent-synth blobs -n 100000 -o x.h5")
    command = "gmm-fit -k 3 --tol 0 --max-iter 1e8 --memory 1M x.h5 -o out.h5"
    tool = subprocess.Popen(command.split(), stderr=subprocess.PIPE)
    while b"streaming" not in tool.stderr.readline():
        pass
    os.truncate("x.h5", 100_000)
    assert b"x.h5 was changed" in tool.communicate()[1]
    assert tool.returncode == 1 and not Path("out.h5").exists()


def write_sparse(matrix, path="sparse.h5"):
    with h5py.File(path, "w") as file:
        group = file.create_group("X")
        group.attrs.update({"encoding-type": f"{matrix.format}_matrix", "shape": matrix.shape})
        group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})


def read_sparse(command):
    group = Result(command)["data"]
    parts = tuple(group[name][:] for name in ("data", "indices", "indptr"))
    return scipy.sparse.csr_matrix(parts, group.attrs["shape"])


def test_sparse_rows_give_what_dense_ones_do_and_stay_sparse():
    dense = np.random.default_rng(0).poisson(0.2, (20_000, 60)).astype("i2")
    dense[:17_000] = 0
    np.save("dense.npy", dense)
    write_sparse(scipy.sparse.csr_matrix(dense))
    assert (read_sparse("latent-import sparse.h5 | tee ours.h5").toarray() == dense).all()
    assert (read_sparse("latent-select --range 19000.. ours.h5").toarray() == dense[18_999:]).all()
    assert sh("latent-export ours.h5") == sh("latent-export dense.npy")
    train = "vae-train --epochs 1 --hidden 8"
    expected = Result(f"{train} dense.npy")("embedding")
    np.testing.assert_array_equal(Result(f"{train} --memory 1M ours.h5")("embedding"), expected)


def test_sparse_rows_are_made_dense_a_block_at_a_time():
    rows = np.arange(10_000)
    write_sparse(scipy.sparse.csr_matrix((rows + 1.0, (rows, 7 * rows % 8000))))  # 640 MB if dense
    assert peak_megabytes("latent-import sparse.h5 -o ours.h5") < 100
    assert os.path.getsize("ours.h5") < 1e6


def test_a_damaged_sparse_matrix_is_refused():
    for name, value, reason in [("indices", 9, "out of range"), ("indptr", 99, "out of order")]:
        write_sparse(scipy.sparse.csr_matrix(np.eye(4)))
        with h5py.File("sparse.h5", "r+") as file:
            file["X"][name][2] = value
        refused("latent-import sparse.h5", "sparse.h5", reason)


def test_a_sparse_matrix_of_our_own_that_is_too_wide_is_refused_at_once():
    write_sparse(scipy.sparse.csr_matrix(np.eye(4)))
    sh("latent-import sparse.h5 -o ours.h5")
    with h5py.File("ours.h5", "r+") as file:
        file["data"].attrs["shape"] = [4, 2_000_000_000]
        del file["columns"]
    refused("latent-info ours.h5", "10,000,000 columns")
