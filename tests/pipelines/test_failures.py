"""One line naming the cause, the documented status, no partial output, the old output intact."""

import os
import pty
from pathlib import Path

import h5py
import numpy as np
import pytest
from toolkit import attempt, refused, save, sh

READERS = [
    "latent-import",
    "gmm-fit -k 1",
    "vae-train",
    "vade-cluster -k 1",
    "latent-info",
    "latent-score",
    "latent-profile",
    "latent-export",
    "latent-apply -m model.h5",
    "latent-sample -m",
    "latent-select --fraction 1",
    "elbo-decompose -m model.h5",
    "zsl-predict iris.csv -m",
    "zsl-train iris.csv --attributes",
    "latent-plot scatter",
    "latent-plot trace",
]
FITTERS = ["gmm-fit -k 2", "vae-train", "vade-cluster -k 2", "latent-apply -m model.h5"]


@pytest.fixture(autouse=True)
def old_output():
    sh("gmm-fit -k 2 faithful.csv -o model.h5")
    Path("old").write_text("old")
    yield
    assert Path("old").read_text() == "old"


@pytest.mark.parametrize("tool", READERS)
def test_empty_missing_truncated_and_foreign_files(tool):
    sh(
        f"touch empty; head -c -1 model.h5 > cut.h5; head -c -1 {save(np.ones((9, 2)))} > cut.npy;"
        "gzip < iris.csv > whole.gz; head -c -9 whole.gz > cut.gz; cat model.h5 model.h5 > two.h5"
    )
    Path("cut.idx").write_bytes(b"\0\0\x08\x02" + b"\x7f\xff\xff\xff\0\0\0\x09" + b"x")
    np.savez("x.npz", np.ones(3), np.ones(3))
    sh("head -c -9 x.npz > cut.npz; sed s/arr_..npy/sheet.xml/g x.npz > x.xlsx")
    Path("x.svm").write_text("# two rows\n0 1:5.1 2:3.5 3:1.4\n1 1:4.9 2:3 3:\n")
    for name, cause in [
        ("x.svm", "LIBSVM"),
        ("empty", "is empty"),
        ("absent", "No such file"),
        (".", "directory"),
        ("cut.h5", "truncated"),
        ("cut.npy", "truncated"),
        ("cut.gz", "truncated"),
        ("cut.idx", "truncated"),
        ("two.h5", "more follows"),
        ("x.npz", "arr_0, arr_1"),
        ("x.npz:mu", "no such array"),
        ("cut.npz", "truncated"),
        ("x.xlsx", "zip archive"),
        ("/bin/true", "not UTF-8"),
        (save(np.ones(3, complex), "complex.npy"), "not real numbers"),
        (save(np.ones((0, 3)), "none.npy"), "is empty"),
    ]:
        refused(f"{tool} {name} -o old", name, cause)


@pytest.mark.parametrize("tool", [*FITTERS, "latent-import"])
def test_infinity(tool):
    refused(
        f"{tool} {save([[1, 2], [3, np.inf], [4, 4]])} -o old",
        "x.npy",
        "row 2, column ",
        " is infinite",
    )


@pytest.mark.parametrize("tool", ["vae-train", "vade-cluster -k 2", "latent-apply -m vae.h5"])
def test_a_network_refuses_infinities(tool):
    sh("vae-train --epochs 1 faithful.csv -o vae.h5")
    Path("infinite.csv").write_text("eruptions,waiting\n1,2\n5,inf\n3,9\n")
    refused(f"{tool} infinite.csv -o old", "infinite.csv", 'line 3, column "waiting"')


def test_inputs_that_lack_what_the_tool_needs():
    refused("gmm-fit -k 151 iris.csv -o old", "151 components", "150 rows")
    refused(f"gmm-fit -k 1 {save(np.ones((5, 2)))}", "every column is constant")
    refused("vae-train x.npy", "every column is constant")
    refused("gmm-fit -k 2 model.h5", "neither data nor an embedding")
    refused("vade-cluster -k 151 iris.csv -o old", "151 clusters", "150 rows")
    refused("latent-sample -m iris.csv", "holds no model")
    refused("latent-score --per-class model.h5", '"label"', "--truth")
    refused("vae-train --from model.h5 faithful.csv", "is a gmm, not a vae")


def test_a_damaged_or_newer_model_is_never_used():
    with h5py.File("model.h5", "r+") as file:
        file["model/0/means"][0, 0] += 1e-9
    refused("latent-apply -m model.h5 faithful.csv", "damaged")
    with h5py.File("model.h5", "r+") as file:
        file.attrs["format_version"] = 3
    refused("latent-info model.h5", "format version 3")


@pytest.mark.parametrize(
    "command",
    [
        "gmm-fit -k 2 iris.csv",
        "latent-export iris.csv",
        "latent-synth blobs -n 99999",
        "latent-plot scatter iris.csv",
    ],
)
def test_a_full_disk(command):
    refused(f"{command} -o /dev/full", "No space left")
    refused(f"{command} > /dev/full", "standard output", "No space left")
    for blocks in (0, 1, 2):
        done = attempt(f"ulimit -f {blocks}; {command} -q -o old")
        assert done.returncode == 1
        assert done.stderr.decode().split(": ", 1)[1] == "cannot write old: File too large\n"


