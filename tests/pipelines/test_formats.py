"""latent-import and latent-export, on files written and read by NumPy, h5py and R."""

import csv
import io
import struct
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.datasets import load_iris
from toolkit import Result, attempt, refused, report, save, sh

IRIS = load_iris().data
NAMES = ["Sepal.Length", "Sepal.Width", "Petal.Length", "Petal.Width"]


@pytest.mark.parametrize(
    "name", ["iris.csv", "iris-semicolons.csv", "iris-spaces.txt", "iris-tabs.tsv"]
)
def test_reads_iris_however_r_wrote_it(name):
    for command in (f"latent-import {name}", f"gzip < {name} | latent-import"):
        result = Result(command)
        assert_array_equal(result("data"), IRIS)
        assert result("columns") == NAMES and result("rows/Species")[-1] == "virginica"
        assert ", ".join(NAMES) in result.log and "Species" in result.log.split("set aside")[1]


def test_missing_values_are_kept():
    assert np.isnan(Result("latent-import airquality.csv")("data")).sum(0).tolist() == [
        37,
        7,
        0,
        0,
        0,
        0,
    ]
    assert report("latent-info airquality.csv")["gaps"] == 44


@pytest.mark.parametrize("name", ["x.npy", "x.h5", "x.xlsx"])
def test_an_encoding_applies_to_the_labels_of_an_input_that_is_not_text(name):
    values = np.array([[1.5, 2], [7, 3.5]])
    np.save("x.npy", values)
    sh("latent-import x.npy -o x.h5")
    pd.DataFrame(values, columns=["a", "b"]).to_excel("x.xlsx", index=False)
    Path("y.txt").write_text("größe\ncafé\n", encoding="cp1252")
    refused(f"latent-import {name} --labels y.txt", "y.txt", "--encoding")
    refused(f"latent-import {name} --encoding CP1252", "cannot apply", status=2)
    for option, entry in [("--labels y.txt", "label"), ("--rows word=y.txt", "word")]:
        result = Result(f"latent-import {name} {option} --encoding CP1252")
        assert result(f"rows/{entry}") == ["größe", "café"]


def test_an_encoding_applies_to_the_text_among_several_inputs():
    Path("t.csv").write_text("größe,b\n1,2\n", encoding="cp1252")
    np.save("x.npy", [[3.0, 4.0]])
    sh("latent-import --encoding CP1252 t.csv -o t.h5")
    refused("latent-import t.h5 t.csv", "t.csv", "--encoding")
    stack = Result("latent-import --encoding CP1252 t.h5 t.csv")
    assert stack("columns") == ["größe", "b"] and stack("data").tolist() == [[1, 2], [1, 2]]
    codes = Result("latent-import --encoding CP1252 --embedding x.npy --logvar t.csv")
    assert codes("embedding_logvar").tolist() == [[1, 2]]


def test_other_encodings_are_read_when_named():
    for encoding in ("latin1", "utf-16"):
        Path("t.csv").write_text("größe,b\n1,2\n", encoding=encoding)
        refused("latent-import t.csv", "line 1", "--encoding")
        assert Result(f"latent-import --encoding {encoding} t.csv")("columns") == ["größe", "b"]


@pytest.mark.parametrize(
    "dtype", ["u1", "i1", "<u2", ">i2", "u4", ">i4", "u8", "i8", "f2", ">f4", "f8", "?"]
)
def test_arrays_keep_their_values_and_type(dtype):
    x = (IRIS * 10 - (30 if "u" not in dtype else 0)).astype(dtype)
    expected = {"f2": ["f4"], "?": ["u1", "i1"]}.get(dtype, [dtype.lstrip("<>")])
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("deep/x", data=x, compression="gzip")
    np.savez("one.npz", x)
    np.savez_compressed("two.npz", x=x, other=[1])
    for name in (
        "one.npz",
        "two.npz:x",
        save(x),
        save(np.asfortranarray(x), "fortran.npy"),
        "x.h5",
        "<(gzip < x.h5)",
    ):
        data = Result(f"latent-import {name}")("data")
        assert_array_equal(data, x)
        assert data.dtype in expected
    assert_array_equal(np.load(io.BytesIO(sh("latent-export --format npy x.h5"))), x)


