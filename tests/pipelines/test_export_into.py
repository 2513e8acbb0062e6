"""latent-export --into adds results to a copy of the user's file, and loses nothing."""

import re
from pathlib import Path

import anndata
import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from toolkit import Result, attempt, differences, refused, save, sh, write_table


def results(rows, **annotations):
    """Writes r.h5, with an embedding of one column."""
    lists = "".join(f" --rows {name}={save(v, name + '.npy')}" for name, v in annotations.items())
    sh(f"latent-import --embedding {save(np.arange(rows) + 0.5)}{lists} -o r.h5")


# What is to be added stands between « and ».
@pytest.mark.parametrize(
    "marked",
    [
        "a,b«,z1»\n1,2«,0.5»\n5,3«,1.5»",
        "\ufeffSales;\r\n\r\na;größe«;z1»\r\n1,5; 2 «;0,5»\r\n;\r\n# note\r\n5;3«;1,5»\r\n\r\n",
        "a\tb«\tz1»\r1\t«\t0.5»\r5\t3«\t1.5»\r",
        'a,b«,z1»\n1,"two\nlines\n" «,0.5»\n5,"say ""hi"""«,1.5»\n',
        'a,b«,z1»\n"1,5",2«,"0,5"»\n"5,25",""«,"1,5"»\n',
        '"a" "b"« z1»\n"r" 1 2« 0.5»  \n"s"  7 3« 1.5»\n',
        "a,b«,,z1»\n1,2,«,0.5»\n5,3,«,1.5»\n",
        "a,b«,z1»\n1,2«,0.5»,,\n5,3«,1.5»\n",
        "# a b« z1»\n1 2« 0.5»\n5 3« 1.5»\n",
        "1|2«|0.5»\n5|3«|1.5»\n",
        "a«,z1»\n1«,0.5»\n5«,1.5»\n",
        "z1,z1_2«,z1_3»\n1,2«,0.5»\n5,3«,1.5»\n",
    ],
)
def test_text_keeps_every_byte(marked):
    results(2)
    Path("t.csv").write_bytes(re.sub("«.*?»", "", marked).encode())
    assert sh("latent-export --into t.csv r.h5").decode() == re.sub("[«»]", "", marked)


@pytest.mark.parametrize(
    ("name", "spelling"),
    [
        ("iris.csv", {}),
        ("iris-semicolons.csv", {"sep": ";", "decimal": ","}),
        ("iris-spaces.txt", {"sep": " "}),
        ("iris-tabs.tsv", {"sep": "\t"}),
    ],
)
def test_pandas_finds_the_results_beside_the_table(name, spelling):
    result = Result(f"latent-import --label Species {name} | gmm-fit -k 3 | tee r.h5")
    sh(f"latent-export --into {name} r.h5 -o new.txt")
    old, new = (pd.read_csv(f, float_precision="round_trip", **spelling) for f in (name, "new.txt"))
    added = [name for name in result["rows"] if name not in ("name", "label")]
    assert list(new) == list(old) + added
    pd.testing.assert_frame_equal(new[list(old)], old)
    for column in added:
        assert_array_equal(
            new[column].astype(result[f"rows/{column}"].dtype), result(f"rows/{column}")
        )


def test_a_second_fit_stands_beside_the_first():
    sh("gmm-fit -k 2 iris.csv | latent-export --columns cluster --into iris.csv -o two.csv")
    result = Result("gmm-fit -k 3 two.csv | tee r.h5")
    sh("latent-export --array rows --into two.csv r.h5 -o three.csv")
    found = pd.read_csv("three.csv")
    assert "previous_cluster" not in found
    assert_array_equal(found["cluster"], result("rows/previous_cluster"))
    assert_array_equal(found["cluster_2"], result("rows/cluster"))
    refused("latent-export --columns Species --into two.csv r.h5", "nothing to add")


def test_large_text_is_copied_within_the_memory():
    lines = [f"{i % 7},größe {i}" for i in range(200_000)]
    Path("t.csv").write_text("\n".join(["a,name", *lines]))
    results(len(lines), name=[line[2:] for line in lines])
    found = sh("latent-export --memory 1M --into t.csv r.h5").decode().splitlines()
    assert found == ["a,name,z1"] + [f"{line},{i}.5" for i, line in enumerate(lines)]


