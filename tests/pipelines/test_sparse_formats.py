"""Sparse matrices as SciPy, scikit-learn, AnnData and Cell Ranger write them."""

from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from sklearn.datasets import dump_svmlight_file
from toolkit import Result, peak_megabytes, refused, sh

COUNTS = np.random.default_rng(0).poisson(0.7, (300, 6)).astype("i4")
COUNTS[[0, 77, -1]] = 0
CELLS = [f"cell {i}" for i in range(300)]
GENES = ["ID", "class", "CD4", "date", "größe", "CD8"]


def values(result):
    data = result["data"]
    if isinstance(data, h5py.Dataset):
        return data[:]
    parts = tuple(data[name][:] for name in ("data", "indices", "indptr"))
    return scipy.sparse.csr_matrix(parts, data.attrs["shape"]).toarray()


def check_sparse(command, expected):
    result = Result(command)
    assert isinstance(result["data"], h5py.Group)
    assert_array_equal(values(result), expected)
    return result


@pytest.mark.parametrize("form", ["csr", "csc", "coo"])
def test_scipy_archives(form):
    scipy.sparse.save_npz("x.npz", scipy.sparse.csr_matrix(COUNTS).asformat(form))
    assert check_sparse("latent-import x.npz", COUNTS)["data/data"].dtype == "i4"
    check_sparse("latent-import --transpose < x.npz", COUNTS.T)


def test_repeated_entries_add_up_and_stray_ones_are_refused():
    def write(row, shape=(2, 3), form="coo"):
        np.savez("x.npz", format=form, shape=shape, row=row, col=[2, 0, 2], data=[1.5, 7, 2])

    write([1, 0, 1])
    check_sparse("latent-import x.npz", [[7, 0, 0], [0, 0, 3.5]])
    for row in ([1, 0, 2], [1, -1, 1]):
        write(row)
        refused("latent-import x.npz", "out of range")
    write([1, 0])
    refused("latent-import x.npz", "do not fit")
    write([1, 0, 1], shape=(10**12, 3))
    refused("latent-import x.npz", "too large")
    write([1, 0, 1], form="dia")
    refused("latent-import x.npz", '"dia"', "tocsr()")


def test_a_matrix_of_columns_is_never_dense_as_a_whole():
    rows = np.arange(10_000)
    scipy.sparse.save_npz("x.npz", scipy.sparse.csc_matrix((rows + 1.0, (rows, 7 * rows % 8000))))
    assert peak_megabytes("latent-import --transpose x.npz -o x.h5") < 200  # 640 MB if dense


@pytest.mark.parametrize("sparse", [False, True])
@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
def test_matrix_market(symmetry, sparse):
    square = COUNTS[1:7] / 4
    x = {"general": COUNTS, "symmetric": square + square.T, "skew-symmetric": square - square.T}
    x = x[symmetry]
    scipy.io.mmwrite("x.mtx", scipy.sparse.coo_matrix(x) if sparse else x, symmetry=symmetry)
    result = Result("gzip < x.mtx | latent-import")
    assert_array_equal(values(result), x)
    assert isinstance(result["data"], h5py.Group) == sparse