def test_a_closed_pipe():
    done = attempt("latent-synth blobs -q -n 99999 | head -c 1")
    assert (done.returncode, done.stderr.count(b"\n")) == (1, 1)
    assert b"pipe was closed" in done.stderr


def test_later_stages_say_that_an_earlier_one_failed():
    done = attempt("vae-train absent | gmm-fit -k 2 | latent-score; echo ${PIPESTATUS[*]}")
    assert done.stdout == b"1 1 1\n"
    assert done.stderr.count(b"\n") == 3 and done.stderr.count(b"earlier stage") == 2


def test_a_bad_output_is_refused_before_the_input_is_read():
    refused("gmm-fit -k 2 absent -o nowhere/out.h5", "cannot write nowhere/out.h5")
    refused("gmm-fit -k 2 absent -o .", "is a directory")
    os.symlink("old", "alias")
    for command in (
        "gmm-fit -k 2 old -o alias",
        "gmm-fit -k 2 -o old < old",
        "latent-info old:x >> old",
        "latent-import iris.csv --rows a=old -o old",
        "latent-sample -m old -o old",
    ):
        refused(command, "also an input", status=2)


def test_binary_output_is_not_sent_to_a_terminal():
    leader, terminal = pty.openpty()
    for command in ("gmm-fit -k 2 absent", "latent-export --format npy absent"):
        refused(f"{command} > {os.ttyname(terminal)}", "terminal", status=2)
    os.close(leader)
    os.close(terminal)


def test_an_output_keeps_its_link_and_permissions():
    sh("chmod 640 model.h5; ln -s model.h5 alias; gmm-fit -k 1 iris.csv -o alias")
    assert Path("alias").is_symlink() and Path("model.h5").stat().st_mode & 0o777 == 0o640
    assert sh("gmm-fit -k 1 iris.csv") == Path("model.h5").read_bytes()


def test_the_reader_of_a_named_pipe_learns_of_a_failure():
    done = attempt("mkfifo pipe; gmm-fit -k 300 iris.csv -o pipe & timeout 60 latent-info pipe")
    assert done.returncode == 1


@pytest.mark.parametrize("name", ["/dev/fd/2", "/dev/stderr", "/proc/self/fd/2"])
def test_output_to_a_descriptor_keeps_what_else_is_written_there(name):
    sh(f"(echo before >&2; latent-info -q iris.csv -o {name}; echo after >&2) 2> log")
    lines = Path("log").read_text().splitlines()
    assert (lines[0], lines[1], lines[-1]) == ("before", "rows\t150", "after")


@pytest.mark.parametrize("tool", ["gmm-fit -k 3", "latent-import", "latent-apply -m absent.h5"])
def test_hdf5_is_not_written_under_the_name_of_another_format(tool):
    for name in ("x.csv", "x.TSV", "x.npy", "x.npz", "x.h5ad"):
        refused(f"{tool} iris.csv -o {name}", "HDF5", f"latent-export -o {name}", status=2)
    for name in ("x.png", "x.svg", "x.pdf"):
        refused(f"{tool} iris.csv -o {name}", "HDF5", "latent-plot", status=2)
    assert not list(Path().glob("x.*"))


def test_an_unknown_option_points_to_latent_import_where_that_could_help():
    for option in ("--drop", "--drop=ZIP"):
        refused(f"gmm-fit {option} iris.csv", f"latent-import {option}", status=2)
    for command in (
        "gmm-fit -Z",
        "gmm-fit --dorp",
        "latent-import --dorp",
        "latent-synth blobs --drop",
    ):
        assert b"use latent-import" not in attempt(command).stderr


@pytest.mark.parametrize(
    "command", ["apply m.h5 iris.csv", "plot scatter m.h5 iris.csv", "sample m.h5"]
)
def test_a_model_among_the_operands_points_to_its_option(command):
    refused(f"latent-{command}", "-m m.h5", status=2)


def test_rows_that_do_not_fit_a_model_point_to_the_way_to_read_them():
    sh("latent-import --one-hot Species iris.csv | gmm-fit -k 1 -o coded.h5")
    refused("latent-apply -m coded.h5 iris.csv", "Species=setosa", "latent-import --like")
    random = np.random.default_rng(0)
    sh(f"gmm-fit -k 1 {save(random.random((50, 2, 3)))} -o grey.h5")
    colour = save(random.random((5, 4, 4, 3)))
    refused(f"latent-apply -m grey.h5 {colour}", "4 x 4 x 3", "2 x 3 x 1", "--grey --resize 2,3")


def test_labels_in_the_wrong_place_or_none_point_to_the_option_for_them():
    save(np.random.default_rng(0).random((6, 3)))
    Path("y.txt").write_text("a\nb\n" * 3)
    for labels in (save(np.arange(6) % 2, "y.npy"), "y.txt"):
        refused(f"latent-import x.npy {labels}", labels, "--labels")
        refused(f"latent-import x.npy --label {labels}", labels, "--labels")
    sh("gmm-fit -k 1 x.npy -o fit.h5")
    refused("latent-score --per-class fit.h5", "latent-import --labels")
