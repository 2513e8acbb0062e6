"""Several ranks give what one does."""

import os
import re
import signal
import subprocess
from pathlib import Path

import h5py
import numpy as np
import pytest
from toolkit import (
    BIN,
    MPIRUN,
    TOOLS,
    Result,
    Tissue,
    Zoo,
    attempt,
    awkward_table,
    blobs,
    differences,
    parameters,
    save,
    sh,
)

pytestmark = pytest.mark.skipif(not MPIRUN, reason="this build has no MPI")


def on(ranks, command):
    return f"{MPIRUN} -n {ranks} {command} --mpi --threads 1"


def failure(command, status=1):
    """The one line of a job that fails."""
    done = attempt(command)
    tools = tuple(f"{tool}: " for tool in TOOLS)  # the other lines are mpirun's notice
    lines = [line for line in done.stderr.decode().splitlines() if line.startswith(tools)]
    assert done.returncode == status and len(lines) == 1, lines
    assert not Path("out.h5").exists()
    return lines[0]


@pytest.mark.parametrize(
    "options",
    [
        "-k 3 iris.csv",
        "faithful.csv",
        "-k 5 large.h5",
        "-k 3..4 --covariance diag,full --memory 1M large.h5",
        "-k 3 --weights w --known known --noise awkward.h5",
    ],
)
def test_gmm_fit_gives_the_same_arrays_on_any_number_of_ranks(options):
    sh("latent-synth blobs -n 300000 -d 12 -k 4 --separation 3 -o large.h5")
    awkward_table()
    sh(f"gmm-fit {options} -o alone.h5")
    for ranks in (1, 2, 3):
        sh(on(ranks, f"gmm-fit {options} -o out.h5"))
        assert differences("alone.h5", "out.h5") == []


def test_an_automatic_fit_of_mixed_columns_is_the_same_on_two_ranks():
    random = np.random.default_rng(0)
    x, group = blobs([[0, 0], [5, 5]], each=40_000)
    amounts = np.where(random.random(len(x)) < 0.5, 0, random.lognormal(3 + group))
    x = np.c_[x, amounts, amounts > 0, random.integers(1, 6, len(x)) + group]
    x[::90, 1], x[70_000, 0], x[70_001, 4] = np.nan, -9999, 9
    fit = f"gmm-fit -k 4 --merge 2 --restarts 2 --moves 0 --categorical V5 {save(x)}"
    sh(f"{fit} -o alone.h5; {on(2, fit)} --memory 1M -o out.h5")
    assert differences("alone.h5", "out.h5") == []


@pytest.mark.parametrize(
    "options",
    [
        "vae-train --epochs 3 --batch-size 2 small.h5",  # so that a rank has no rows
        "vae-train --epochs 1 --batch-size 4000 --objective elbo wide.h5",
        "vae-train --epochs 3 --objective hfvae small.h5",
        "vae-train --epochs 3 --objective factor small.h5",
        "vae-train --epochs 3 --objective dip --variance row small.h5",
        "vade-cluster -k 3 --pretrain-epochs 2 --epochs 2 small.h5",
        "vade-cluster --pretrain-epochs 2 --epochs 2 small.h5",
        "vade-cluster -k 3 --covariates batch --top-columns 99 --pretrain-epochs 2 --epochs 1"
        " cells.h5",
        "vae-train --epochs 1 --batch-size 4000 --covariates w awkward.h5",
        "zsl-train --attributes classes.csv --unlabeled test.csv --recipe paper --epochs 2"
        " seen.csv",
    ],
)
def test_training_agrees_to_rounding_on_any_number_of_ranks(options):
    sh("latent-synth blobs -n 100 -d 5 -o small.h5; latent-synth blobs -n 20000 -d 200 -o wide.h5")
    zoo = Zoo()
    zoo.draw("seen.csv", seen=10)
    zoo.draw("test.csv", seen=2, unseen=5)
    Tissue().write("cells.h5", "ab", each=60)
    awkward_table()
    command = f"{options} --hidden 16 --precision float32"
    sh(f"{command} --threads 1 -o alone.h5; {command} --seed 1 -o other.h5")
    alone = parameters("alone.h5")
    assert np.abs(parameters("other.h5") - alone).max() > 0.1
    for ranks in (2, 3):
        sh(on(ranks, f"{command} -o out.h5"))
        assert np.abs(parameters("out.h5") - alone).max() < 1e-4


def test_a_step_has_the_same_gradient_on_any_number_of_ranks():
    """Adam's step hides the size of a gradient, so it is looked at in the library."""
    tests = BIN.parent / "unit-tests"
    for ranks in (2, 3):
        log = sh(f"{MPIRUN} -n {ranks} {tests} --no-colors --no-skip --test-suite=ranks").decode()
        assert len(re.findall(r"test cases: +1 \| +1 passed", log)) == ranks


def test_the_default_zero_shot_recipe_predicts_the_same():
    Zoo().draw("seen.csv", seen=20)
    command = "zsl-train --attributes classes.csv --epochs 2 --embedding seen.csv"
    sh(f"{command} --threads 1 -o alone.h5; " + on(3, f"{command} -o out.h5"))
    alone, shared = Result("cat alone.h5"), Result("cat out.h5")
    assert np.allclose(alone("embedding"), shared("embedding"), atol=1e-3)
    assert alone("rows/prediction") == shared("rows/prediction")


