"""MATLAB files, and the zero-shot benchmarks that come in them."""

from contextlib import contextmanager
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from toolkit import Result, Zoo, refused, report, sh

X = np.random.default_rng(0).poisson(1, (7, 3)) / 4
WORDS = ["größe", "", "b", "c", "d", "e", "f"]


@contextmanager
def hdf5_mat():
    with h5py.File("x.mat", "w", userblock_size=512) as file:
        yield file
    with open("x.mat", "r+b") as file:
        file.write(b"MATLAB 7.0 MAT-file".ljust(124) + b"\0\2IM")  # as early releases say


def put(group, name, value):
    """As MATLAB does in version 7.3."""
    if isinstance(value, dict):
        item, kind = group.create_group(name), "struct"
        for field, part in value.items():
            put(item, field, part)
    elif isinstance(value, str):
        codes = np.frombuffer(value.encode("utf-16-le"), "u2")[:, None]
        item, kind = group.create_dataset(name, data=codes if value else [0, 0]), "char"
        item.attrs.update({} if value else {"MATLAB_empty": 1})
    elif scipy.sparse.issparse(value):
        item, kind = group.create_group(name), "double"
        item.update({"data": value.data, "ir": value.indices, "jc": value.indptr})
        item.attrs["MATLAB_sparse"] = value.shape[0]
    elif value.dtype == object:
        parts = group.file.require_group("#refs#")
        cells = [[put(parts, f"{name}{i}", cell).ref for i, cell in enumerate(value.flat)]]
        item, kind = group.create_dataset(name, data=cells, dtype=h5py.ref_dtype), "cell"
    else:
        item = group.create_dataset(name, data=value.T)
        kind = "double" if value.dtype.kind in "fc" else value.dtype.name
    item.attrs["MATLAB_class"] = np.bytes_(kind)
    return item


def write(version, **variables):
    if version != "7.3":
        form = "4" if version == "4" else "5"
        scipy.io.savemat("x.mat", variables, format=form, do_compression=version == "7")
        return
    with hdf5_mat() as file:
        for name, value in variables.items():
            put(file, name, value)


def column(texts):
    return np.array(texts, object)[:, None]


@pytest.mark.parametrize("version", ["4", "6", "7", "7.3"])
def test_arrays_have_the_shape_that_matlab_shows(version):
    write(version, x=X, note="text")
    assert_array_equal(Result("cat x.mat | latent-import")("data"), X)
    assert_array_equal(Result("latent-import --transpose x.mat")("data"), X.T)
    write(version, x=X.T, y=np.arange(7.0)[None], s=scipy.sparse.csc_matrix(X))
    refused("latent-import x.mat", "x (3 x 7 double)", "y (1 x 7 double)", "s (", "sparse)")
    refused("latent-import x.mat:z", '"z"', "x (3 x 7 double)")
    refused("latent-import x.mat:x --labels x.mat:y", "--transpose")
    result = Result("latent-import x.mat:s --labels x.mat:y")
    parts = tuple(result(f"data/{name}") for name in ("data", "indices", "indptr"))
    assert_array_equal(scipy.sparse.csr_matrix(parts, (7, 3)).toarray(), X)
    assert_array_equal(result("rows/label"), range(7))


@pytest.mark.parametrize("version", ["6", "7", "7.3"])
def test_images_fields_and_cells_of_text(version):
    images = np.arange(42, dtype="u1").reshape(7, 2, 3)
    write(version, study={"images": images, "site": "north"}, words=column(WORDS))
    refused("latent-import x.mat", "struct)", "study.images (7 x 2 x 3 uint8)", "(7 x 1 cell)")
    refused("latent-import x.mat:study", "struct", "study.FIELD")
    result = Result("latent-import x.mat:study.images --labels x.mat:words")
    assert_array_equal(result("data"), images.reshape(7, 6))
    assert result["data"].dtype == "u1" and result("rows/label") == WORDS
    assert result["data"].attrs["image_shape"].tolist() == [2, 3, 1]


@pytest.mark.parametrize("version", ["7", "7.3"])
def test_what_is_no_table_is_named(version):
    cells = column(["a", "b"])
    cells[1, 0] = X
    for value, kind in [(X + 1j, "complex double"), (cells, "cell"), ("words", "char")]:
        write(version, x=value)
        refused("latent-import x.mat", "no table", kind)
        refused("latent-import x.mat:x", "not real numbers", kind)


