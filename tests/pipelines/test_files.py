"""How inputs are opened and outputs put in place, whatever their format."""

import contextlib
import gzip
import os
import shutil
import signal
import socket
import struct
import subprocess
import tempfile
import time
from pathlib import Path

import h5py
import numpy as np
import pytest
import scipy.sparse
from toolkit import BIN, Result, refused, sh

ACL = "system.posix_acl_access"
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can act as other users")


def start(command, **options):
    return subprocess.Popen(command.split(), stderr=subprocess.PIPE, **options)


def await_open_file(tool, wanted):
    """Waits until the tool has a file open, not empty, in whose path `wanted` occurs."""
    while tool.poll() is None:
        with contextlib.suppress(FileNotFoundError):
            for link in Path(f"/proc/{tool.pid}/fd").iterdir():
                if int(link.name) > 2 and wanted in os.readlink(link) and link.stat().st_size:
                    return
        time.sleep(0.002)
    pytest.fail(tool.stderr.read().decode())


@pytest.mark.parametrize("source", ["x.gz", "< x.gz", "<(cat x.gz)"])
def test_every_member_of_gzip_is_read_and_only_zeros_may_follow(source):
    values = np.random.default_rng(0).random((30_000, 2))
    lines = [f"{a!r},{b!r}\n".encode() for a, b in values.tolist()]
    pieces = [b"a,b\n", b"", b"".join(lines[:-1]), lines[-1]]
    whole = b"".join(gzip.compress(piece, 1) for piece in pieces)
    for padding in (0, 1, 600_000):
        Path("x.gz").write_bytes(whole + bytes(padding))
        assert np.array_equal(Result(f"latent-import {source}")("data"), values)
    for tail, cause in [
        (b"1,2\n", "more follows"),
        (b"\n", "more follows"),
        (bytes(600_000) + gzip.compress(b"1,2\n"), "more follows"),
        (b"\x1f", "truncated"),
        (b"\x1f\x8c" + gzip.compress(b"1,2\n")[2:], "damaged"),
        (gzip.compress(b"1,2\n")[:-8] + bytes(8), "damaged"),
    ]:
        Path("x.gz").write_bytes(whole + tail)
        refused(f"latent-import {source}", "gzip", cause)


def set_acl(path, name):
    """user::rw- user:4321:rw- group::--- mask::rw- other::---"""
    entries = [(0x01, 6, -1), (0x02, 6, 4321), (0x04, 0, -1), (0x10, 6, -1), (0x20, 0, -1)]
    try:
        os.setxattr(path, name, b"\2\0\0\0" + b"".join(struct.pack("<HHi", *e) for e in entries))
    except OSError:
        pytest.skip("this file system has no ACLs")


def permissions(path):
    status = os.stat(path)
    attributes = {name: os.getxattr(path, name) for name in os.listxattr(path)}
    return status.st_uid, status.st_gid, oct(status.st_mode), attributes


@pytest.mark.parametrize("old", ["absent", "plain", "acl"])
@pytest.mark.parametrize("inherited", [False, True])
def test_an_output_has_the_permissions_that_the_shell_would_leave(old, inherited):
    os.mkdir("out")
    for path in [] if old == "absent" else ["out/ours", "out/shells"]:
        Path(path).touch(0o640)
        if os.geteuid() == 0:
            os.chown(path, 1234, 2345)
        if old == "acl":
            set_acl(path, ACL)
            os.setxattr(path, "user.project", b"birds")
    if inherited:
        set_acl("out", "system.posix_acl_default")
    sh("umask 026; latent-info iris.csv -o out/ours; latent-info iris.csv > out/shells")
    assert permissions("out/ours") == permissions("out/shells")
    assert Path("out/ours").read_text() == Path("out/shells").read_text()


@pytest.fixture
def as_guest(monkeypatch):
    """Runs latent-info as user 1234, of groups 1234 and 2345, in a folder that all may write."""
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        shutil.copy(BIN / "latent-info", folder)
        shutil.copy("iris.csv", folder)
        os.chmod(folder, 0o777)
        monkeypatch.chdir(folder)
        Path("old").write_text("old")
        yield lambda *words: subprocess.run(
            ["./latent-info", *words],
            user=1234,
            group=1234,
            extra_groups=[2345],
            capture_output=True,
        )


