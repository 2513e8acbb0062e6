"""HDF5 files as R, pandas and h5py write them."""

from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from toolkit import Result, refused, save, sh

NAN = np.nan


def test_na_of_r_is_missing():
    Path("write.R").write_text("""
        write <- function(x, name) rhdf5::h5write(x, "r.h5", name)
        write(matrix(c(1L, NA, 3L, 4L), 2), "integers")
        write(matrix(1:4, 2), "complete")
        write(matrix(c(TRUE, NA, FALSE, TRUE), 2), "logical")
        write(c("a", NA), "text")
        write(data.frame(n = c(NA, 7L), x = c(1.5, NA)), "frame")
    """)
    sh("Rscript write.R")
    result = Result("latent-import r.h5:integers --labels r.h5:text")
    assert_array_equal(result("data"), [[1, NAN], [3, 4]])
    assert result("rows/label") == ["a", ""]
    assert_array_equal(Result("latent-import r.h5:logical")("data"), [[1, NAN], [0, 1]])
    assert_array_equal(Result("latent-import r.h5:frame")("data"), [[NAN, 1.5], [7, NAN]])
    assert Result("latent-import r.h5:complete")("data").dtype == "i4"


def test_only_attributes_make_an_arrays_values_stand_for_others():
    x = np.array([[-(2**31), 10], [-99, 30]], "i4")
    with h5py.File("x.h5", "w") as file:
        file["plain"], file["packed"] = x, x
        file["packed"].attrs.update(
            _FillValue=x[0, 0], missing_value=-99, scale_factor=0.5, add_offset=100.0
        )
    assert_array_equal(Result("latent-import x.h5:plain")("data"), x)
    assert_array_equal(Result("latent-import x.h5:packed")("data"), [[NAN, 105], [NAN, 115]])


def test_an_enumeration_is_text_unless_it_is_boolean():
    kind = h5py.enum_dtype({"oak": 300, "fir": -2}, ">i2")
    logical = h5py.enum_dtype({"FALSE": 0, "TRUE": 1, "NA": 2}, "u1")
    records = [(1.5, 300, True, 2), (4, -2, False, 1), (2, 0, True, 0)]
    with h5py.File("x.h5", "w") as file:
        file["t"] = np.array(records, [("x", "f8"), ("kind", kind), ("ok", "?"), ("r", logical)])
        file["kinds"] = np.array([-2, -2, 300], kind)
    result = Result("latent-import x.h5 --labels x.h5:kinds")
    assert_array_equal(result("data"), [[1.5, 1, NAN], [4, 0, 1], [2, 1, 0]])
    assert result("rows/kind") == ["oak", "fir", ""]
    assert result("rows/label") == ["fir", "fir", "oak"]


@pytest.mark.parametrize("form", ["fixed", "table"])
def test_a_frame_of_pandas_keeps_its_names_flags_and_labels(form):
    frame = pd.DataFrame(
        {
            "größe": [1.5, NAN, 3],
            "visits": [4, 9, 2],
            "中文": [0.5, 7, 1],
            "flag": [True, False, True],
            "label": [0, 1, 1],
            "card": [2**62 + 1, 2**62 + 2, 5],
            "seen": pd.to_datetime(["2020-01-01", "2021-01-01", None]),
        },
        index=["p", "q", "r"],
    )
    frame.to_hdf("x.h5", key="deep/frame", format=form)
    frame[frame.columns[::-1]].to_hdf("swapped.h5", key="frame", format=form)
    result = Result("latent-import x.h5 swapped.h5")
    both = pd.concat([frame, frame])
    assert result("columns") == list(frame.columns[:4])
    assert_array_equal(result("data"), both.iloc[:, :4].astype(float))
    assert result("rows/name") == list(both.index)
    assert_array_equal(result("rows/label"), both["label"])
    assert [int(card) for card in result("rows/card")] == list(both["card"])
    assert result("rows/seen")[1:3] == [str(frame["seen"]["q"].value), ""]

    pd.DataFrame(np.eye(3)).to_hdf("x.h5", key="bare", format=form)
    frame["visits"].to_hdf("x.h5", key="series", format=form)
    refused("latent-import x.h5", "/bare (pandas), /deep/frame (pandas), /series (pandas)")
    result = Result("latent-import x.h5:bare --labels x.h5:series")
    assert result("columns") == ["V1", "V2", "V3"] and list(result["rows"]) == ["label"]
    assert_array_equal(result("rows/label"), frame["visits"])

    frame.set_index(["visits", "label"]).to_hdf("multi.h5", key="frame", format=form)
    refused("latent-import multi.h5", "MultiIndex")