@pytest.mark.parametrize("version", ["4", "6", "7", "7.3"])
def test_a_truncated_file_is_refused(version):
    write(version, x=X)
    sh("head -c -9 x.mat > cut.mat")
    refused("latent-import cut.mat", "truncated")


def test_no_changed_bit_of_a_compressed_file_passes():
    write("7", x=np.random.default_rng(0).normal(size=(300, 20)))
    whole = Path("x.mat").read_bytes()
    for at in range(1000, len(whole), 1000):
        Path("x.mat").write_bytes(whole[:at] + bytes([whole[at] ^ 4]) + whole[at + 1 :])
        refused("latent-import x.mat", "damaged")


def test_a_size_that_the_file_cannot_hold_is_refused():
    write("6", x=X)
    sizes = [np.array(shape, "i4").tobytes() for shape in [(7, 3), (2**31 - 1, 1000)]]
    Path("x.mat").write_bytes(Path("x.mat").read_bytes().replace(*sizes))
    refused("latent-import x.mat", "damaged", "2147483647 x 1000")


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
def test_version_7_3_cannot_lead_to_other_files(way):
    write("7.3", x=X)
    sh("mv x.mat other.mat")
    X.tofile("raw")
    with hdf5_mat() as file:
        if way == "link":
            file["x"] = h5py.ExternalLink("other.mat", "x")
        elif way == "storage":
            file.create_dataset("x", (3, 7), "f8", external=[("raw", 0, X.nbytes)])
        else:
            layout = h5py.VirtualLayout((3, 7), "f8")
            layout[:] = h5py.VirtualSource("other.mat", "x", (3, 7))
            file.create_virtual_dataset("x", layout)
        if way != "link":
            file["x"].attrs["MATLAB_class"] = np.bytes_("double")
    refused("latent-import x.mat", "never")


def write_benchmark(**changes):
    zoo = Zoo(noise=0.5)
    rows, labels = zoo.draw("unused.csv", seen=12, unseen=12)
    parts = np.where(np.arange(len(rows)) % 4 == 0, "test_seen", "trainval")
    parts = np.where(labels >= zoo.seen, "test_unseen", parts)
    scipy.io.savemat("res101.mat", {"features": rows.T, "labels": labels[:, None] + 1.0})
    lists = {f"{part}_loc": np.flatnonzero(parts == part)[::-1, None] + 1 for part in set(parts)}
    classes = {"att": zoo.attributes.T / 3, "original_att": zoo.attributes.T[:9]}
    classes["allclasses_names"] = column(zoo.names.tolist())
    scipy.io.savemat("att_splits.mat", classes | lists | changes, do_compression=True)
    return zoo, rows, labels, parts


def test_a_benchmark_runs_as_published():
    zoo, rows, labels, parts = write_benchmark()
    result = Result("latent-import res101.mat --splits att_splits.mat | tee all.h5")
    assert_array_equal(result("data"), rows)
    assert result("rows/label") == zoo.names[labels].tolist()
    assert result("rows/split") == parts.tolist()
    sh("latent-select --where split=trainval all.h5 -o seen.h5")
    sh("latent-select --where split=test_unseen all.h5 -o unseen.h5")
    for table, expected in [(":original_att", zoo.attributes[:, :9]), ("", zoo.attributes / 3)]:
        model = Result(f"zsl-train --attributes att_splits.mat{table} seen.h5 | tee model.h5")
        assert_array_equal(model.stage["attributes"], expected[np.argsort(zoo.names)])
    scores = report("zsl-predict -m model.h5 --candidates unseen unseen.h5 | latent-score")
    assert scores["accuracy"] > 0.7


def test_splits_that_do_not_fit_are_refused():
    for changes, words in [
        ({"test_seen_loc": np.arange(1, 300)}, "in both trainval_loc and test_seen_loc"),
        ({"test_seen_loc": [0]}, "counts from 1"),
        ({"test_seen_loc": [361]}, "360 rows"),
        ({"test_seen_loc": [1]}, "leave out 71"),
        ({"allclasses_names": column(["a", "b"])}, "2 classes"),
    ]:
        write_benchmark(**changes)
        refused("latent-import res101.mat --splits att_splits.mat", words)
    refused("latent-import iris.csv --splits att_splits.mat", "not a MATLAB file")
    refused("latent-import res101.mat --splits att_splits.mat --transpose", "cannot", status=2)
