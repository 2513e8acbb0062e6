"""What latent-export writes, as NumPy, pandas and anndata read it."""

import csv
import io
import os
import subprocess
import zipfile
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from toolkit import Result, Zoo, attempt, refused, save, sh

FIT = "vae-train --epochs 2 iris-semicolons.csv | gmm-fit -k 3 --probabilities | tee model.h5"


def test_npz_holds_every_array():
    result = Result(FIT)
    sh("latent-export model.h5 -o out.npz")
    paths = []
    result.visit(paths.append)
    paths = [path for path in paths if not path.startswith(("fingerprints", "import"))]
    with np.load("out.npz", allow_pickle=False) as arrays:
        assert set(arrays) == {path for path in paths if isinstance(result[path], h5py.Dataset)}
        for path, values in arrays.items():
            assert_array_equal(values, result(path))
            assert values.dtype == result[path].dtype or values.dtype.kind == "U"
    with zipfile.ZipFile("out.npz") as archive:
        assert {entry.compress_type for entry in archive.infolist()} == {zipfile.ZIP_STORED}
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
    assert sh("TZ=Asia/Tokyo latent-export --format npz model.h5") == Path("out.npz").read_bytes()


def test_npz_takes_many_rows_and_any_names():
    words = ["größe", "中文 \U0001f600", ""] * 7000
    pd.DataFrame({"x": np.arange(21000) / 7, "../../up": words}).to_csv("t.csv", index=False)
    with np.load(io.BytesIO(sh("latent-export --format npz t.csv"))) as arrays:
        assert set(arrays) == {"data", "columns", "rows/..%2F..%2Fup"}
        assert arrays["rows/..%2F..%2Fup"].tolist() == words
        assert_array_equal(arrays["data"][:, 0], np.arange(21000) / 7)
        assert arrays["columns"].tolist() == ["x"]


def test_h5ad_of_results_has_no_x():
    result = Result(FIT)
    sh("latent-export model.h5 -o out.h5ad")
    found = anndata.read_h5ad("out.h5ad")
    assert found.X is None and found.obs_names.tolist() == [str(i + 1) for i in range(150)]
    assert list(found.obs) == [name for name in result["rows"] if name != "name"]
    for name in found.obs:
        assert found.obs[name].tolist() == list(result(f"rows/{name}"))
    assert found.obs["cluster"].dtype == "category"
    assert_array_equal(found.obsm["X_latent"], result("embedding"))
    assert_array_equal(found.obsm["X_latent_logvar"], result("embedding_logvar"))
    assert_array_equal(found.obsm["probabilities"], result("probabilities"))
    kept = found.uns["latent_tools"]
    assert_array_equal(kept["model"]["1"]["covariances"], result.stage["covariances"])
    assert kept["history"].tolist() == result("history")
    found.write("again.h5ad")
    assert sh("latent-export --format h5ad model.h5") == Path("out.h5ad").read_bytes()


def test_h5ad_of_a_table_has_its_names():
    sh("sed 's|Species|kind/größe|' iris.csv | latent-export -o out.h5ad")
    found, expected = anndata.read_h5ad("out.h5ad"), pd.read_csv("iris.csv")
    assert found.obs["kind_größe"].tolist() == expected.pop("Species").tolist()
    pd.testing.assert_frame_equal(found.to_df(), expected.rename(index=str))


def test_h5ad_keeps_a_matrix_sparse():
    x = scipy.sparse.random(20_000, 9, 0.1, "csr", "f4", random_state=0)
    anndata.AnnData(x).write("in.h5ad")
    sh("latent-export in.h5ad:X -o out.h5ad")
    found = anndata.read_h5ad("out.h5ad").X
    assert found.format == "csr" and found.dtype == "f4" and (found != x).nnz == 0


# The arrays of 1,275 rows just fit on their way to a .npz file, but the archive does not.
@pytest.mark.parametrize(
    ("extension", "rows"), [("csv", 2000), ("npz", 2000), ("npz", 1275), ("h5ad", 2000)]
)
def test_a_full_disk_leaves_nothing(extension, rows):
    save(np.random.default_rng(0).normal(size=(rows, 10)))
    before = os.listdir()
    done = attempt(f"ulimit -f 100; latent-export -q x.npy -o out.{extension}")
    assert done.returncode == 1 and b"File too large" in done.stderr
    assert os.listdir() == before


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_every_float_comes_back(dtype):
    about, bits = np.finfo(dtype), dtype.replace("f", "u")
    anything = np.frombuffer(np.random.default_rng(0).bytes(400_000), dtype)
    powers = np.ldexp(np.ones(1, dtype), np.arange(about.minexp - about.nmant, about.maxexp))
    edges = np.array([0, about.max, about.tiny, 0.1, 1e23, 2.0**63], dtype)
    twice_rounded = np.array([0x15AE43FD], "u4").view("f4").astype(dtype)
    x = np.r_[anything[np.isfinite(anything)], powers, np.nextafter(powers, 0), edges]
    x = np.r_[x, twice_rounded].astype(dtype)
    x = np.c_[x, -x]
    sh(f"latent-export {save(x)} -o out.csv")
    for back in (
        np.loadtxt("out.csv", delimiter=",", skiprows=1),
        Result("latent-import out.csv")("data"),
    ):
        assert_array_equal(back.astype(dtype).view(bits), x.view(bits))