@pytest.mark.parametrize(
    ("header", "roles"), [("Species", ""), ("class", ""), ("Species", "--label Species")]
)
def test_rows_in_another_order_are_refused(header, roles):
    table = pd.read_csv("iris.csv").rename(columns={"Species": header})
    table.to_csv("t.csv", index=False)
    table.iloc[np.r_[:60, 149:59:-1]].to_csv("shuffled.csv", index=False)
    table[1:].to_csv("short.csv", index=False)
    sh(f"latent-import {roles} t.csv | gmm-fit -k 2 -o r.h5")
    refused("latent-export --into shuffled.csv r.h5", "row 61", header, "virginica", "versicolor")
    refused("latent-export --into short.csv r.h5", "149 rows", "150")


def test_what_cannot_be_copied_is_refused():
    sh("gmm-fit -k 2 iris.csv -o r.h5; iconv -t UTF-16 iris.csv > wide.csv")
    refused("latent-export --into wide.csv r.h5", "wide.csv", "--encoding")
    refused("latent-export --into <(cat r.h5) r.h5", "no obs")
    for wrong in ("-o iris.csv", "-o new.h5ad", "--format tsv", "--array model/0/means"):
        refused(f"latent-export --into iris.csv r.h5 {wrong}", status=2)


CELLS, KINDS = ["c1", "c2", "c3", "c4"], ["T", "B", "T", "größe"]


def write_cells():
    obs = pd.DataFrame(
        {
            "kind": pd.Categorical(KINDS),
            "cluster": [9, 8, 7, 6],
            "count": pd.array([1, None, 3, 4], "Int64"),
        },
        pd.Index(CELLS, name="barcode"),
    )
    x = scipy.sparse.random(4, 3, 0.5, "csc", "f4", random_state=0)
    cells = anndata.AnnData(x, obs, obsm={"X_latent": np.ones((4, 2))}, layers={"counts": x})
    cells.uns["notes"] = {"by": ["me", "you"]}
    cells.raw = cells
    cells.write("cells.h5ad", compression="gzip")
    return cells


def test_h5ad_gains_the_results_and_loses_nothing():
    cells = write_cells()
    results(4, name=CELLS, label=KINDS, count=[1, np.nan, 3, 4], cluster=[0, -1, 2, 0], site=KINDS)
    sh("latent-export --into cells.h5ad r.h5 -o new.h5ad")
    found = anndata.read_h5ad("new.h5ad")
    assert list(found.obs) == ["kind", "cluster", "count", "cluster_2", "site"]
    pd.testing.assert_frame_equal(found.obs[list(cells.obs)], cells.obs)
    assert found.obs["cluster_2"].tolist() == [0, -1, 2, 0] and found.obs["site"].tolist() == KINDS
    assert found.obsm["X_latent_2"].tolist() == [[0.5], [1.5], [2.5], [3.5]]
    new = ("obs/cluster_2", "obs/site", "obsm/X_latent_2")
    changed = [name for name in differences("cells.h5ad", "new.h5ad") if not name.startswith(new)]
    assert changed == ["obs@column-order"]
    assert sh("cat cells.h5ad | latent-export --into - r.h5") == Path("new.h5ad").read_bytes()


def test_h5ad_may_have_no_annotations_and_no_obsm():
    anndata.AnnData(np.ones((4, 2), "f4")).write("bare.h5ad")
    with h5py.File("bare.h5ad", "r+") as file:
        del file["obsm"]
    results(4, site=KINDS)
    assert b"taken in order" in attempt("latent-export --into bare.h5ad r.h5 -o new.h5ad").stderr
    found = anndata.read_h5ad("new.h5ad")
    assert found.obs["site"].tolist() == KINDS and found.obsm["X_latent"].shape == (4, 1)


