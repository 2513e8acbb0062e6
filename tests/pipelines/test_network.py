"""Ranks on two hosts, which are network namespaces that only a veth pair joins."""

import os
import signal
import subprocess
from contextlib import contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import pytest
from toolkit import MPIRUN, attempt, differences, parameters, sh

pytestmark = pytest.mark.skipif(not MPIRUN, reason="this build has no MPI")

UNSHARE = "unshare --net --uts" if os.geteuid() == 0 else "unshare --net --uts --map-root-user"
NSENTER = "nsenter --net --uts" + ("" if os.geteuid() == 0 else " --user --preserve-credentials")
ADDRESSES = ["192.0.2.1", "192.0.2.2"]  # reserved for examples; there is no route to any other


@contextmanager
def host(name, unshare):
    """The number of a process that holds new namespaces, until its input is closed."""
    command = f"exec {unshare} sh -ec 'hostname {name}; ip link set lo up; echo up; exec cat'"
    with subprocess.Popen(
        command, shell=True, stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as holder:
        assert holder.stdout.readline() == b"up\n"
        yield holder.pid


class Network:
    def __init__(self, first, second):
        self.first = first
        sh(f"{NSENTER} -t {first} ip link add wire type veth peer name wire netns {second}")
        for holder, address in zip((first, second), ADDRESSES, strict=True):
            sh(f"{NSENTER} -t {holder} ip address add {address}/24 dev wire")
            sh(f"{NSENTER} -t {holder} ip link set wire up")
        # In place of ssh, which takes a host and a command line.
        self.agent = Path("remote-shell").absolute()
        self.agent.write_text(
            f'#!/bin/sh\nshift\nexec nsenter --net --uts -t {second} sh -c "$*"\n'
        )
        self.agent.chmod(0o755)

    def job(self, command):
        """Runs a rank on each host. Rank R writes its process number to R.pid."""
        return (
            f"{NSENTER} -t {self.first} mpirun --allow-run-as-root --bind-to none"
            f" --timeout 60 --host {','.join(ADDRESSES)} --mca plm_rsh_agent {self.agent}"
            " --mca pml ob1 --mca btl self,tcp --mca mpi_yield_when_idle 1"
            f" sh -c 'echo $$ > $OMPI_COMM_WORLD_RANK.pid; exec {command} --mpi --threads 1'"
        )

    def received(self):
        """The bytes that have reached the first host from the second."""
        return int(Path(f"/proc/{self.first}/net/dev").read_text().split("wire:")[1].split()[0])


def is_running(process):
    return attempt(f"grep -q '^State:.[^Z]' /proc/{process}/status").returncode == 0


@pytest.fixture
def network():
    if attempt(f"{UNSHARE} true").returncode != 0:
        pytest.skip("network namespaces cannot be made here")
    with (
        host("first", UNSHARE) as first,
        host("second", f"{NSENTER} -t {first} unshare --net --uts") as second,
    ):
        yield Network(first, second)


def test_a_mixture_fitted_over_tcp_is_that_of_one_process(network):
    sh("latent-synth blobs -n 100000 -d 12 -k 4 --separation 3 -o x.h5")
    fit = "gmm-fit -k 4 --covariance full x.h5"
    sh(f"{fit} -o alone.h5; " + network.job(f"{fit} -o out.h5"))
    assert differences("alone.h5", "out.h5") == []
    assert network.received() > 28 * 50_000  # the results of the second rank's rows


def test_a_network_trained_over_tcp_agrees_to_rounding(network):
    sh("latent-synth blobs -n 1000 -d 50 -o x.h5")
    train = "vae-train --epochs 3 --validation 0 --batch-size 100 --hidden 64 --precision float32"
    sh(f"{train} --threads 1 x.h5 -o alone.h5; " + network.job(f"{train} x.h5 -o out.h5"))
    alone = parameters("alone.h5")
    assert np.abs(parameters("out.h5") - alone).max() < 1e-4
    assert network.received() > 30 * 4 * alone.size  # a gradient in each step


def kill_and_resume(network, fit, rank):
    """Kills a rank after the third checkpoint, and runs the job again to make results/out.h5."""
    Path("results").mkdir()
    command = network.job(
        f"{fit} -v --checkpoint results/run.ckpt --checkpoint-every 0.1 -o results/out.h5"
    )
    with subprocess.Popen(f"exec {command}", shell=True, stderr=subprocess.PIPE) as job:
        saves = (line for line in job.stderr if b"saved results/run.ckpt" in line)
        assert len(list(islice(saves, 3))) == 3
        processes = [int(Path(f"{each}.pid").read_text()) for each in (0, 1)]
        os.kill(processes[rank], signal.SIGKILL)
        log = job.stderr.read()
    assert job.returncode == 128 + signal.SIGKILL, log  # not the status of mpirun's --timeout
    assert not any(map(is_running, processes))
    assert os.listdir("results") == ["run.ckpt"]
    assert b"resuming" in sh(f"{command} 2>&1")


def test_a_mixture_resumes_after_the_remote_rank_is_killed(network):
    sh("latent-synth blobs -n 100000 -d 24 -k 4 --separation 3 -o x.h5")
    fit = "gmm-fit -k 24 --covariance full --restarts 1 --tol 0 --max-iter 100 x.h5"
    sh(f"{fit} -o alone.h5")
    kill_and_resume(network, fit, rank=1)
    assert differences("alone.h5", "results/out.h5") == []


def test_training_resumes_after_the_rank_that_writes_is_killed(network):
    sh("latent-synth blobs -n 50000 -d 24 -o x.h5")
    train = "vae-train --epochs 10 --validation 0 --batch-size 10000 --hidden 256,256 x.h5"
    sh(network.job(f"{train} -o unbroken.h5"))
    kill_and_resume(network, train, rank=0)
    assert differences("unbroken.h5", "results/out.h5") == []