@as_root
def test_another_users_file_in_a_sticky_folder_is_refused_before_the_input_is_read(as_guest):
    sh("chmod +t .; chmod 666 old")
    done = as_guest("absent", "-o", "old")
    assert done.returncode == 1 and b"sticky" in done.stderr


@as_root
@pytest.mark.parametrize(
    ("before", "after"),
    [((0, 2345, 0o660), (2345, 0o660)), ((1234, 3456, 0o640), (1234, 0o600))],
)
def test_a_group_is_kept_or_else_its_access_goes_to_no_other(as_guest, before, after):
    os.chown("old", *before[:2])
    os.chmod("old", before[2])
    assert as_guest("iris.csv", "-o", "old").returncode == 0
    assert (os.stat("old").st_gid, os.stat("old").st_mode & 0o777) == after


def test_a_name_that_is_too_long_is_refused_before_the_input_is_read():
    refused(f"latent-info absent -o {'x' * 300}", "too long")


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["latent-synth blobs -n 1e8", "latent-import"])
def test_a_signal_leaves_no_file(command, ending):
    try:
        os.close(os.open(".", os.O_TMPFILE | os.O_RDWR))
    except OSError:
        if ending == signal.SIGKILL:
            pytest.skip("this file system has no O_TMPFILE")
    before = set(os.listdir())
    with start(f"{command} -q -o out.h5", stdin=subprocess.PIPE) as tool:
        if command == "latent-import":
            tool.stdin.write(b"1,2\n" * 500_000)
        await_open_file(tool, os.getcwd())
        tool.send_signal(ending)
        assert tool.wait() == -ending
    assert set(os.listdir()) == before


def write_values(path, values):
    if path.endswith(".npy"):
        np.save(path, values)
    elif path.endswith(".csv"):
        np.savetxt(path, values, "%.6f", ",", header="a,b", comments="")
    else:
        with h5py.File(path, "w") as file:
            file.create_dataset("x", data=values, chunks=(100, 2) if "chunks" in path else None)


def overwrite_in_place(name, other):
    with open(name, "r+b") as file:
        file.write(Path(other).read_bytes())


def import_with_change(name, change):
    """The tool opens its labels after its table, and waits for them while that is changed."""
    old, new = np.random.default_rng(0).random((2, 2000, 2))
    write_values(name, old)
    write_values("new-" + name, new)
    os.utime(name, (1, 1))
    os.mkfifo("labels")
    with start(f"latent-import -q {name} --labels labels -o out.h5") as tool:
        with open("labels", "w") as labels:
            change(name, "new-" + name)
            labels.write("a\nb\n" * 1000)
        return old, tool.communicate()[1].decode(), tool.returncode


@pytest.mark.parametrize("name", ["x.npy", "x.h5", "chunks.h5"])
def test_an_array_that_is_overwritten_while_it_is_read_is_an_error(name):
    _, message, status = import_with_change(name, overwrite_in_place)
    assert status == 1 and f"{name} was changed" in message and not Path("out.h5").exists()


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("x.npy", lambda name, other: os.replace(other, name)),
        ("chunks.h5", lambda name, other: os.replace(other, name)),
        ("x.csv", overwrite_in_place),
    ],
)
def test_an_input_may_be_renamed_over_or_changed_once_it_has_been_read(name, change):
    old, message, status = import_with_change(name, change)
    assert status == 0, message
    with h5py.File("out.h5") as file:
        assert np.allclose(file["data"], old, atol=1e-6)


def test_text_that_is_overwritten_while_it_is_open_is_an_error():
    os.utime("faithful.csv", (1, 1))
    with start("latent-plot scatter faithful.csv -o out.png", stdin=subprocess.PIPE) as tool:
        assert b"waiting" in tool.stderr.readline()
        overwrite_in_place("faithful.csv", "faithful.csv")
        assert b"faithful.csv was changed" in tool.communicate()[1]
    assert tool.returncode == 1 and not Path("out.png").exists()


def test_a_file_under_dev_is_read_in_place():
    sh("latent-import iris.csv -o iris.h5")
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        for name in (shutil.copy("iris.h5", folder), "/dev/stdin < iris.h5"):
            sh(f"TMPDIR=absent latent-info {name} -o info.txt")
            assert "rows\t150" in Path("info.txt").read_text()