def test_matrix_market_patterns_are_ones():
    scipy.io.mmwrite("x.mtx", scipy.sparse.coo_matrix(COUNTS), field="pattern")
    check_sparse("latent-import x.mtx", COUNTS > 0)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("real general\n2 2 2\n1 1 5\n", "truncated: it has 1 of 2"),
        ("real general\n2 2 1\n1 1 5\n2 2 5\n", "line 4: there are more"),
        ("real general\n%\n2 2 1\n0 1 5\n", 'line 4: "0" is not a whole number from 1 to 2'),
        ("real general\n2 2 1\n1 1 5,5\n", '"5,5" is not a number'),
        ("real general\n2 2 1\n1 1\n", "needs 3"),
        ("real general\n", "no line of sizes"),
        ("real general\n999999999999 2 0\n", "too large"),
        ("real general\n9999999 9999999 0\n", "too large"),
        ("integer general\n2 2 1\n1 1 2.5\n", "not an integer"),
        ("real symmetric\n2 2 2\n1 2 5\n2 1 5\n", "both triangles"),
        ("real symmetric\n2 3 0\n", "square"),
        ("complex general\n1 1 1\n1 1 2 3\n", "complex numbers"),
        ("real\n1 1 0\n", "not a banner"),
    ],
)
def test_faulty_matrix_market(text, words):
    Path("x.mtx").write_text("%%MatrixMarket matrix coordinate " + text)
    refused("latent-import x.mtx", "x.mtx", words)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm(zero_based):
    labels = np.arange(300) % 3 - 1
    dump_svmlight_file(COUNTS / 4, labels, "x.svm", zero_based=zero_based, query_id=range(300))
    result = check_sparse("latent-import x.svm", COUNTS / 4)
    assert_array_equal(result("rows/label"), labels)
    assert_array_equal(result("rows/qid"), range(300))

    # These rows do not show where the indices start, nor where they end.
    later = np.array([[0, 0, 0, 0, 0, 0], [0, 5, 0, 2, 0, 0]])
    dump_svmlight_file(later, [0.5, 1], "later.svm", zero_based=zero_based)
    result = check_sparse("latent-import --like x.svm later.svm", later)
    assert result("rows/label").tolist() == [0.5, 1]
    sh("gmm-fit -k 1 x.svm -o model.h5")
    np.save("later.npy", later)
    scores = [
        Result(f"latent-apply -m model.h5 later.{kind}")("rows/log_likelihood")
        for kind in ("svm", "npy")
    ]
    assert_array_equal(*scores)


def test_faulty_libsvm():
    for line, words in [
        ("1 2:1 2:3", '"2:3"'),
        ("1 1:x", '"1:x"'),
        ("a 1:2", '"a" is not a number'),
        ("1,2 1:2", "several labels"),
        ("1 99999999999:2", "limit"),
    ]:
        Path("x.svm").write_text(f"+1 1:2 # fine\r\n{line}\n")
        refused("latent-import x.svm", "x.svm line 2", words)


def test_a_table_with_times_is_not_libsvm():
    for text, options in [
        ("1.5 12:30 4\n2.5 13:45 7\n", ""),
        ("1.5,May 12:30\n2.5,May 13:45\n", ""),
        ("1.5 12:30\n2.5 13:45\n", "--separator space"),
    ]:
        Path("times.txt").write_text(text)
        result = Result(f"latent-import {options} --header no --columns 1 times.txt")
        assert result("data").tolist() == [[1.5], [2.5]]


def write_anndata(form=np.array, compression=None):
    obs = pd.DataFrame(
        {
            "kind": pd.Categorical(["B", None, "T"] * 100),
            "dose": pd.Categorical([10, 20, None] * 100),
            "age": pd.array([None, 31, 45] * 100, "Int64"),
            "ok": [True, False, True] * 100,
        },
        index=CELLS,
    )
    cells = anndata.AnnData(form(COUNTS.astype("f4")), obs, pd.DataFrame(index=GENES))
    cells.raw = cells[:, 2:].copy()
    cells.layers["twice"] = form(2 * COUNTS)
    cells.obsm["X_pca"] = COUNTS[:, :2] / 3
    cells.obsm["frame"] = pd.DataFrame({"id": COUNTS[:, 0], "b": COUNTS[:, 1] / 2}, index=CELLS)
    cells.write_h5ad("x.h5ad", compression=compression)


@pytest.mark.parametrize(
    ("form", "compression"),
    [(np.array, None), (scipy.sparse.csr_matrix, "gzip"), (scipy.sparse.csc_matrix, "lzf")],
)
def test_anndata(form, compression):
    write_anndata(form, compression)
    for array, expected, columns in [
        ("", COUNTS, GENES),
        (":layers/twice", 2 * COUNTS, GENES),
        (":twice", 2 * COUNTS, GENES),
        (":raw", COUNTS[:, 2:], GENES[2:]),
        (":/obsm/X_pca", COUNTS[:, :2] / 3, ["V1", "V2"]),
        (":frame", COUNTS[:, :2] / [1, 2], ["id", "b"]),
    ]:
        result = Result(f"latent-import x.h5ad{array}")
        assert_array_equal(values(result), expected)
        assert result("columns") == columns and result("rows/name") == CELLS
        assert result("rows/kind") == ["B", "", "T"] * 100
        assert_array_equal(result("rows/dose"), [10, 20, np.nan] * 100)
        assert_array_equal(result("rows/age"), [np.nan, 31, 45] * 100)
        assert_array_equal(result("rows/ok"), [1, 0, 1] * 100)