def test_idx_files_stack_with_their_labels():
    images = np.arange(5 * 6, dtype="u1").reshape(5, 2, 3)
    for name, code, array in [
        ("a", 8, images[:3]),
        ("b", 8, images[3:]),
        ("p", 0x0B, np.array([1, -2, 300], ">i2")),
        ("q", 8, np.uint8([4, 5])),
    ]:
        header = struct.pack(f">2xBB{array.ndim}I", code, array.ndim, *array.shape)
        Path(name).write_bytes(header + array.tobytes())
    result = Result("gzip b && latent-import a b.gz --labels p --labels q")
    assert_array_equal(result("data"), images.reshape(5, 6))
    assert result["data"].dtype == "u1" and result["data"].attrs["image_shape"].tolist() == [
        2,
        3,
        1,
    ]
    assert result("rows/label").tolist() == [1, -2, 300, 4, 5]
    refused("latent-import a b.gz --labels q --labels p", "q", "2 values for 3 rows")


def test_stacked_tables_are_matched_by_name():
    Path("a.csv").write_text("n,x,y,class\n1,0.5,7,u\n2,1.5,3,v\n3,2.5,9,u\n")
    Path("b.csv").write_text("y,site,x,n\n8,north,3.5,4\n")
    result = Result("latent-import a.csv b.csv")
    assert result("data").tolist() == [[0.5, 7], [1.5, 3], [2.5, 9], [3.5, 8]]
    assert result("rows/n").tolist() == [1, 2, 3, 4]
    assert (result("rows/label"), result("rows/site")) == (
        ["u", "v", "u", ""],
        ["", "", "", "north"],
    )
    refused("latent-import a.csv iris.csv", "iris.csv", '"x"')


def test_columns_are_given_roles_by_name_or_number():
    for label in ("Species", "5", "-1"):
        assert Result(f"latent-import --label {label} iris.csv")("rows/label")[0] == "setosa"
    result = Result("latent-import --drop 1 --annotate Petal.Width iris.csv")
    assert result("columns") == NAMES[1:3]
    assert_array_equal(result("rows/Petal.Width"), IRIS[:, 3])
    assert Result("latent-import --columns 2-3 iris.csv")("columns") == NAMES[1:3]
    assert_array_equal(Result(f"latent-import --label 4 {save(IRIS)}")("rows/label"), IRIS[:, 3])
    again = Result("latent-import iris.csv | latent-import --label Species --drop Sepal.Width")
    assert list(again["rows"]) == ["label"] and len(again("columns")) == 3
    refused("latent-import --label Kind iris.csv", '"Kind"', "Species")
    refused("latent-import --columns Species iris.csv", 'line 2, column "Species"')


def test_annotations_come_from_any_format():
    words = ["größe", "b", "中文"]
    with h5py.File("y.h5", "w") as file:
        file["variable"], file["fixed"] = words, np.array([word.encode() for word in words])
    Path("y.txt").write_text("\n".join(words))
    Path("y.csv").write_text("k,word\n" + "".join(f"1,{word}\n" for word in words))
    sources = [save(words, "y.npy"), "y.h5:variable", "y.h5:/fixed", "y.txt", "y.csv:word"]
    result = Result(
        f"latent-import {save(IRIS[:3])} "
        + " ".join(f"--rows r{i}={s}" for i, s in enumerate(sources))
    )
    assert [result(f"rows/r{i}") for i in range(5)] == [words] * 5


def test_transpose_and_image_shape():
    result = Result(f"latent-import --transpose --image-shape 2,2 {save(IRIS.T)}")
    assert_array_equal(result("data"), IRIS)
    assert result["data"].attrs["image_shape"].tolist() == [2, 2, 1]
    refused("latent-import --image-shape 3,3 iris.csv", "need 9 columns")


def test_transpose_is_suggested_only_where_it_would_fit():
    sh(f"gmm-fit -k 1 {save(IRIS)} -o model.h5")
    save(np.arange(150), "y.npy")
    for command in ("import --labels y.npy", "import --image-shape 2,2", "apply -m model.h5"):
        refused(f"latent-{command} {save(IRIS.T)}", "--transpose")
        done = attempt(f"latent-{command} {save(np.ones((5, 7)))}")
        assert done.returncode == 1 and b"--transpose" not in done.stderr


def test_a_choice_between_arrays_is_left_to_the_user():
    with h5py.File("x.h5", "w") as file:
        file["train/x"], file["test/x"] = IRIS[:100], IRIS[100:]
    refused("latent-import x.h5", "/train/x (100 x 4)", "/test/x (50 x 4)")
    refused("latent-import x.h5:/valid/x", "no such array")
    assert report("latent-info x.h5:/test/x")["rows"] == 50