@pytest.mark.filterwarnings("ignore:.*without encoding metadata")
def test_h5ad_may_have_the_layout_of_anndata_0_7():
    with h5py.File("old.h5ad", "w") as file:
        file["X"] = np.ones((4, 2), "f4")
        for name, index in [("obs", CELLS), ("var", ["g", "h"])]:
            file[f"{name}/_index"] = index
            file[name].attrs.update({"encoding-type": "dataframe", "encoding-version": "0.1.0"})
            file[name].attrs.update({"_index": "_index", "column-order": []})
        file["obs/kind"], file["obs/__categories/kind"] = [1, 0, 1, 2], sorted(set(KINDS))
        file["obs/__categories/kind"].attrs["ordered"] = False
        file["obs/kind"].attrs["categories"] = file["obs/__categories/kind"].ref
        file["obs"].attrs["column-order"] = ["kind"]
    results(4, name=CELLS, kind=KINDS, cluster=[5, 3, 3, 5], site=CELLS)
    sh("latent-export --into old.h5ad r.h5 -o new.h5ad")
    found = anndata.read_h5ad("new.h5ad").obs.to_dict("list")
    assert found == {"kind": KINDS, "cluster": [5, 3, 3, 5], "site": CELLS}


def test_h5ad_of_other_cells_is_refused():
    write_cells()
    results(4, name=["c1", "c2", "c9", "c4"])
    refused("latent-export --into cells.h5ad r.h5", "row 3", '"c3"', '"c9"')
    results(4, kind=sorted(KINDS))
    refused("latent-export --into cells.h5ad r.h5", "row 1", '"kind"')


@pytest.mark.parametrize("soft", [False, True])
@pytest.mark.parametrize("path", ["obs", "obsm", "obs/barcode", "obs/kind/codes", "obs/site"])
def test_h5ad_cannot_lead_to_another_file(path, soft):
    write_cells()
    with h5py.File("cells.h5ad", "r+") as file:
        file["obs/site"] = np.zeros(4)  # not among the columns
    sh("cp cells.h5ad other.h5ad")
    before = Path("other.h5ad").read_bytes()
    with h5py.File("cells.h5ad", "r+") as file:
        del file[path]
        file["away"] = link = h5py.ExternalLink(str(Path("other.h5ad").resolve()), path)
        file[path] = h5py.SoftLink("/away") if soft else link
    results(4, name=CELLS, site=[1.0, 2, 3, 4])
    if path == "obs/site":
        sh("latent-export --into cells.h5ad r.h5 -o new.h5ad")
        with h5py.File("new.h5ad") as file:
            assert file["obs/site_2"][:].tolist() == [1, 2, 3, 4]
    else:
        refused("latent-export --into cells.h5ad r.h5", "cells.h5ad")
    assert Path("other.h5ad").read_bytes() == before


def test_two_sets_of_results_are_not_taken_for_features():
    sh("gmm-fit -k 3 iris.csv | latent-export --into iris.csv -o once.csv")
    sh("gmm-fit -k 2 once.csv | latent-export --into once.csv -o twice.csv")
    assert b"cluster_2" in sh("head -n 1 twice.csv")
    assert sh("latent-export --array data twice.csv") == sh("latent-export --array data iris.csv")


@pytest.mark.parametrize(
    ("ours", "theirs"), [("name", "barcode"), ("prediction_id", "Prediction_ID")]
)
def test_rows_are_matched_by_id_whatever_it_is_called(ours, theirs):
    ids = [f"cell{i}" for i in range(20)]
    write_table("x.csv", [ours, "x"], ids, np.arange(20.0)[:, None] ** 2)
    write_table("meta.csv", [theirs, "age"], ids[::-1], np.ones((20, 1)))
    expected = Result("gmm-fit -k 1 x.csv | tee fit.h5")("rows/log_likelihood")
    sh("latent-export --into meta.csv fit.h5 -o new.csv")
    found = pd.read_csv("new.csv", float_precision="round_trip")
    assert list(found)[:3] == [theirs, "age", "cluster"]
    assert_array_equal(found["log_likelihood"], expected[::-1])


def visits(seed=0):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"ward": list("AB") * 15, "x": random.normal(size=30).round(2)})
    return frame.assign(y=random.integers(0, 9, 30), patient_id=random.permutation(900)[:30])


def save_as(frame, name):
    if name.endswith(".csv"):
        return frame.to_csv(name, index=False)
    obs = frame.drop(columns=["x", "y"]).set_axis([str(i) for i in range(len(frame))])
    if "patient_id" in obs:
        obs = obs.set_index("p" + obs.pop("patient_id").astype(str))
    values = frame[["x", "y"]].to_numpy("f4")
    return anndata.AnnData(values, obs, pd.DataFrame(index=["x", "y"])).write(name)