@pytest.mark.parametrize("kind", ["csv", "csv.gz", "npy", "npy.gz", "h5", "npz"])
def test_more_inputs_than_descriptors(kind):
    # HDF5 arrays of over 1024 rows take a descriptor of their own.
    values = np.random.default_rng(0).integers(0, 3, (100, 1030 if kind == "h5" else 5, 2)) / 2
    for i, part in enumerate(values):
        np.save(f"labels-{i:03}.npy", np.full(len(part), i))
        name = f"part-{i:03}.{kind.removesuffix('.gz')}"
        if kind == "npz":
            scipy.sparse.save_npz(name, scipy.sparse.csr_matrix(part))
        else:
            write_values(name, part)
    if kind.endswith(".gz"):
        sh("gzip part-*")
    labels = " ".join(f"--labels {path}" for path in sorted(Path().glob("labels-*")))
    result = Result(f"ulimit -n 48; latent-import part-* {labels}")
    if kind == "npz":
        arrays = tuple(result(f"data/{name}") for name in ("data", "indices", "indptr"))
        found = scipy.sparse.csr_matrix(arrays).toarray()
    else:
        found = result("data")
    assert np.array_equal(found, np.vstack(values))
    assert np.array_equal(result("rows/label"), np.repeat(np.arange(100), values.shape[1]))


@pytest.mark.parametrize(
    ("command", "names"),
    [
        ("gmm-fit -k 1", "book.xlsx x.XLS x.parquet x.mat x.rds x.json x.txt x.h5.gz x.jpg"),
        ("latent-info", "book.xlsx x.h5 x.json x.png x.tsv.gz"),
        ("latent-score --json", "book.xlsx x.h5 x.csv"),
        ("elbo-decompose", "book.xlsx x.npy"),
        ("elbo-decompose --format h5", "book.xlsx x.txt"),
        ("latent-export", "book.xlsx x.csv.gz"),
        ("latent-export --format csv", "book.xlsx x.npy x.h5 x.csv.gz"),
        ("latent-export --format npz", "book.xlsx x.csv"),
        ("latent-plot scatter --format png", "book.xlsx x.pdf x.jpg"),
    ],
)
def test_a_name_with_the_extension_of_another_format_is_refused(command, names):
    for name in names.split():
        Path(name).write_text("old")
        refused(f"{command} absent -o {name}", Path(name).suffix.lower(), status=2)
        assert Path(name).read_text() == "old"


def test_a_name_with_a_matching_or_unknown_extension_is_accepted():
    sh(
        "set -e; gmm-fit -k 1 iris.csv -o k1.0; gmm-fit -k 1 iris.csv -o x.hdf5;"
        "latent-info k1.0 -o x.tsv; latent-info --json k1.0 -o x.json;"
        "latent-export --format tsv k1.0 -o x.txt; latent-export --format npy iris.csv -o x.dat"
    )


def test_no_cell_of_a_report_is_a_formula():
    Path("=x.csv").write_text("=1+1,b\n-1,-2\n-2,-5\n-4,-3\n")
    Path('"=y".csv').write_text("@a,b\n1,2\n")
    sh("gmm-fit -k 1 =x.csv -o fit.h5")
    text = sh("""latent-info =x.csv; latent-info fit.h5; latent-info =x.csv '"=y".csv'""").decode()
    cells = text.replace("\n", "\t").split("\t")
    assert {"'=1+1,b", "'=x.csv", '\'"=y".csv'} <= set(cells)
    assert not [cell for cell in cells if cell.startswith(("=", "@", '"', "'-"))]
    assert "'=" not in sh("latent-info --json =x.csv").decode()


def test_an_empty_standard_input_is_no_model():
    plain = sh("latent-plot scatter iris.csv")
    assert sh("true | latent-plot scatter iris.csv") == plain
    assert sh("touch empty; latent-plot scatter iris.csv < empty") == plain
    sh("latent-import iris.csv | vae-train --epochs 1 -o vae.h5")
    assert sh("true | latent-plot scatter -m vae.h5") == sh("latent-plot scatter vae.h5")


def test_a_plot_says_that_it_waits_for_a_model_and_takes_it_from_a_socket():
    model = sh("gmm-fit -k 3 iris.csv | tee model.h5")
    ours, theirs = socket.socketpair()
    with theirs, start("latent-plot scatter iris.csv -o out.png", stdin=theirs) as tool, ours:
        assert b"waiting for a model on standard input" in tool.stderr.readline()
        ours.sendall(model)
        ours.shutdown(socket.SHUT_WR)
        assert tool.wait() == 0
    assert Path("out.png").read_bytes() == sh("latent-plot scatter -m model.h5 iris.csv")