def test_an_hdf5_input_cannot_lead_to_other_files():
    with h5py.File("other.h5", "w") as file:
        file["group/x"] = IRIS
    IRIS.tofile("raw")
    with h5py.File("x.h5", "w") as file:
        file["link"] = h5py.ExternalLink("other.h5", "/group")
        file["soft"] = h5py.SoftLink("/link/x")
        file.create_dataset("external", (150, 4), "f8", external=[("raw", 0, 4800)])
        layout = h5py.VirtualLayout((150, 4), "f8")
        layout[:] = h5py.VirtualSource("other.h5", "group/x", (150, 4))
        file.create_virtual_dataset("virtual", layout)
    for array in ("link/x", "external", "virtual"):
        refused(f"latent-import x.h5:{array}", "never")
    refused("latent-import x.h5:soft")
    with h5py.File("x.h5", "a") as file:
        file["own"] = IRIS
    assert_array_equal(Result("latent-import x.h5:own")("data"), IRIS)


@pytest.mark.parametrize("chunks", [None, (64, 4)])
def test_a_size_that_the_file_does_not_hold_is_refused(chunks):
    with h5py.File("x.h5", "w") as file:
        file.create_dataset("x", (10**12, 4), "f8", chunks=chunks)
    refused("latent-info x.h5", "1000000000000 x 4", "stores only 0 bytes")


def test_lzf_is_built_in():
    x = np.tile(IRIS, (50, 1))
    names = np.array([f"row {i % 3}" for i in range(len(x))], object)
    with h5py.File("x.h5", "w") as file:
        stored = file.create_dataset("x", data=x, compression="lzf", shuffle=True)
        file.create_dataset("names", data=names, dtype=h5py.string_dtype(), compression="lzf")
        assert stored.id.get_storage_size() < x.nbytes / 2
    result = Result("HDF5_PLUGIN_PRELOAD=:: latent-import x.h5 --labels x.h5:names")
    assert_array_equal(result("data"), x)
    assert result("rows/label") == names.tolist()


def test_records_are_a_table_but_complex_numbers_are_not():
    records = np.zeros(150, [("id", ">i4"), ("kind", "S3"), ("sepal", "f8", 2), ("petal", ">f8")])
    records["id"], records["kind"] = range(150), b"abc"
    records["sepal"], records["petal"] = IRIS[:, :2], IRIS[:, 2]
    with h5py.File("x.h5", "w") as file:
        file["frame"], file["z"] = records, IRIS[:, 0] + 1j
    result = Result("latent-import x.h5")
    assert_array_equal(result("data"), IRIS[:, :3])
    assert result("columns") == ["sepal_1", "sepal_2", "petal"]
    assert result("rows/id")[-1] == 149 and set(result("rows/kind")) == {"abc"}
    refused("latent-import x.h5:z", "compound")


@pytest.mark.parametrize(("extension", "separator"), [("csv", ","), ("tsv", "\t")])
def test_export_gives_every_result_exactly(extension, separator):
    result = Result("vae-train --epochs 5 iris.csv | gmm-fit -k 2 --probabilities | tee model.h5")
    sh(f"latent-export model.h5 -o out.{extension}")
    rows = list(
        csv.DictReader(Path(f"out.{extension}").read_text().splitlines(), delimiter=separator)
    )
    assert [row["Species"] for row in rows] == result("rows/Species")
    assert [int(row["cluster"]) for row in rows] == result("rows/cluster").tolist()
    assert [float(row["probability_1"]) for row in rows] == result("probabilities")[:, 1].tolist()
    assert_array_equal(np.float32([row["z2"] for row in rows]), result("embedding")[:, 1])


def test_export_picks_arrays_and_columns():
    result = Result("vae-train --epochs 5 iris.csv | gmm-fit -k 2 | tee model.h5")
    for arguments, expected in [
        ("model.h5", result("embedding")),
        ("model.h5:/embedding_logvar", result("embedding_logvar")),
        ("--array rows/Species model.h5", result("rows/Species")),
        ("--array /model/1/covariances model.h5", result.stage["covariances"]),
        ("--columns z2,cluster model.h5", np.c_[result("embedding")[:, 1], result("rows/cluster")]),
    ]:
        sh(f"latent-export {arguments} -o out.npy")
        assert_array_equal(np.load("out.npy"), expected)
    refused("latent-export --array data model.h5", "embedding")


