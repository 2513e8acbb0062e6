"""/rows/anomaly: the share of training rows that a model explains better."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from toolkit import Result, Zoo, blobs, refused, save, sh


def share_better(training, scores):
    return 1 - np.searchsorted(np.sort(training), scores, "right") / len(training)


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("gmm-fit -k 3 iris.csv", ["log_likelihood"]),
        ("vae-train --epochs 9 iris.csv", ["elbo"]),
        ("vade-cluster -k 3 --pretrain-epochs 2 --epochs 2 iris.csv", ["elbo"]),
        ("zsl-train --attributes classes.csv seen.csv", ["elbo"]),
        ("vae-train --epochs 9 iris.csv | gmm-fit -k 2 | gmm-fit -k 3", ["elbo", "log_likelihood"]),
        (
            "vae-train --epochs 9 iris.csv | vae-train --epochs 9 | gmm-fit -k 2",
            ["previous_elbo", "elbo", "log_likelihood"],
        ),
    ],
)
def test_is_the_rank_of_the_whole_models_score(command, parts):
    Zoo().draw("seen.csv", seen=10)
    result = Result(f"{command} | tee model.h5")
    scores = sum(result(f"rows/{part}") for part in parts)
    assert_allclose(result("rows/anomaly"), share_better(scores, scores), atol=1e-9)
    assert "previous_anomaly" not in result["rows"]
    again = Result(f"latent-apply -m model.h5 {'seen' if 'zsl' in command else 'iris'}.csv")
    assert_allclose(again("rows/anomaly"), result("rows/anomaly"), atol=1e-9)


def test_a_large_table_and_a_model_without_rows():
    sh("latent-synth blobs -n 100000 -o x.h5; gmm-fit -k 3 --model-only x.h5 -o model.h5")
    result = Result("latent-apply -m model.h5 x.h5 | tee all.h5")
    scores = result("rows/log_likelihood")
    assert_allclose(result("rows/anomaly"), share_better(scores, scores), atol=0.01)
    assert 850 < len(Result("latent-select --where 'anomaly>0.99' all.h5")("rows/cluster")) < 1150


@pytest.mark.parametrize("model", ["-k 3", "-k 3 --covariance diag", "-k 8", "-k 3 --noise"])
@pytest.mark.parametrize("missing_in_training", [0, 0.2])
def test_stays_calibrated_however_many_values_of_a_row_are_missing(model, missing_in_training):
    random = np.random.default_rng(0)

    def draw(each, missing, seed):
        x, _ = blobs([[0] * 6, [3] * 6, [5, 0, 0, 0, 0, 0]], each, seed)
        x = x * [1, 1000, 1, 0.001, 1, 1]
        return save(np.where(random.random(x.shape) < missing, np.nan, x))

    sh(f"gmm-fit {model} --restarts 4 --moves 0 {draw(3000, missing_in_training, 1)} -o model.h5")
    for missing in (0, 0.3, 0.7):
        result = Result(f"latent-apply -m model.h5 {draw(5000, missing, 2)}")
        anomaly = result("rows/anomaly")[~np.isnan(np.load("x.npy")).all(1)]
        assert 0.006 < np.mean(anomaly > 0.99) < 0.016
        assert np.mean(anomaly > 0.5) == pytest.approx(0.5, abs=0.04)
    odd = save([[np.nan] * 5 + [-6], [np.nan] * 5 + [0]])
    assert_array_equal(Result(f"latent-apply -m model.h5 {odd}")("rows/anomaly") > 0.99, [1, 0])


def test_a_row_that_only_its_reconstruction_gives_away_is_flagged():
    random = np.random.default_rng(0)
    axes = np.linalg.qr(random.normal(size=(12, 12)))[0]
    x = blobs([[0, 0], [6, 0]], 1000)[0] @ axes[:2] + 0.05 * random.normal(size=(2000, 12))
    sh(f"vae-train --latent 2 --epochs 40 {save(x)} | gmm-fit -k 2 -o model.h5")
    training = Result("cat model.h5")("rows/log_likelihood")
    off = Result(f"latent-apply -m model.h5 {save(x[::20] + axes[5])}")
    assert np.mean(off("rows/anomaly") > 0.99) > 0.9
    assert np.mean(share_better(training, off("rows/log_likelihood")) > 0.99) < 0.2


def test_unusual_rows_come_with_their_values():
    x = np.random.default_rng(0).normal(size=(100_000, 3)).astype("f4")
    np.save("x.npy", x)
    scores = Result("gmm-fit -k 1 x.npy | tee model.h5")("rows/anomaly")
    kept = Result(
        "latent-apply -m model.h5 --with-data --memory 1M x.npy"
        " | latent-select --where 'anomaly>0.99'"
    )
    assert kept("data").dtype == x.dtype and np.array_equal(kept("data"), x[scores > 0.99])


def test_an_embedding_has_no_data_to_pass_on():
    sh("vae-train --epochs 2 iris.csv | tee vae.h5 | gmm-fit -k 2 -o model.h5")
    refused("latent-apply -m model.h5 --with-data vae.h5", "only an embedding")
