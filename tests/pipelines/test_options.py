"""An option changes the result, or is an error. It is never ignored."""

import os
import re
import subprocess

import h5py
import numpy as np
import pytest
from toolkit import MPIRUN, TOOLS, Result, Zoo, attempt, refused, sh

# A command, and options that must each change what it writes. Those of latent-import,
# latent-export, latent-profile, latent-score, latent-select and zsl-predict are checked by value in
# the tests of those tools, as is --restarts of vade-cluster.
EFFECTS = {
    "gmm-fit -k 2..4 --covariance tied faithful.csv": ["--criterion icl"],
    "gmm-fit -k 3 iris.csv": ["--known Species"],
    "gmm-fit -k 5 iris.csv": [
        "--covariance tied",
        "--moves 0",
        "--noise",
        "--weights Petal.Width",
        "--restarts 1",
        "--init random",
        "--max-iter 2",
        "--tol 0.01",
        "--seed 1",
        "--probabilities",
        "--model-only",
    ],
    "vae-train --epochs 20 iris.csv": [
        "--latent 2",
        "--hidden 9",
        "--batch-size 50",
        "--learning-rate 0.001",
        "--beta 2",
        "--warm-up 10",
        "--validation 0.3",
        "--variance row",
        "--prior mixture",
        "--seed 1",
        "--model-only",
    ],
    "vae-train --epochs 3 --latent normal:2,2 iris.csv": [
        "--reconstruction-weight 2",
        "--mi-weight 0",
        "--tc-weight 0",
        "--group-tc-weight 0",
        "--dimension-weight 0",
        "--objective beta",
    ],
    "vae-train --epochs 3 --objective capacity iris.csv": ["--capacity 0", "--capacity-weight 1"],
    "vae-train --epochs 3 --objective factor iris.csv": ["--factor-weight 1", "--discriminator 9"],
    "vae-train --epochs 3 --objective info iris.csv": ["--mmd-weight 1", "--beta 1"],
    "vae-train --epochs 3 --objective dip iris.csv": [
        "--dip-type 1",
        "--dip-weight 1",
        "--dip-diagonal-weight 0",
    ],
    "elbo-decompose --format h5 -m vae.h5 iris.csv": [
        "--samples 99",
        "--importance-samples 9",
        "--importance-rows 9",
        "--per-dimension",
        "--groups 2,2",
        "--seed 1",
    ],
    "latent-synth sprites -n 9": ["--size 8", "--seed 1"],
    "latent-sample -m model.h5 --traverse": ["--steps 3", "--from iris.csv"],
    "latent-sample -m model.h5 --traverse --from iris.csv": ["--row 2"],
    "vae-train --epochs 200 iris.csv": ["--patience 1"],
    "vae-train bits.npy --epochs 2": ["--likelihood gaussian"],
    "vae-train images.npy --epochs 2": ["--network conv", "--binarize"],
    "vae-train images.npy --epochs 2 --network conv --prior mixture": ["--channels 3", "-k 3"],
    "vae-train iris.csv": ["--epochs 1"],
    "vade-cluster -k 3 --pretrain-epochs 2 --epochs 2 iris.csv": [
        "--recipe paper",
        "--latent 2",
        "--hidden 9",
        "--batch-size 50",
        "--learning-rate 0.001",
        "--start-weight 0",
        "--neighbour-weight 0",
        "--variance row",
        "--seed 1",
        "--probabilities",
        "--model-only",
    ],
    "vade-cluster -k 2 --pretrain-epochs 1 --epochs 1 images.npy": [
        "--no-image-prior",
        "--network conv",
        "--likelihood gaussian",
    ],
    "vade-cluster --pretrain-epochs 1 --epochs 1 iris.csv": [
        "--resolution 3",
        "--sample 99",
        "--components 5",
    ],
    "vade-cluster -k 2 --epochs 1 iris.csv": ["--pretrain-epochs 1", "--from vae.h5"],
    "zsl-train --attributes classes.csv --epochs 2 seen.csv": [
        "--recipe paper --hidden 9",
        "--margin 0.5",
        "--latent 5",
        "--batch-size 50",
        "--learning-rate 0.01",
        "--unlabeled test.csv",
        "--seed 1",
        "--embedding",
        "--model-only",
    ],
    "zsl-train --attributes classes.csv --unlabeled test.csv seen.csv": [
        "--unlabeled-classes unseen",
        "--epochs 41",
    ],
    "zsl-train --attributes classes.csv --recipe paper --hidden 9 --epochs 2 seen.csv": [
        "--margin 0.5",
        "--latent 5",
        "--unlabeled test.csv",
    ],
    "latent-apply -m model.h5 iris.csv": ["--probabilities", "--reconstruct", "--with-data"],
    "latent-apply -m gmm.h5 iris.csv": ["--impute"],
    "latent-sample -m model.h5": ["--rows 3", "--cluster 1", "--no-noise", "--seed 1"],
    "latent-synth blobs": [
        "--rows 5",
        "--columns 3",
        "--clusters 2",
        "--separation 1",
        "--weights 1,1,5",
        "--float64",
        "--seed 1",
    ],
}