def test_users_text_stays_text():
    Path("t.csv").write_text('note,"a\x1b[2J\tb"\n=1+1,5\n')
    assert sh("latent-export t.csv").splitlines()[1] == b'"\'=1+1",5'
    assert b"\x1b" not in sh("latent-info t.csv; gmm-fit -k 5 t.csv 2>&1 || true")
    assert report("latent-info t.csv")["column_names"] == ["a\x1b[2J\tb"]


def test_exported_results_are_not_features():
    result = Result("gmm-fit -k 2 iris.csv | latent-sample | latent-export | latent-import")
    assert len(result("columns")) == 4 and "cluster" in result["rows"]
    result = Result("vae-train --epochs 1 iris.csv | gmm-fit -k 2 | latent-export | latent-import")
    assert result("columns") == ["z1", "z2", "z3", "z4"]
    Path("survey.csv").write_text("confidence,age\n3,50\n1,23\n")
    assert Result("latent-import survey.csv")("columns") == ["confidence", "age"]


def test_rows_of_missing_values_are_kept_or_reported():
    assert_array_equal(
        Result("""printf 'x\\n1.5\\n""\\n4\\n' | latent-import""")("data")[:, 0], [1.5, np.nan, 4]
    )
    assert (
        "1 line of empty cells" in Result("printf 'a,b\\n1,2\\n,\\n4,5\\n,\\n' | latent-import").log
    )


def test_a_model_takes_the_same_columns_of_a_file_without_a_header():
    np.savetxt("numbered.csv", np.c_[np.arange(150), IRIS], delimiter=",", fmt="%g")
    scores = Result("gmm-fit -k 3 numbered.csv | tee model.h5")("rows/log_likelihood")
    assert_array_equal(
        Result("head -n 1 numbered.csv | latent-apply -m model.h5")("rows/log_likelihood"),
        scores[:1],
    )
    bare = Result(f"latent-apply -m model.h5 {save(IRIS)}")
    assert_array_equal(bare("rows/log_likelihood"), scores)
    assert "by position from V1" in bare.log
    sh("latent-import --columns 1,2,4,5 numbered.csv -o other.h5")
    refused("latent-apply -m model.h5 other.h5", '"V3"')


@pytest.mark.parametrize(
    "text",
    [
        'pay,share\n"€46,300",17.3%\n-€5,-2%\n,0%\n',
        'pay,share\n"$ 46,300.00",17.3 %\n($5.00),-2 %\nNA,0 %\n',
        "pay;share\n46.300 €;17,3 %\n-5 €;-2 %\n;0 %\n",
        "pay;share\n46\u202f300\u00a0€;17,3\u00a0%\n\u22125\u00a0€;-2\u00a0%\n;0\u00a0%\n",
    ],
)
def test_a_column_of_money_or_percentages_is_read_without_its_sign(text):
    Path("x.csv").write_text(text)
    assert_array_equal(
        Result("latent-import x.csv")("data"), [[46300, 17.3], [-5, -2], [np.nan, 0]]
    )


def test_mixed_signs_and_ambiguous_amounts_are_refused():
    for first, second in [("$5", "€7"), ("5%", "0.07"), ("5", "7%"), ("$5", "$7%"), ("$5", "1$2")]:
        Path("x.csv").write_text(f"a,b\n{first},1\n{second},5\n{first},2\n")
        refused("latent-import x.csv", 'line 3, column "a"', second)
    Path("x.csv").write_text('a,b\n"€1,659",1\n"€1,702",5\n')
    refused("latent-import x.csv", "€1,659", "thousands separator", "--decimal")
    assert Result("latent-import --decimal comma x.csv")("data")[0, 0] == 1.659


def test_a_name_in_a_list_of_columns_may_have_commas():
    Path("x.csv").write_text('a,"basket, €",basket,"town, state"\n1,2,3,x\n7,5,4,y\n')
    for source in ("x.csv", "<(latent-import x.csv)"):
        result = Result(f"latent-import --drop 'basket, €,a,town, state' {source}")
        assert result("columns") == ["basket"] and "rows/town, state" not in result
    first = Result("latent-import --columns 'basket, €' x.csv")
    assert first("columns") == Result(first("history")[0])("columns") == ["basket, €"]