@pytest.mark.parametrize("fit", ["gmm-fit -k 2", "vae-train --epochs 1 | gmm-fit -k 2"])
@pytest.mark.parametrize("kind", ["csv", "h5ad"])
def test_results_reach_only_the_rows_that_they_were_computed_from(kind, fit):
    into = f"latent-export --into other.{kind} r.h5 -o new.{kind}"
    frame = visits()
    save_as(frame, f"t.{kind}")
    expected = Result(f"< t.{kind} {fit} | tee r.h5")("rows/log_likelihood")
    save_as(frame.sort_values("x"), f"other.{kind}")
    sh(into)
    found = pd.read_csv("new.csv") if kind == "csv" else anndata.read_h5ad("new.h5ad").obs
    assert list(found["log_likelihood"]) == pytest.approx(expected[frame.sort_values("x").index])

    edited = frame.copy()
    edited.loc[17, "x"] += 0.01
    for other in (edited, frame.assign(x=visits(1).x), frame.assign(x=frame.x[::-1].to_numpy())):
        save_as(other, f"other.{kind}")
        refused(into, "other values in x, y")
    sh(into + " --ignore-features")

    save_as(frame.drop(columns="patient_id"), f"t.{kind}")
    sh(f"< t.{kind} {fit} -o r.h5")
    save_as(frame.drop(columns="patient_id").iloc[np.r_[:4, 6, 5, 4, 7:30]], f"other.{kind}")
    refused(into, "row 5", "another order")


def test_a_file_with_neither_ids_nor_the_features_is_refused():
    visits()[["x", "y"]].to_csv("t.csv", index=False)
    visits()[["ward"]].to_csv("meta.csv", index=False)
    sh("gmm-fit -k 2 t.csv -o r.h5; sed 1s/x/renamed/ t.csv | latent-export --into - r.h5")
    refused("latent-export --into meta.csv r.h5", "cannot tell", "--ignore-features")
    sh("latent-export --into meta.csv r.h5 --ignore-features")
    sh("head -n 11 t.csv > some.csv; latent-select --range ..10 r.h5 -o some.h5")
    refused("latent-export --into some.csv some.h5", "latent-select")


def test_row_numbers_are_no_ids():
    frame = visits()[["x", "y"]]
    frame.to_csv("t.csv")
    expected = Result("gmm-fit -k 2 t.csv | tee r.h5")("rows/cluster")
    frame.sort_values("x", ignore_index=True)[["x"]].to_csv("renumbered.csv")
    refused("latent-export --into renumbered.csv r.h5", "cannot tell")
    frame[::-1][["x"]].to_csv("kept.csv")
    sh("latent-export --into kept.csv r.h5 -o new.csv")
    assert_array_equal(pd.read_csv("new.csv")["cluster"], expected[::-1])


def test_options_of_the_import_do_not_apply_to_a_table_that_is_written_otherwise():
    sh("latent-import --separator semicolon --decimal comma iris-semicolons.csv -o t.h5")
    sh("gmm-fit -k 1 t.h5 -o r.h5")
    assert sh("latent-export --columns cluster --into iris.csv r.h5").endswith(
        b'1.8,"virginica",0\n'
    )


def test_features_are_found_again_however_they_were_made():
    frame = visits().drop(columns="patient_id").astype({"y": float})
    frame.loc[3, "x"] = np.nan
    frame.to_csv("t.csv", index=False)
    frame[["y", "ward", "x"]].to_csv("turned.csv", index=False, sep=";", decimal=",")
    for pipeline in (
        "latent-import --one-hot ward,y t.csv | gmm-fit -k 1 --covariance diag",
        "gmm-fit -k 1 --weights y t.csv",
        "gmm-fit -k 1 t.csv | latent-apply --impute t.csv | vae-train --epochs 1",
    ):
        done = attempt(f"{pipeline} | latent-export --into turned.csv")
        assert done.returncode == 0 and b"their features" in done.stderr, done.stderr


