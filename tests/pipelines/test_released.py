"""Files that a release wrote open in this version, and give the results that they hold."""

import shutil

import h5py
import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose, assert_array_equal, assert_equal
from toolkit import ROOT, Result, report, sh

FILES = sorted((ROOT / "tests/released").glob("*/*.h5"))
MODELS = [path for path in FILES if "-" in path.stem]
TABLES = [path for path in FILES if "-" not in path.stem]
FITTERS = {
    "gmm": "gmm-fit",
    "vae": "vae-train --epochs 1",
    "vade": "vade-cluster --epochs 1",
    "zsl": "zsl-train",
}
# What format 2 calls the keys of format 1, as CHANGELOG.md lists them.
RENAMED = {
    "departures": "squared_deviations",
    "doubt": "unseen_weight",
    "evidence": "statistics",
    "foretold": "gp_target",
    "handicap": "unseen_bias",
    "inflation": "variance_scale",
    "leakage": "normalised_cut",
    "power": "scaling_power",
    "sharpness": "rbf_gamma",
    "units": "normalisation",
}


def migrated(name):
    return "/".join(RENAMED.get(part, part) for part in name.split("/"))


def short(path):
    return f"{path.parent.name}/{path.stem}"


def fetch(path):
    """Copies a model and its table here, and opens the model."""
    shutil.copy(path, "model.h5")
    shutil.copy(path.with_stem(path.stem.split("-")[0]), "table.h5")
    return Result("cat model.h5")


def arrays_of(file):
    names = []
    file.visit(names.append)
    return [name for name in names if isinstance(file[name], h5py.Dataset)]


def attributes_of(group):
    found = {}
    group.visititems(lambda at, item: found.update({f"{at}/{k}": v for k, v in item.attrs.items()}))
    return {name: value for name, value in found.items() if not name.endswith("/checksum")}


def check_layers_and_column_types(stage):
    if "encoder" not in stage:
        return
    for network in stage["encoder"], stage["decoder"]:
        widths = [network[f"{i}/weights"].shape[1] for i in range(len(stage["hidden"]) + 1)]
        expected = [f"dense:{width}:relu" for width in widths[:-1]] + [f"dense:{widths[-1]}"]
        assert network["layers"].asstr()[:].tolist() == expected
    kind = {"bernoulli": "binary", "nb": "count"}.get(stage.attrs["likelihood"])
    types = stage["column_types"].asstr()[:].tolist() if "column_types" in stage else None
    assert types == ([kind] * len(stage["columns"]) if kind else None)


def test_every_kind_of_stage_is_among_the_files():
    assert {fetch(path).stage.attrs["kind"] for path in MODELS} == set(FITTERS)


@pytest.mark.parametrize("path", MODELS, ids=short)
def test_a_model_gives_the_results_that_it_holds(path):
    then = fetch(path)
    now = Result(
        f"latent-apply -m model.h5 table.h5 {'--probabilities' * ('probabilities' in then)}"
    )
    # A fit gives a row with a known label that label, whatever the model says.
    free = np.array(then("rows/known")) == "" if "known" in path.stem else slice(None)
    for name in set(arrays_of(then)) - {"history", "rows/cluster_pinned"}:
        rows = free if name.startswith("rows/") else slice(None)
        expected, found = np.array(then(name))[rows], np.array(now(migrated(name)))[rows]
        if expected.dtype.kind != "f" or name.startswith("model/"):
            assert_array_equal(found, expected, name)
        elif name == "rows/anomaly":  # rounding may move a row past its own score
            assert_allclose(found, expected, atol=0.06, err_msg=name)
        else:  # networks run in float32, whose sums depend on the processor
            tolerance = 1e-3 if "embedding" in then else 1e-8
            assert_allclose(found, expected, tolerance, tolerance, err_msg=name)
    assert now("history")[: len(then["history"])] == then("history")
    for name, value in attributes_of(then["model"]).items():
        expected = migrated(value) if name.endswith("foretold") else value
        assert_equal(attributes_of(now["model"])[migrated(name)], expected, name)
    for stage in now["model"].values():
        check_layers_and_column_types(stage)


@pytest.mark.parametrize("path", MODELS, ids=short)
def test_a_model_can_be_described_exported_sampled_and_continued(path):
    then = fetch(path)
    first = then["model/0"]
    assert report("latent-info model.h5")["kind"] == then.stage.attrs["kind"]
    assert sh("latent-export model.h5").count(b"\n") == 1 + len(then["rows/anomaly"])
    drawn = Result("latent-sample -m model.h5 -n 5")("data")
    numeric = len(first["columns"]) - len(first.get("categorical_columns", []))
    assert drawn.shape == (5, numeric) and np.isfinite(drawn).all()
    further = Result(f"{FITTERS[first.attrs['kind']]} --from model.h5 table.h5")
    assert_array_equal(further.stage["columns"], first["columns"])


def test_a_migrated_stage_keeps_its_identity_and_a_continued_one_does_not():
    then = fetch(ROOT / "tests/released/0.1.0/animals-zsl.h5")
    now = Result("latent-apply -m model.h5 table.h5")
    assert now.attrs["format_version"] == 2 and then.attrs["format_version"] == 1
    assert now.stage.attrs["source_checksum"] == then.stage.attrs["checksum"]
    assert "source_checksum" not in Result("zsl-train --from model.h5 table.h5").stage.attrs


@pytest.mark.parametrize(("option", "marked"), [("--reconstruct", 1), ("--with-data", 0)])
def test_the_history_of_format_1_tells_reconstructions_from_data(option, marked):
    shutil.copy(ROOT / "tests/released/0.1.0/table.h5", "table.h5")
    with h5py.File("table.h5", "r+") as file:
        del file["history"]
        file["history"] = [f"latent-apply {option} x.h5", "latent-select --range 1.. y.h5"]
    assert Result("latent-select --range 1.. table.h5").attrs.get("reconstructed", 0) == marked


@pytest.mark.parametrize("path", TABLES, ids=short)
def test_a_table_keeps_its_values_and_annotations(path):
    then = fetch(path)
    data = then["data"]
    if isinstance(data, h5py.Group):
        parts = tuple(data[name][:] for name in ("data", "indices", "indptr"))
        data = scipy.sparse.csr_matrix(parts, data.attrs["shape"]).toarray()
    sh("latent-export table.h5 -o x.npy")
    assert_array_equal(np.load("x.npy").reshape(data.shape), data)
    now = Result("latent-select --range 1.. table.h5")
    for name in set(arrays_of(then)) - {"history"}:
        assert_array_equal(now(name), then(name), name)
