"""The thread pool, prefetching and the checkpoint thread at once, on tables small enough for
ThreadSanitizer. .ci/sanitize builds only gmm-fit and vae-train for these."""

import signal
import subprocess

import h5py
import pytest
from toolkit import attempt, blobs, differences, sh

JOBS = [
    "gmm-fit -k 2..3 --covariance diag,full --restarts 2 --moves 1 --max-iter 5",
    "gmm-fit -k 3 --tol 0 --max-iter 20 --probabilities",
    "vae-train --hidden 32 --epochs 1 --batch-size 512",
]
KEEP = "--checkpoint run.ckpt --checkpoint-every 0.01 -o out.h5"


@pytest.fixture(autouse=True)
def table():
    """Of several blocks, so that one is read while another is worked on."""
    with h5py.File("x.h5", "w") as file:
        file["x"] = blobs([[0, 0], [6, 0], [0, 6]], each=12_000)[0]


@pytest.mark.parametrize("job", JOBS)
def test_a_run_that_streams_saves_and_stops_ends_as_a_plain_one(job):
    sh(f"{job} --threads 3 x.h5 -o plain.h5")
    busy = f"{job} --threads 3 --memory 64K {KEEP} x.h5"
    stopped = attempt(f"{busy} --time-limit 0.001")
    assert stopped.returncode in (0, 75), stopped.stderr.decode()
    assert b"streaming" in sh(f"{busy} 2>&1")
    assert differences("out.h5", "plain.h5") == []


def test_a_signal_stops_busy_threads():
    command = f"vae-train --hidden 32 --epochs 1e6 --validation 0 --threads 3 --memory 64K {KEEP}"
    tool = subprocess.Popen([*command.split(), "x.h5"], stderr=subprocess.PIPE, text=True)
    log = ""
    for line in tool.stderr:
        log += line
        if "training" in line:
            tool.send_signal(signal.SIGTERM)
    assert tool.wait() == 75, log