def test_anndata_columns_take_roles():
    write_anndata()
    result = Result("latent-import --label kind --drop age,CD4 --annotate CD8 x.h5ad")
    assert list(result["rows"]) == ["name", "dose", "ok", "label", "CD8"]
    assert_array_equal(result("data"), COUNTS[:, [0, 1, 3, 4]])
    np.save("x.npy", COUNTS)
    assert Result("latent-import x.npy --labels x.h5ad:obs/kind")("rows/label")[2] == "T"
    turned = Result("latent-import --transpose x.h5ad")
    assert (turned("columns"), turned("rows/name")) == (CELLS, GENES)
    refused("latent-import x.h5ad:X_umap", "X, raw/X, layers/twice", "obsm/X_pca")


@pytest.mark.parametrize("records", [True, False])
def test_anndata_of_early_versions(records):
    obs = np.array([(b"a", 1, 0.5), (b"b", -1, 2)], [("index", "S1"), ("kind", "i1"), ("n", "f4")])
    var = np.array([(b"x",), (b"y",), (b"x",)], [("index", "S1")])
    matrix = scipy.sparse.csc_matrix(COUNTS[1:3, :3])
    with h5py.File("x.h5ad", "w") as file:
        if records:
            file["obs"], file["var"], file["uns/kind_categories"] = obs, var, [b"B", b"T"]
            file["obsm"] = np.array([([1, 2],), ([3, 4],)], [("X_pca", "f4", 2)])
        else:
            for name, frame in [("obs", obs), ("var", var)]:
                file.create_group(name).update({key: frame[key] for key in frame.dtype.names})
                file[name].attrs.update({"_index": "index", "column-order": frame.dtype.names[1:]})
            file["obs/__categories/kind"], file["obsm/X_pca"] = [b"B", b"T"], [[1, 2], [3, 4]]
        group = file.create_group("X")
        group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})
        group.attrs.update({"h5sparse_format": "csc", "h5sparse_shape": (2, 3)})
    result = check_sparse("latent-import x.h5ad", COUNTS[1:3, :3])
    assert result("columns") == ["x", "y", "x.1"] and result("rows/name") == ["a", "b"]
    assert result("rows/kind") == ["T", ""] and result("rows/n").tolist() == [0.5, 2]
    assert Result("latent-import x.h5ad:X_pca")("data").tolist() == [[1, 2], [3, 4]]


def test_anndata_with_a_masked_index_and_without_x():
    write_anndata()
    with h5py.File("x.h5ad", "r+") as file:
        file.move("obs/_index", "values")
        file.move("values", "obs/_index/values")
        file["obs/_index/mask"] = np.arange(300) == 1
        del file["X"]
    assert Result("latent-import x.h5ad:twice")("rows/name")[:3] == ["cell 0", "", "cell 2"]
    refused("latent-import x.h5ad", "there is no X", "layers/twice")


@pytest.mark.parametrize(
    ("path", "replacement", "words"),
    [
        ("X", h5py.ExternalLink("other.h5ad", "X"), "never"),
        ("obs/kind/categories", h5py.ExternalLink("other.h5ad", "obs/kind/categories"), "never"),
        ("var", h5py.ExternalLink("other.h5ad", "var"), "never"),
        ("obs/ok", np.ones(299), '"ok" is 299'),
        ("obs/kind/codes", np.full(300, 2), "a code lies beyond"),
        ("var/_index", [b"a"], "1 name for 6 columns"),
    ],
)
def test_anndata_that_leads_elsewhere_or_does_not_fit(path, replacement, words):
    write_anndata()
    sh("cp x.h5ad other.h5ad")
    with h5py.File("x.h5ad", "r+") as file:
        del file[path]
        file[path] = replacement
    refused("latent-import x.h5ad", "x.h5ad", words)


