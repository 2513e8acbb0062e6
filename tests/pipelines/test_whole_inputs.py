"""A reader takes all of its input or says why not, and no other format passes for a text table."""

import bz2
import json
import pickle
import sqlite3
import tarfile
import zipfile
from contextlib import closing
from pathlib import Path

import h5py
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse
from numpy.testing import assert_array_equal
from toolkit import Result, refused, save, sh

X = np.array([[1.5, 2, 0], [3, 0, 4.5], [0, 7, 2], [9, 1, 1]])
FRAME = pd.DataFrame(X, columns=["a", "b", "c"])


def write_hdf5(name, x=X, **options):
    with h5py.File(name, "w", **options) as file:
        file["x"] = x


@pytest.mark.parametrize("user_block", [0, 512, 4096])
def test_what_follows_an_hdf5_file_is_refused_unless_it_is_padding(user_block):
    write_hdf5("a.h5", userblock_size=user_block)
    sh("cat a.h5 a.h5 > two.h5; (cat a.h5; head -c 70000 /dev/zero; echo) > padded.h5")
    sh("(cat padded.h5; echo 1,2,3) > more.h5")
    for name in ("a.h5", "padded.h5"):
        assert_array_equal(Result(f"latent-import {name}")("data"), X)
    for name in ("two.h5", "two.h5:x", "more.h5", "iris.csv --labels two.h5"):
        refused(f"latent-import {name}", "more follows")


@pytest.mark.parametrize("form", [tarfile.GNU_FORMAT, tarfile.USTAR_FORMAT, tarfile.PAX_FORMAT])
def test_a_tar_archive_is_not_its_first_member(form):
    write_hdf5("a.h5")
    sh("latent-import a.h5 -o ours.h5")
    for member in ("a.h5", "ours.h5", "iris.csv"):
        with tarfile.open("x.tgz", "w:gz", format=form) as archive:
            archive.add(member, "first")
            archive.add(member, "second")
        refused("latent-import x.tgz", "tar archive")


@pytest.mark.parametrize(
    ("name", "write", "words"),
    [
        ("x.npy", np.save, "too long"),
        ("x.npz", np.savez, "more follows"),
        ("x.mat", lambda name, x: scipy.io.savemat(name, {"x": x}), "damaged"),
        ("x.mtx", scipy.io.mmwrite, "more than"),
    ],
)
def test_joined_files_are_refused(name, write, words):
    write(name, X)
    sh(f"(cat {name}; seq 20) > longer; mv {name} first")
    write(name, 2 * X)
    sh(f"cat first {name} > joined")
    assert_array_equal(Result("latent-import first")("data"), X)
    refused("latent-import joined", words)
    refused("latent-import longer", words)


def test_joined_matlab_files_of_version_4_are_refused():
    scipy.io.savemat("x.mat", {"x": X}, format="4")
    sh("cat x.mat x.mat > two.mat; (cat x.mat; seq 20) > longer.mat")
    refused("latent-import two.mat:x", "more than once")
    refused("latent-import longer.mat", "damaged")


def test_a_complex_sparse_matrix_of_matlab_version_4_is_refused():
    scipy.io.savemat("x.mat", {"x": scipy.sparse.csc_matrix(X * (1 + 2j))}, format="4")
    refused("latent-import x.mat", "holds complex numbers")


def test_zip64_and_a_comment_belong_to_an_archive(monkeypatch):
    monkeypatch.setattr(zipfile, "ZIP_FILECOUNT_LIMIT", 0)
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.write(save(X))
        archive.comment = b"made today"
    assert b"PK\x06\x06" in Path("x.npz").read_bytes()
    assert_array_equal(Result("latent-import x.npz")("data"), X)
    sh("cat x.npz x.npz > two.npz")
    refused("latent-import two.npz", "zip archive")


def test_arrays_that_are_skipped_are_named():
    with h5py.File("x.h5", "w") as file:
        file["x"], file["species"] = X, [0, 1, 1, 0]
    scipy.io.savemat("x.mat", {"x": X, "species": "abba"})
    with zipfile.ZipFile("x.npz", "w") as archive:
        archive.write(save(X))
        archive.writestr("species.txt", "a\nb\nb\na\n")
    for name in ("x.h5", "x.mat", "x.npz"):
        assert "skipping species" in Result(f"latent-import {name}").log
        assert "skipping" not in Result(f"latent-import {name}:x").log


@pytest.mark.parametrize("start", ["\ufeff%%", "%", "\n  %%", "% from a script\n%% "])
def test_a_banner_of_matrix_market_need_not_be_exact(start):
    scipy.io.mmwrite("x.mtx", X)
    Path("x").write_text(start + Path("x.mtx").read_text()[2:])
    assert_array_equal(Result("latent-import x")("data"), X)