def arrays(command):
    """Everything but the history and the attributes, which would repeat the option itself."""
    found = {}

    def keep(name, item):
        if isinstance(item, h5py.Dataset) and item.dtype != object:
            found[name] = item[:].tobytes()

    Result(command).visititems(keep)
    return found


@pytest.fixture(autouse=True)
def models():
    sh(
        "vae-train --epochs 9 iris.csv | tee vae.h5 | gmm-fit -k 2 -o model.h5;"
        "gmm-fit -k 2 iris.csv -o gmm.h5"
    )
    np.save("bits.npy", np.eye(20))
    zoo = Zoo()
    zoo.draw("seen.csv", seen=10)
    zoo.draw("test.csv", seen=2, unseen=5)
    stripes = np.random.default_rng(0).random((20, 8, 1)).repeat(8, axis=2)
    np.save("images.npy", np.concatenate([stripes, stripes.transpose(0, 2, 1)]))


@pytest.mark.parametrize("command", EFFECTS)
def test_each_option_changes_the_result_and_nothing_else_does(command):
    assert sh(command) == sh(command)
    plain = arrays(command)
    for option in EFFECTS[command]:
        assert arrays(f"{command} {option}") != plain, option


def test_bfloat16_changes_the_result_or_is_refused():
    command = "vae-train --epochs 2 iris.csv --precision"
    if b"bfloat16" in sh("vae-train --version"):
        assert (
            arrays(f"{command} bfloat16")
            == arrays(f"{command} auto")
            != arrays(f"{command} float32")
        )
    else:
        refused(f"{command} bfloat16", "--precision", status=2)