@pytest.mark.parametrize(("name", "genes"), [("matrix", "features/name"), ("hg19", "gene_names")])
def test_cell_ranger(name, genes):
    matrix = scipy.sparse.csc_matrix(COUNTS.T)
    with h5py.File("x.h5", "w") as file:
        group = file.create_group(name)
        group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})
        group.update({"shape": matrix.shape, "barcodes": np.array(CELLS, "S")})
        group[genes] = np.array(["A", "B", "A", "A.1", "ID", "A"], "S")
    result = check_sparse("latent-import x.h5", COUNTS)
    assert result("columns") == ["A", "B", "A.1", "A.1.1", "ID", "A.2"]
    assert result("rows/name") == CELLS
    with h5py.File("x.h5", "r+") as file:
        file.copy(name, "mm10")
        file["mm10/data"][:] *= 2
    refused("latent-import x.h5", "several genomes", name, "mm10")
    check_sparse("latent-import x.h5:mm10", 2 * COUNTS)


@pytest.mark.parametrize("genes", ["genes.tsv", "features.tsv"])
def test_a_folder_of_cell_ranger_is_one_table(genes):
    Path("run").mkdir()
    scipy.io.mmwrite("run/matrix.mtx", scipy.sparse.coo_matrix(COUNTS.T))
    refused("latent-info run", "no features.tsv or genes.tsv")
    kind = "\tGene Expression" if genes == "features.tsv" else ""
    lines = [f"ENSG{j}\t{name}{kind}\n" for j, name in enumerate([*GENES[:-1], "CD4"])]
    Path("run", genes).write_text("".join(lines))
    Path("run/barcodes.tsv").write_text("\n".join(CELLS[1:]))
    refused("latent-info run", "barcodes.tsv", "299 lines", "300")
    Path("run/barcodes.tsv").write_text("\n".join(CELLS))
    if kind:
        sh("gzip run/*")
    result = check_sparse("latent-import run/", COUNTS)
    assert result("rows/name") == CELLS and result("columns") == [*GENES[:-1], "CD4.1"]
    refused("latent-import --grey run", "--grey", status=2)


FEATURES = ["CD4", "CD8", "ACTB", "CD4", "CD8", "guide"]
TYPES = 3 * ["Gene Expression"] + 2 * ["Antibody Capture"] + ["CRISPR Guide Capture"]


def write_sample(prefix, counts=COUNTS, types=TYPES):
    Path(prefix + "x").parent.mkdir(exist_ok=True)
    scipy.io.mmwrite(prefix + "matrix.mtx", scipy.sparse.coo_matrix(counts.T))
    lines = [f"id\t{name}\t{kind}\n" for name, kind in zip(FEATURES, types, strict=True)]
    Path(prefix + "features.tsv").write_text("".join(lines))
    Path(prefix + "barcodes.tsv").write_text("\n".join(CELLS))


