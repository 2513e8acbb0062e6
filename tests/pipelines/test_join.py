"""latent-import --join, against numpy."""

from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from toolkit import Result, peak_megabytes, refused, save, sh, write_table

GENES = {"a": ["g3", "g1", "g2", "g4"], "b": ["g5", "g2", "g3"], "c": ["g2", "g6", "g5", "g3"]}
KEPT = {"inner": ["g3", "g2"], "outer": ["g3", "g1", "g2", "g4", "g5", "g6"]}
COUNTS = {
    name: np.random.default_rng(seed).poisson(0.7, (20 + seed, len(genes))).astype("i4")
    for seed, (name, genes) in enumerate(GENES.items())
}


@pytest.fixture(autouse=True)
def tables():
    for name, counts in COUNTS.items():
        write_table(f"{name}.csv", ["label", *GENES[name]], ["T"] * len(counts), counts)


def joined(kind):
    rows = [dict(zip(GENES[name], row, strict=True)) for name in GENES for row in COUNTS[name]]
    return np.array([[row.get(gene, np.nan) for gene in KEPT[kind]] for row in rows])


def write_h5ad(path, counts, genes):
    matrix = scipy.sparse.csr_matrix(counts)
    with h5py.File(path, "w") as file:
        file.attrs["encoding-type"] = "anndata"
        group = file.create_group("X")
        group.attrs.update({"encoding-type": "csr_matrix", "shape": matrix.shape})
        group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})
        for axis, names in {"obs": range(matrix.shape[0]), "var": genes}.items():
            file[f"{axis}/_index"] = [str(name) for name in names]
            file[axis].attrs.update({"encoding-type": "dataframe", "_index": "_index"})


@pytest.mark.parametrize("kind", KEPT)
def test_columns_come_in_order_of_first_appearance_and_absent_ones_are_missing(kind):
    result = Result(f"latent-import --join {kind} a.csv b.csv c.csv")
    assert result("columns") == KEPT[kind]
    np.testing.assert_array_equal(result("data"), joined(kind))
    assert f"--join {kind}" in result("history")[0]


def test_the_run_counts_the_columns_that_each_input_loses_or_lacks():
    log = Result("latent-import --join inner a.csv b.csv").log
    assert "a.csv: dropping 2 of its 4 columns (g1, g4)" in log
    assert "b.csv: dropping 1 of its 3 columns (g5)" in log
    log = Result("latent-import --join outer a.csv b.csv").log
    assert "a.csv: missing 1 of the 5 columns (g5)" in log
    assert "b.csv: missing 2 of the 5 columns (g1, g4)" in log


@pytest.mark.parametrize("kind", KEPT)
def test_sparse_tables_stay_sparse(kind):
    for name, genes in GENES.items():
        write_h5ad(f"{name}.h5ad", COUNTS[name], genes)
    group = Result(f"latent-import --join {kind} a.h5ad b.h5ad c.h5ad")["data"]
    parts = tuple(group[name][:] for name in ("data", "indices", "indptr"))
    matrix = scipy.sparse.csr_matrix(parts, group.attrs["shape"])
    np.testing.assert_array_equal(matrix.toarray(), joined(kind))
    assert matrix.nnz == np.count_nonzero(joined(kind))


@pytest.mark.parametrize("kind", KEPT)
def test_a_join_streams(kind):
    rows = np.arange(5000)
    counts = scipy.sparse.csr_matrix((rows + 1.0, (rows, 7 * rows % 8000)), (5000, 8000))
    for first in [0, 5]:  # 320 MB each if dense
        write_h5ad(f"{first}.h5ad", counts, [f"g{first + j}" for j in range(8000)])
    assert peak_megabytes(f"latent-import --join {kind} 0.h5ad 5.h5ad -o x.h5") < 120


def test_each_row_can_name_its_file():
    result = Result("latent-import --join inner --label-from-filename a.csv b.csv c.csv")
    assert result("rows/label") == [name for name in GENES for _ in COUNTS[name]]
    assert result("rows/previous_label") == ["T"] * len(joined("inner"))


def test_a_feature_of_one_input_is_not_taken_for_an_id_in_another():
    Path("d.csv").write_text("g2,g5\n4,1\n0,2\n4,3\n")
    result = Result("latent-import --join outer a.csv d.csv b.csv")
    assert result("data")[20:23, result("columns").index("g5")].tolist() == [1, 2, 3]


def test_names_and_signs_are_matched_as_in_plain_stacking():
    Path("d.csv").write_text("G2,cost\n4,$1\n0,$7\n")
    assert Result("latent-import --join inner a.csv d.csv")("data")[20:].tolist() == [[4], [0]]
    Path("e.csv").write_text("g2,Cost\n4,€1\n0,€7\n")
    refused("latent-import --join outer a.csv d.csv e.csv", "e.csv", "the sign €")
    Path("d.csv").write_text("x,x,y,u\n1,2,3,4\n")
    Path("e.csv").write_text("v,x,x,y\n5,6,7,8\n")
    assert Result("latent-import --join outer d.csv e.csv e.csv")("data")[2, 1] == 7
    Path("e.csv").write_text("y,x,x\n5,6,7\n")
    refused("latent-import --join inner d.csv e.csv", "e.csv", "several columns")


def test_without_the_option_other_columns_are_an_error_that_names_it():
    Path("more.csv").write_text("g1,g2,g3,g4,g5\n1,0,0,4,0\n")
    Path("one.csv").write_text("g1\n1\n")
    for other in ["b.csv", "c.csv", "more.csv", "one.csv"]:
        refused(f"latent-import a.csv {other}", other, "--join inner", "--join outer")
    assert b"--join" not in sh("latent-import a.csv a.csv | latent-info")


def test_what_cannot_be_joined_is_refused():
    Path("d.csv").write_text("g1,g9\n4,1\n")
    refused("latent-import --join inner a.csv b.csv d.csv", "no column", "d.csv", "--join outer")
    for inputs in [f"a.csv {save(COUNTS['a'])}", "x.npy a.csv"]:
        refused(f"latent-import --join outer {inputs}", "x.npy", "no column names")
    refused("latent-import --join inner a.csv", "--join", "several", status=2)
    refused("latent-import --join inner --like a.csv a.csv b.csv", "--join", "--like", status=2)
    refused("latent-import --join left a.csv b.csv", "inner, outer", status=2)