def test_an_option_that_cannot_apply_is_an_error():
    for command, option in [
        ("gmm-fit --from gmm.h5 iris.csv", "--restarts 2"),
        ("gmm-fit --from gmm.h5 iris.csv", "--covariance auto"),
        ("gmm-fit -k 2 --covariance full iris.csv", "--criterion aic"),
        ("gmm-fit --tol 0 iris.csv", "--moves 3"),
        ("vae-train iris.csv", "--top-columns 2"),
        ("vae-train --from vae.h5 iris.csv", "--covariates Species"),
        ("vae-train bits.npy", "--transform log"),
        ("latent-apply -m gmm.h5 --impute iris.csv", "--reconstruct"),
        ("latent-apply -m gmm.h5 --with-data iris.csv", "--reconstruct"),
        ("latent-apply -m gmm.h5 --with-data iris.csv", "--impute"),
        ("gmm-fit -k 2 --model-only iris.csv", "--probabilities"),
        ("vae-train --from vae.h5 iris.csv", "--latent 2"),
        ("vae-train --likelihood bernoulli bits.npy", "--variance row"),
        ("vae-train bits.npy", "--variance row"),
        ("vae-train --validation 0 iris.csv", "--patience 3"),
        ("vae-train --beta 0 iris.csv", "--warm-up 3"),
        ("vae-train --epochs 2 iris.csv", "--warm-up 3"),
        ("vae-train --likelihood nb bits.npy", "--variance row"),
        ("vade-cluster -k 2 --from vae.h5 iris.csv", "--pretrain-epochs 3"),
        ("vade-cluster -k 2 --from vae.h5 iris.csv", "--hidden 3"),
        ("vade-cluster -k 2 --recipe paper iris.csv", "--neighbour-weight 3"),
        ("vade-cluster -k 2 iris.csv", "--no-image-prior"),
        ("zsl-train --attributes classes.csv seen.csv", "--hidden 9"),
        ("zsl-train --attributes classes.csv seen.csv", "--unlabeled-classes all"),
        ("zsl-train --attributes classes.csv --epochs 0 seen.csv", "--margin 0"),
        ("zsl-train --from vae.h5 seen.csv", "--margin 0"),
        ("latent-sample -m gmm.h5", "--class cat"),
        ("latent-sample -m gmm.h5", "--traverse"),
        ("latent-sample -m vae.h5 --traverse", "--rows 3"),
        ("latent-sample -m vae.h5 --traverse", "--row 3"),
        ("latent-sample -m vae.h5", "--all-units"),
        ("latent-sample -m vae.h5", "--from iris.csv"),
        ("latent-sample -m model.h5 --traverse", "--cluster 0"),
        ("latent-synth sprites", "--clusters 2"),
        ("latent-synth blobs", "--size 8"),
        ("latent-score --factors Species vae.h5", "--confusion"),
        ("vae-train iris.csv", "--group-tc-weight 2"),
        ("vae-train iris.csv", "--capacity 2"),
        ("vae-train --objective tcvae iris.csv", "--batch-size 1"),
        ("vae-train --latent categorical:3 iris.csv", "--mi-weight 2"),
        ("vae-train iris.csv", "--latent categorical:1"),
        ("vae-train --latent normal:3 iris.csv", "--tc-weight 2"),
        ("vae-train --objective tcvae iris.csv", "--beta 2"),
        ("vae-train --latent categorical:3 iris.csv", "--objective dip"),
        ("latent-apply -m vae.h5 iris.csv", "--probabilities"),
        ("latent-sample -m vae.h5", "--cluster 0"),
        ("latent-sample -m gmm.h5", "--no-noise"),
        ("latent-import --labels bits.npy iris.csv", "--label 1"),
        ("latent-info iris.csv", "--seed 1"),
        ("latent-info iris.csv", "--verbose"),
    ]:
        refused(f"{command} {option}", option.split()[0], status=2)
    refused("latent-import --separator tab bits.npy", "not a text table", status=2)
    refused("latent-sample -m gmm.h5 --cluster 2", "0 to 1", status=2)
    refused("vade-cluster --recipe paper iris.csv", "-k", status=2)
    refused("latent-apply -m -", "only one input", status=2)


def test_verbosity_on_the_command_line_wins_over_the_configuration():
    assert b"thread" in sh("latent-info -v --config <(echo quiet = true) iris.csv 2>&1 > /dev/null")
    assert sh("latent-info -q --config <(echo verbose = true) iris.csv 2>&1 > /dev/null") == b""


def test_threads_follow_the_environment():
    def threads(prefix, option=""):
        return re.search(
            rb"using (\d+) thread", sh(f"{prefix} latent-info -v {option} iris.csv 2>&1")
        )[1]

    assert threads("SLURM_CPUS_PER_TASK=1") == threads("OMP_NUM_THREADS=1") == b"1"
    assert threads(f"taskset -c {min(os.sched_getaffinity(0))}") == b"1"
    assert threads("OMP_NUM_THREADS=1", "--threads 3") == b"3"


def test_no_library_starts_threads_or_narrows_the_affinity():
    tool = subprocess.Popen(["latent-info", "--threads", "1"], stdin=subprocess.PIPE)
    tool.stdin.write(b"1,2\n" * 100_000)  # more than a pipe holds, so it has begun to read
    assert len(os.listdir(f"/proc/{tool.pid}/task")) == 1
    assert os.sched_getaffinity(tool.pid) == os.sched_getaffinity(0)
    tool.communicate()


def test_the_instructions_can_be_limited():
    version = sh("LATENT_INSTRUCTIONS=avx2 gmm-fit --version")
    assert b"AVX-512" not in version and b"bfloat16" not in version
    assert attempt("LATENT_INSTRUCTIONS=mmx gmm-fit --version").returncode == 2


def test_the_log_is_a_few_lines_that_name_their_tool():
    pipeline = "latent-import {0} iris.csv | vae-train {0} | gmm-fit {0} -k 3"
    pipeline += " | latent-score {0} --truth Species"
    lines = attempt(pipeline.format("")).stderr.decode().splitlines()
    assert 4 <= len(lines) <= 14 and all(line.split(": ")[0] in TOOLS for line in lines)
    assert attempt(pipeline.format("-q")).stderr == b""


@pytest.mark.skipif(MPIRUN is not None, reason="this build has MPI")
def test_a_build_without_mpi_says_so():
    refused("gmm-fit --mpi iris.csv -o out.h5", "a build with MPI")