def write_cell_ranger_file(name):
    matrix = scipy.sparse.csr_matrix(COUNTS)
    with h5py.File(name, "w") as file:
        group = file.create_group("matrix")
        group.update({"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr})
        group.update({"shape": (6, 300), "barcodes": np.array(CELLS, "S")})
        group["features/name"], group["features/feature_type"] = np.array([FEATURES, TYPES], "S")


@pytest.mark.filterwarnings("ignore:Variable names are not unique")
@pytest.mark.parametrize("name", ["run", "x.h5", "x.h5ad"])
def test_genes_are_taken_unless_other_feature_types_are_named(name):
    write_sample("run/")
    matrix = scipy.sparse.csr_matrix(COUNTS)
    var = pd.DataFrame({"feature_types": TYPES}, FEATURES)
    anndata.AnnData(matrix.astype("f4"), pd.DataFrame(index=CELLS), var).write_h5ad("x.h5ad")
    write_cell_ranger_file("x.h5")

    genes = check_sparse(f"latent-import {name}", COUNTS[:, :3])
    assert "leaving out Antibody Capture (2), CRISPR Guide Capture (1)" in genes.log
    check_sparse(f"latent-import --transpose {name}", COUNTS[:, :3].T)
    refused(f"latent-import --feature-type Peaks {name}", '"Peaks"', "Antibody Capture")
    for types, columns, names in [
        ("antibody capture", [3, 4], ["CD4", "CD8"]),
        ("CRISPR Guide Capture,Antibody Capture", [3, 4, 5], FEATURES[3:]),
        ("all", range(6), ["CD4", "CD8", "ACTB", "CD4.1", "CD8.1", "guide"]),
    ]:
        command = f"latent-import --feature-type '{types}' {name} | tee chosen.h5"
        assert check_sparse(command, COUNTS[:, columns])("columns") == names
        # A model or an earlier import gets the types that it was made of.
        check_sparse(f"latent-import --like chosen.h5 {name}", COUNTS[:, columns])
        scores = Result("gmm-fit -k 1 chosen.h5 | tee model.h5")("rows/log_likelihood")
        applied = Result(f"latent-apply -m model.h5 {name}")
        assert_array_equal(applied("rows/log_likelihood"), scores)


def test_feature_types_where_there_are_no_genes_or_no_types():
    write_sample("one/", types=6 * ["Peaks"])
    check_sparse("latent-import one | tee ours.h5", COUNTS)
    write_sample("two/", types=3 * ["Antibody Capture", "Multiplexing Capture"])
    refused("latent-import two", "several types", "--feature-type")
    for name in ("iris.csv", "ours.h5", "one/matrix.mtx"):
        refused(f"latent-import --feature-type all {name}", "cannot apply", status=2)


def test_stacked_inputs_of_cell_ranger_are_samples():
    Path("day2").mkdir()
    for prefix in ("a/", "b/", "day2/a/", "geo/GSM1_", "geo/GSM2_"):
        write_sample(prefix)
    write_cell_ranger_file("c.h5")
    sh("latent-import a -o a.h5")
    for inputs, names in [
        ("a b/ c.h5", ["a", "b", "c"]),
        ("a b --like a.h5", ["a", "b"]),
        ("a b --join inner", ["a", "b"]),
        ("a day2/a", ["a", "day2/a"]),
        ("geo:GSM2 geo:GSM1", ["GSM2", "GSM1"]),
    ]:
        result = check_sparse(f"latent-import {inputs}", np.tile(COUNTS[:, :3], (len(names), 1)))
        assert result("rows/sample") == np.repeat(names, 300).tolist()
    for inputs in ("a", "a b --drop sample", "a b --transpose"):
        assert "rows/sample" not in Result(f"latent-import {inputs}")
    sh("latent-import a b | vae-train --covariates sample --epochs 1 -o model.h5")
    assert set(Result("latent-sample -m model.h5")("rows/sample")) == {"a", "b"}


def test_samples_from_geo_have_prefixes():
    write_sample("geo/GSM1_rest_")
    sh("gzip geo/*")
    assert check_sparse("latent-import geo", COUNTS[:, :3])("rows/name") == CELLS
    write_sample("geo/GSM2.", 2 * COUNTS)
    refused("latent-import geo", "several samples", "GSM1_rest, GSM2")
    refused("latent-import geo:GSM3", "no such sample")
    check_sparse("latent-import geo:GSM2 geo:GSM1_rest", np.r_[2 * COUNTS, COUNTS][:, :3])
    sh("mv geo/GSM2.features.tsv .")
    refused("latent-import geo:GSM2", "no features.tsv")
    sh("rm geo/*features*; mv GSM2.features.tsv geo/GSE9_features.tsv")
    check_sparse("latent-import geo:GSM2", 2 * COUNTS[:, :3])


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_sparse_text_is_read_in_the_encoding_that_is_named(encoding):
    Path("run").mkdir()
    matrix = "%%MatrixMarket matrix coordinate real general\n% größe\n2 2 2\n1 1 3\n2 2 4\n"
    for name, text in [
        ("run/matrix.mtx", matrix),
        ("run/features.tsv", "1\tgröße\n2\tCD4\n"),
        ("run/barcodes.tsv", "a\nb\n"),
        ("x.svm", "1 1:3 # größe\n0 2:4\n"),
    ]:
        Path(name).write_text(text, encoding=encoding)
    for name in ("run/matrix.mtx", "x.svm", "run"):
        refused(f"latent-import {name}", "--encoding")
        result = check_sparse(f"latent-import --encoding {encoding} {name}", np.diag([3, 4]))
    assert result("columns") == ["größe", "CD4"]


def test_an_exported_matrix_has_one_type_of_index():
    scipy.sparse.save_npz("x.npz", scipy.sparse.csr_matrix(COUNTS))
    sh("latent-export x.npz -o x.h5ad")
    with h5py.File("x.h5ad") as file:
        assert file["X/indices"].dtype == file["X/indptr"].dtype
    assert_array_equal(anndata.read_h5ad("x.h5ad").X.toarray(), COUNTS)