@pytest.mark.filterwarnings("ignore::pandas.errors.PerformanceWarning")
def test_text_of_pandas_is_read_unless_it_is_pickled():
    frame = pd.DataFrame({"x": [1.5, 2, 7], "town": ["Köln", NAN, "Ulm"], "y": [3, 1, 2]})
    frame.to_hdf("fixed.h5", key="frame")
    refused("latent-import fixed.h5", "town", 'format="table"')
    frame["plan"] = pd.Categorical(["gold", "free", None])
    frame["dose"] = pd.Categorical([20, 10, 20])
    frame.to_hdf("x.h5", key="frame", format="table", data_columns=["y"])
    for name in ("x.h5", "x.h5:/frame/table"):
        result = Result(f"latent-import {name}")
        assert_array_equal(result("data"), frame[["x", "y"]])
        assert result("rows/town") == ["Köln", "", "Ulm"]
        assert result("rows/plan") == ["gold", "free", ""]
        assert_array_equal(result("rows/dose"), [20, 10, 20])


def test_loom_files_are_matched_by_gene():
    counts, genes = np.array([[1, 2], [3, 4], [5, 6]]), np.array([b"A", b"B", b"C"])
    for name, order in [("a.loom", [0, 1, 2]), ("b.loom", [2, 0, 1])]:
        with h5py.File(name, "w") as file:
            file["matrix"], file["row_attrs/Gene"] = counts[order], genes[order]
            file["col_attrs/CellID"] = [b"p", b"q"]
    result = Result("latent-import --transpose a.loom b.loom")
    assert_array_equal(result("data"), np.r_[counts.T, counts.T])
    assert result("columns") == ["A", "B", "C"] and result("rows/name") == ["p", "q", "p", "q"]


def test_text_that_is_not_utf8_is_refused():
    words = np.array([b"tea", "café".encode("latin1")])
    with h5py.File("x.h5", "w") as file:
        file["t"] = np.rec.fromarrays([[1.5, 4], words], names="x,kind")
        file["words"] = words
    refused("latent-import x.h5", 'row 2 of "kind" is not UTF-8', "--drop")
    assert Result("latent-import --drop kind x.h5")("data").tolist() == [[1.5], [4]]
    for labels in ("x.h5:words", save(words, "words.npy")):
        refused(f"latent-import {save(np.eye(2))} --labels {labels}", "value 2 is not UTF-8")


def test_lzf_may_follow_a_filter_that_shrinks():
    x = np.arange(6000, dtype="i4").reshape(-1, 3) // 500
    with h5py.File("x.h5", "w") as file:
        stored = file.create_dataset("x", data=x, scaleoffset=0, compression="lzf", chunks=x.shape)
        assert stored.id.get_chunk_info(0).filter_mask == 0
        # Without that filter, a chunk that comes out short is damaged.
        short = file.create_dataset("short", x.shape, "i4", compression="lzf", chunks=x.shape)
        short.id.write_direct_chunk((0, 0), stored.id.read_direct_chunk((0, 0))[1])
    assert_array_equal(Result("latent-import x.h5:x")("data"), x)
    refused("latent-import x.h5:short", "damaged")


def test_a_file_of_a_later_hdf5_is_called_too_new():
    with h5py.File("x.h5", "w") as file:
        offset = file.create_dataset("x", data=np.eye(3)).id.get_offset()
    # The layout message has its version, its class and the address of the values.
    layout = b"\x01" + offset.to_bytes(8, "little")
    whole = Path("x.h5").read_bytes()
    Path("x.h5").write_bytes(whole.replace(b"\x03" + layout, b"\x63" + layout))
    refused("latent-import x.h5", "too new")