def test_applying_and_decomposing_split_the_rows_and_keep_their_order():
    sh("latent-synth blobs -n 40000 -d 100 -o x.h5")
    sh("vae-train --epochs 1 --hidden 8 x.h5 | gmm-fit -k 3 --known label --model-only -o model.h5")
    for command in [
        "latent-apply -m model.h5 --probabilities --reconstruct x.h5",
        "elbo-decompose -m model.h5 --samples 500 --importance-rows 50 x.h5",
    ]:
        sh(f"{command} --threads 1 -o alone.h5; " + on(3, f"{command} -o out.h5"))
        assert differences("alone.h5", "out.h5") == []
    brief = "elbo-decompose --samples 10 --importance-rows 2 -m model.h5 x.h5"
    assert sh(on(3, brief)) == sh(f"{brief} --threads 1")


def test_a_failure_on_any_rank_ends_all_with_one_message():
    sh("latent-synth blobs -n 60000 -d 60 -o x.h5; gmm-fit -k 1 x.h5 -o model.h5")
    with h5py.File("x.h5", "r+") as file:
        file["data"][59_000, 2] = file["data"][30_000, 1] = np.inf
    for tool in ["gmm-fit -k 2", "vae-train"]:
        assert "row 30001, column 2" in failure(on(3, f"{tool} -q x.h5 -o out.h5"))

    assert "is infinite" in failure(on(3, "latent-apply -m model.h5 -q x.h5 -o out.h5"))

    fit = "gmm-fit -q -k 2 -o out.h5"
    assert "absent.csv" in failure(on(1, f"{fit} iris.csv") + f" : -n 2 {fit} --mpi absent.csv")
    assert "same options" in failure(
        on(1, f"{fit} iris.csv") + f" : -n 1 {fit} --mpi --seed 1 iris.csv", status=2
    )
    assert "not the same file" in failure(
        on(1, f"{fit} iris.csv") + f" : -n 1 {fit} --mpi faithful.csv"
    )
    assert "cannot write" in failure(on(2, "gmm-fit -q iris.csv -o nowhere/out.h5"))
    assert "--sed" in failure(on(2, f"{fit} --sed 1 iris.csv"), status=2)
    assert "not pipes" in failure(on(2, fit), status=2)
    assert "needs -o" in failure(on(2, "gmm-fit iris.csv"), status=2)


def test_ranks_stop_together_and_resume_on_any_number():
    sh("latent-synth blobs -n 300000 -d 12 -k 4 --separation 3 -o x.h5")
    fit = "gmm-fit -k 6 --tol 0 --max-iter 300 x.h5"
    sh(f"{fit} -o unbroken.h5")
    keeping = f"{fit} --checkpoint run.ckpt -o out.h5"
    stopped = attempt(on(2, f"{keeping} --time-limit 0.1"))
    assert stopped.returncode == 75 and stopped.stderr.count(b"time limit") == 1

    # A signal to the last rank alone.
    last = f" : -n 1 sh -c 'echo $$ > pid; exec {keeping} --mpi'"
    job = subprocess.Popen(on(2, keeping) + last, shell=True, stderr=subprocess.PIPE)
    while b"resuming" not in job.stderr.readline():
        assert job.poll() is None
    os.kill(int(Path("pid").read_text()), signal.SIGUSR1)
    job.communicate()
    assert job.returncode == 75

    sh(keeping)
    assert differences("unbroken.h5", "out.h5") == []


def test_training_on_ranks_resumes_to_the_same_bits():
    sh("latent-synth blobs -n 2000 -d 6 --separation 3 -o x.h5")
    train = "vade-cluster -k 3 --pretrain-epochs 30 --epochs 30 x.h5"
    sh(on(2, f"{train} -o unbroken.h5"))
    statuses = []
    while statuses[-1:] != [0]:
        limit = 0.3 + 0.15 * len(statuses)
        job = attempt(on(2, f"{train} --checkpoint run.ckpt --time-limit {limit} -o out.h5"))
        assert job.returncode in (0, 75), job.stderr
        statuses.append(job.returncode)
    assert 75 in statuses and differences("unbroken.h5", "out.h5") == []


def test_model_selection_on_ranks_checkpoints_the_candidates_of_every_rank():
    sh("latent-synth blobs -n 4000 -d 8 -k 5 --separation 3 -o x.h5; gmm-fit x.h5 -o unbroken.h5")
    command = on(2, "gmm-fit x.h5 --checkpoint run.ckpt --time-limit 0.1 -o out.h5")
    statuses = [attempt(command).returncode for _ in range(3)]
    assert statuses == [75] * 3
    sh(on(3, "gmm-fit x.h5 --checkpoint run.ckpt -o out.h5"))
    assert differences("unbroken.h5", "out.h5") == []


def test_mpi_is_not_loaded_unless_asked_for_and_then_must_see_every_task():
    assert b"libmpi" not in sh("LD_DEBUG=files gmm-fit -k 2 iris.csv -o out.h5 2>&1")
    assert b"libmpi" in sh(on(1, "env LD_DEBUG=files gmm-fit -k 2 iris.csv -o out.h5") + " 2>&1")
    assert b"without --mpi" in sh(f"{MPIRUN} -n 2 gmm-fit -k 1 iris.csv -o out.h5 2>&1")
    assert b"--mpi=pmix" in attempt("SLURM_STEP_NUM_TASKS=4 gmm-fit --mpi iris.csv -o x.h5").stderr