def test_no_text_starts_a_formula():
    texts = ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "\r=1", " =1", "-inf", "-nan(A1)", "'=1"]
    sh(f"latent-import {save(np.ones((10, 1)))} --rows @note={save(texts, 't.npy')} -o x.h5")
    cells = csv.reader(io.StringIO(sh("latent-export x.h5").decode(), newline=""))
    assert [row[0] for row in cells] == ["'" + text for text in ["@note", *texts]]


def test_a_choice_of_arrays_holds_in_every_format():
    result = Result(FIT)
    sh("latent-export --columns cluster,z2 model.h5 -o out.h5ad")
    found = anndata.read_h5ad("out.h5ad")
    assert list(found.obs) == ["cluster", "z2"] and not found.obsm
    assert_array_equal(found.obs["z2"], result("embedding")[:, 1])
    sh("latent-export --array embedding model.h5 -o out.npz")
    assert list(np.load("out.npz")) == ["embedding"]
    refused("latent-export --columns z1,z1 model.h5", "twice", status=2)


def test_text_cannot_drive_a_terminal():
    Path("t.csv").write_text("x,kind\n1.5,a\x1b[2Jb\n")
    screen, terminal = os.openpty()
    subprocess.run(["latent-export", "-q", "t.csv"], stdout=terminal, check=True)
    shown = os.read(screen, 999)
    assert b"[2Jb" in shown and b"\x1b" not in shown
    assert b"\x1b" in sh("latent-export t.csv")


def test_empty_text_is_missing_for_anndata():
    Path("t.csv").write_text("x,kind\n1.5,b\n7,\n2,a\n")
    sh("latent-export t.csv -o t.h5ad")
    kinds = anndata.read_h5ad("t.h5ad").obs["kind"]
    assert kinds.isna().tolist() == [False, True, False] and kinds.dropna().tolist() == ["b", "a"]


MEASURES = ["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"]
UNITS = ["z1", "z2", "z3", "z4"]


@pytest.mark.parametrize(
    ("fit", "headers"),
    [
        ("gmm-fit -k 2 --covariance diag iris.csv", {"means": MEASURES, "covariances": MEASURES}),
        (
            "gmm-fit -k 2 --covariance full iris.csv",
            {"covariances": [f"{a}:{b}" for a in MEASURES for b in MEASURES]},
        ),
        ("vae-train --epochs 2 --latent 2 iris.csv | gmm-fit -k 2", {"means": UNITS[:2]}),
        ("vade-cluster -k 2 --epochs 2 --latent 3 iris.csv", {"means": UNITS[:3]}),
        ("vade-cluster -k 2 --epochs 2 --latent 4 iris.csv", {"covariances": UNITS}),
        (
            "zsl-train --attributes classes.csv --recipe paper --hidden 9 --latent 4 --epochs 2"
            " seen.csv",
            {"prior/means": UNITS, "attributes": [f"a{j}" for j in range(10)]},
        ),
    ],
)
def test_a_header_names_the_columns_of_a_models_array(fit, headers):
    Zoo().draw("seen.csv", seen=5)
    stage, paths = Result(f"{fit} | tee model.h5").stage, []
    stage.visit(paths.append)
    assert set(headers) <= set(paths)
    for path in paths:
        if not isinstance(stage[path], h5py.Dataset) or (stage[path].ndim == 1 and "/" in path):
            continue
        text = sh(f"latent-export --array {stage[path].name} model.h5").decode()
        header, *rows = csv.reader(io.StringIO(text))
        assert all(len(row) == len(header) for row in rows), path
        assert header == headers.get(path, header), path


def test_columns_may_have_commas_in_their_names():
    sh("""printf 'age,"basket, net",visits\\n1.5,2.5,3.5\\n4.5,5.5,6.5\\n' > commas.csv""")
    table = sh("latent-export --columns 'basket, net,age' commas.csv")
    assert table == b'"basket, net",age\n2.5,1.5\n5.5,4.5\n'