def test_matrix_market_without_its_banner_is_not_three_columns():
    scipy.io.mmwrite("whole.mtx", scipy.sparse.coo_matrix(X))
    sh("grep -v % whole.mtx > x.mtx")
    refused("latent-import x.mtx", "banner")


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("% note\n" * 50 + "@RELATION t\n@attribute a real\n@data\n1,2\n3,5\n", "ARFF"),
        ("@relation t\n@attribute a real\n@data\n{0 1.5, 3 2}\n{1 4, 2 7}\n", "ARFF"),
        ("# name: S\n# type: sparse matrix\n# nnz: 2\n1 1 2.5\n4 2 1\n", "Octave"),
        ("#1.3\n2\t2\t0\t1\nid\ta\tb\ndose\t10\t20\ng1\t1\t5\ng2\t4\t2\n", "GCT"),
        ("##fileformat=VCFv4.2\n#CHROM\tPOS\tQUAL\n1\t50\t30\n1\t90\t20\n", "VCF"),
        (json.dumps(X.tolist()), "JSON"),
        (json.dumps(X[0].tolist()), "JSON"),
        (json.dumps(X[0].tolist(), indent=2), "JSON"),
        ("[1,2,3,4]\n[5,7,1,2]\n[2,2,9,1]\n", "JSON"),
        (FRAME.to_json(orient="records", lines=True), "JSON"),
        (FRAME.to_html(), "HTML"),
        ('<?xml version="1.0"?>\n<m>\n1 2\n3 5\n</m>\n', "XML"),
    ],
    ids=lambda value: value if value.isalpha() else "",
)
def test_text_of_other_formats_is_refused_by_name(text, name):
    Path("x").write_text(text)
    refused("latent-import x", name)
    Path("x").write_text(text, encoding="utf-16")
    refused("latent-import --encoding UTF-16 x", name)


@pytest.mark.parametrize("header", ["[mm],[kg]", "<OPEN>,<CLOSE>", "FEA1,FEA2", "@a,@b", "{a},{b}"])
def test_a_table_that_only_looks_like_another_format_is_read(header):
    Path("x").write_text(header + "\n1.5,2\n3,7\n")
    assert Result("latent-import x")("data").tolist() == [[1.5, 2], [3, 7]]


def test_gct_without_annotations_is_a_table():
    Path("x").write_text("#1.2\n2\t2\nName\tDescription\ta\tb\ng\ty\t1.5\t2\nh\tx\t3\t7\n")
    result = Result("latent-import x")
    assert result("columns") == ["a", "b"] and result("data").tolist() == [[1.5, 2], [3, 7]]


def test_files_of_other_programs_are_refused_by_name():
    sh(
        """Rscript -e 'saveRDS(iris, "rds"); saveRDS(iris, "ascii", ascii = TRUE)' """
        """-e 'save(iris, file = "rdata"); dput(iris, "dput")'"""
    )
    FRAME.to_stata("stata")
    FRAME.to_stata("stata14", version=118)
    Path("pickle").write_bytes(pickle.dumps(X))
    Path("bzip2").write_bytes(bz2.compress(b"1,2\n3,5\n", 1))
    with closing(sqlite3.connect("sqlite")) as database:
        FRAME.to_sql("x", database)
    with scipy.io.netcdf_file("netcdf", "w") as file:
        file.createDimension("row", 4)
    for name, member in [("xlsb", "xl/workbook.bin"), ("ods", "content.xml"), ("zip", "sales.csv")]:
        with zipfile.ZipFile(name, "w") as archive:
            archive.writestr(member, "1,2\n3,5\n")
            archive.writestr("mimetype", "")
    Path("xls").write_bytes(b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1" + bytes(504))
    Path("parquet").write_bytes(b"PAR1\x15\x04" + bytes(20) + b"PAR1")
    Path("feather").write_bytes(b"ARROW1\0\0" + bytes(20) + b"ARROW1")
    for name, words in {
        "rds": "an RDS file",
        "ascii": "an RDS file",
        "rdata": "an RData file",
        "dput": "dput()",
        "stata": "a Stata file",
        "stata14": "a Stata file",
        "pickle": "a Python pickle",
        "bzip2": "bzcat",
        "sqlite": "SQLite",
        "netcdf": "netCDF",
        "xls": "(.xls), an encrypted one",
        "xlsb": "(.xlsb); save it as .xlsx",
        "ods": "(.ods); save it as .xlsx",
        "parquet": "read_parquet",
        "feather": "read_feather",
        "zip": "sales.csv",
    }.items():
        refused(f"latent-import {name}", words)


def test_one_long_cell_does_not_make_a_huge_npz():
    notes = ["ok"] * 4999 + ["long" * 2500]
    pd.DataFrame({"x": np.arange(5000) / 7, "note": notes}).to_csv("x.csv", index=False)
    refused("latent-export x.csv -o x.npz", "rows/note", "5,000 texts", "h5ad")
    assert not Path("x.npz").exists()
    sh("(head -n 9 x.csv; tail -n 1 x.csv) | latent-export -o x.npz")
    assert np.load("x.npz")["rows/note"].tolist() == notes[-9:]
