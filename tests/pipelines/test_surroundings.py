"""The tools among limits, shells, terminals and other builds."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from toolkit import BIN, ROOT, TOOLS, attempt, blobs, differences, refused, save, sh


@pytest.mark.parametrize("tool", TOOLS)
def test_no_library_is_sought_in_the_current_folder(tool):
    (path,) = re.findall(r"(?:RUNPATH|RPATH).*\[(.*)\]", sh(f"readelf -d {BIN / tool}").decode())
    assert all(entry.startswith(("/", "$ORIGIN/")) for entry in path.split(":")), path


@pytest.mark.parametrize("limit", ["-v", "-d"])
def test_a_limit_on_memory_gives_the_same_fit_or_a_message(limit):
    if b"libasan" in sh(f"ldd {BIN / 'gmm-fit'}"):
        pytest.skip("AddressSanitizer cannot run under a limit")
    save(blobs(5 * np.eye(20)[:2])[0])
    fit = "timeout 100 gmm-fit -q -k 2 --covariance full --threads 3 --moves 0 x.npy"
    sh(f"{fit} -o free.h5")
    statuses = set()
    for megabytes in (125, 200, 300, 450, 1200):
        done = attempt(f"ulimit {limit} {1024 * megabytes}; {fit} -o limited.h5")
        statuses.add(done.returncode)
        if done.returncode == 0:
            assert not differences("free.h5", "limited.h5")
        else:
            assert done.stderr.count(b"\n") == 1
    assert statuses - {127} == {0, 1}  # 127: the libraries themselves do not fit


@pytest.mark.parametrize("sources", ["0" * 64, None])
def test_a_checkpoint_of_another_build_is_refused(sources):
    command = "gmm-fit -k 2 iris.csv --checkpoint run.ckpt -o out.h5"
    sh(command)
    with h5py.File("run.ckpt", "r+") as file:
        about = file["model/0"].attrs
        del about["checksum"], about["sources"]
        if sources:
            about["sources"] = sources
    refused(command, "another build")


def test_the_progress_bar_never_moves_back():
    sh("latent-synth blobs -n 2000 -d 6 -k 4 -o x.h5")
    leader, terminal = pty.openpty()
    command = "vade-cluster -k 4 --restarts 2 --pretrain-epochs 20 --epochs 20 x.h5 -o out.h5"
    shown = b""
    with subprocess.Popen(command.split(), stderr=terminal) as tool:
        os.close(terminal)
        with contextlib.suppress(OSError):
            while piece := os.read(leader, 4096):
                shown += piece
    os.close(leader)
    lengths = [len(bar) for bar in re.findall(rb"\[(#*)\.*\]", shown)]
    assert tool.returncode == 0 and lengths == sorted(lengths)
    first_restart = shown.split(b"restart 2 of 2")[0]
    assert b"#" * 11 not in first_restart


@pytest.mark.parametrize(
    ("given", "meant"),
    [("~/.local", "{}/.local"), ("~", "{}"), ("~/a b", "{}/a b"), ("/opt/~x", "/opt/~x")],
)
def test_make_expands_a_tilde_that_the_shell_has_left(given, meant):
    home = Path.cwd()
    commands = sh(f"HOME={home} MAKEFLAGS= make -n -C {ROOT} install 'PREFIX={given}'").decode()
    assert f'--prefix "{meant.format(home)}"' in commands