def test_counts_are_found_in_a_layer():
    counts = np.random.default_rng(0).poisson(3, (20, 4)).astype("f4")
    anndata.AnnData(np.log1p(counts), layers={"counts": counts}).write("t.h5ad")
    done = attempt("gmm-fit -k 1 t.h5ad:counts | latent-export --into t.h5ad -o new.h5ad")
    assert done.returncode == 0 and b"their features" in done.stderr


def test_a_fingerprint_cannot_be_looked_up_from_a_row_alone():
    def prints(values):
        return Result(f"gmm-fit -k 1 {save(values)}")("fingerprints/values")

    values = np.arange(50.0)
    assert_array_equal(prints(values[::-1]), prints(values)[::-1])
    assert not (prints(np.r_[values[:-1], 99]) == prints(values)).any()
    assert "fingerprints" not in Result("gmm-fit -k 1 --model-only x.npy")


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_the_table_is_read_as_it_was_imported(encoding):
    lines = ["Café", "who,1,5", "Zoë,2.5,7", "Åke,-999,3", "Bo,4.5,1", "Li,3.5,6", "Ende, 3"]
    Path("t.csv").write_text("\n".join(lines), encoding=encoding)
    options = f"--encoding {encoding} --skip 1,-1 --header yes --missing -999"
    sh(f"latent-import {options} t.csv -o t.h5; gmm-fit -k 1 --covariance diag t.h5 -o model.h5")
    sh("latent-apply -m model.h5 --impute t.h5 -o r.h5")
    lines[1:6] = ["who,1,5,cluster", "Zoë,2.5,7,0", "Åke,3.5,3,0", "Bo,4.5,1,0", "Li,3.5,6,0"]
    for given in ("", options):
        copy = sh(f"latent-export --columns cluster --into t.csv {given} r.h5").decode(encoding)
        filled = copy.split("\n")[3].split(",")[1]
        assert float(filled) == pytest.approx(3.5, abs=1e-3)
        assert copy.replace(f"Åke,{filled}", "Åke,3.5") == "\n".join(lines)


def test_a_filled_value_has_the_sign_of_its_column():
    Path("t.csv").write_text("a,b\n$1,\n,30%\n$3,10%\n$2,20%\n")
    sh("gmm-fit -k 1 --covariance diag t.csv | latent-apply --impute t.csv -o r.h5")
    filled = Result("latent-export --into t.csv r.h5 | latent-import")("data")
    assert filled[:2] == pytest.approx(np.array([[1, 20], [2, 30]]), abs=1e-2)


def test_labels_that_were_replaced_on_import_still_match():
    sh("sed 1s/Species/class/ iris.csv > t.csv; seq 150 > other.txt")
    sh("latent-import --labels other.txt t.csv | gmm-fit -k 2 -o fit.h5")
    assert b',"class",label,cluster' in sh("latent-export --into t.csv fit.h5")


@pytest.mark.parametrize(("separator", "mark"), [(",", "."), (";", ","), (",", ",")])
def test_imputed_values_replace_the_missing_ones(separator, mark):
    spelling = {"sep": separator, "decimal": mark}
    table = pd.read_csv("iris.csv").iloc[:, [4, 0, 1, 2, 3]]
    table.iloc[3, 1] = table.iloc[3, 4] = table.iloc[70, 2] = table.iloc[149, 4] = np.nan
    table.to_csv("t.csv", index=False, **spelling)
    sh("sed -i '5s/$/\"\"/; 151s/$/NA/' t.csv; gmm-fit -k 2 t.csv -o model.h5")
    filled = Result("latent-apply -m model.h5 --impute t.csv | tee filled.h5")("data")
    sh("latent-export --into t.csv filled.h5 -o new.csv")
    found = pd.read_csv("new.csv", float_precision="round_trip", **spelling)
    assert not np.isnan(filled).any() and list(found.Species) == list(table.Species)
    assert_array_equal(found.iloc[:, 1:5], filled)

    done = attempt("latent-apply -m model.h5 --reconstruct t.csv | latent-export --into t.csv")
    assert done.stdout.split(b"\n")[4].startswith(Path("t.csv").read_bytes().split(b"\n")[4])
    assert b"leave out --into" in done.stderr
