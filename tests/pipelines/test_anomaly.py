"""/rows/anomaly: the probability that a model explains a fresh row better."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from toolkit import Result, Zoo, assert_same_order, blobs, refused, save, sh, write_table


def share_better(training, scores):
    return 1 - np.searchsorted(np.sort(training), scores, "right") / len(training)


def flagged(fit, training, fresh):
    """The share of fresh rows above 0.99."""
    sh(f"latent-import {save(training)} | {fit} -o model.h5")
    return np.mean(Result(f"latent-apply -m model.h5 {save(fresh)}")("rows/anomaly") > 0.99)


@pytest.mark.parametrize(
    ("command", "parts"),
    [
        ("gmm-fit -k 3 --covariance full iris.csv", ["log_likelihood"]),
        ("vae-train --epochs 9 iris.csv", ["adjusted_elbo"]),
        ("vae-train --epochs 9 --likelihood gaussian iris.csv", ["elbo"]),
        ("vade-cluster -k 3 --pretrain-epochs 2 --epochs 2 iris.csv", ["adjusted_elbo"]),
        ("zsl-train --attributes classes.csv seen.csv", ["elbo"]),
        (
            "vae-train --epochs 9 iris.csv | gmm-fit -k 2 | gmm-fit -k 3 --covariance diag",
            ["adjusted_elbo", "log_likelihood"],
        ),
        (
            "vae-train --epochs 9 iris.csv | vae-train --epochs 9 | gmm-fit -k 2 --covariance diag",
            ["previous_adjusted_elbo", "adjusted_elbo", "log_likelihood"],
        ),
    ],
)
def test_ranks_rows_by_the_whole_models_score(command, parts):
    Zoo().draw("seen.csv", seen=10)
    result = Result(f"{command} | tee model.h5")
    scores = sum(result(f"rows/{part}") for part in parts)
    assert_same_order(result("rows/anomaly"), -scores)
    assert "previous_anomaly" not in result["rows"]
    again = Result(f"latent-apply -m model.h5 {'seen' if 'zsl' in command else 'iris'}.csv")
    assert_allclose(again("rows/anomaly"), result("rows/anomaly"), atol=1e-9)


def test_a_large_table_and_a_model_without_rows():
    sh("latent-synth blobs -n 100000 -o x.h5")
    sh("gmm-fit -k 3 --covariance full --model-only x.h5 -o model.h5")
    result = Result("latent-apply -m model.h5 x.h5 | tee all.h5")
    scores = result("rows/log_likelihood")
    assert_allclose(result("rows/anomaly"), share_better(scores, scores), atol=0.01)
    assert 850 < len(Result("latent-select --where 'anomaly>0.99' all.h5")("rows/cluster")) < 1150


@pytest.mark.parametrize(
    "model", ["-k 3 --covariance diag", "-k 8 --covariance full", "-k 3 --covariance full --noise"]
)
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


@pytest.mark.parametrize("missing_in_training", [0, 0.2])
def test_the_automatic_score_of_an_incomplete_row_is_on_the_same_scale(missing_in_training):
    random = np.random.default_rng(0)

    def draw(missing, seed):
        x = blobs([[0] * 6, [3] * 6, [15, 0, 0, 0, 0, 0]], 2000, seed)[0] * [1, 1000, 1, 1e-3, 1, 1]
        return save(np.where(random.random(x.shape) < missing, np.nan, x))

    sh(f"gmm-fit -k 1 {draw(missing_in_training, 1)} -o model.h5")
    for missing in (0, 0.3, 0.7):
        anomaly = Result(f"latent-apply -m model.h5 {draw(missing, 2)}")("rows/anomaly")
        assert 0.004 < np.mean(anomaly > 0.99) < 0.025
    odd = save([[np.nan] * 5 + [-6], [np.nan] * 5 + [0]])
    assert_array_equal(Result(f"latent-apply -m model.h5 {odd}")("rows/anomaly") > 0.99, [1, 0])


@pytest.mark.parametrize("options", ["", "-k 3", "--model-only"])
def test_a_small_remote_group_ranks_highest(options):
    faults = 15 + 0.2 * np.random.default_rng(1).normal(size=(15, 5))
    save(np.r_[faults, blobs([[0] * 5, [4] * 5], 300)[0]])
    anomaly = Result(f"gmm-fit {options} x.npy | latent-apply x.npy")("rows/anomaly")
    assert anomaly[:15].min() > anomaly[15:].max()


def test_a_wild_value_ranks_highest_and_hides_no_other():
    x = blobs(6 * np.eye(3, 5))[0]
    x[7, 1], x[8, 2] = -9999, 14
    anomaly = Result(f"gmm-fit {save(x)}")("rows/anomaly")
    assert anomaly[7] > anomaly[8] > max(0.98, np.delete(anomaly, [7, 8]).max())
    assert Result("vae-train --epochs 20 x.npy | gmm-fit -k 3")("rows/anomaly").argmax() == 7


@pytest.mark.parametrize("fit", ["gmm-fit -k 1", "vae-train --epochs 40"])
def test_a_far_value_that_most_rows_share_is_ordinary(fit):
    x = blobs([[0, 0, 0]], each=1000)[0]
    x[:, 2] = np.where(np.arange(1000) < 50, np.arange(1000) % 25, 999)
    anomaly = Result(f"{fit} {save(x)}")("rows/anomaly")
    assert np.median(anomaly[:50]) > np.median(anomaly[50:])


def test_empty_space_and_a_broken_correlation_are_unusual_but_a_smaller_cluster_is_not():
    x = blobs([[0, 0, 0]] * 4 + [[14, 0, 0]], 200)[0]
    x[:, 2] = x[:, 1] + 0.1 * x[:, 2]
    anomaly = Result(f"gmm-fit -k 1 {save(x)} | tee model.h5")("rows/anomaly")
    assert np.mean(anomaly[800:] > 0.99) < 0.06
    odd = Result(f"latent-apply -m model.h5 {save([[7, 0, 0], [0, 1.5, -1.5]])}")
    assert (odd("rows/anomaly") > 0.95).all()


@pytest.mark.parametrize("fit", ["gmm-fit -k 2", "gmm-fit -k 2 --covariance full"])
def test_a_mixture_of_few_rows_flags_few_fresh_ones(fit):
    def draw(each, seed):
        return blobs([[0] * 16, [5] * 16], each, seed)[0]

    assert 0.001 < np.mean([flagged(fit, draw(35, s), draw(1000, 9)) for s in range(5)]) < 0.03


@pytest.mark.parametrize(
    "fit",
    [
        "vae-train --epochs 150",
        "vade-cluster -k 2 --pretrain-epochs 30 --epochs 120",
        "vae-train --epochs 150 | gmm-fit -k 2",
    ],
)
def test_a_network_that_memorises_its_rows_flags_few_fresh_ones(fit):
    def draw(seed):
        return blobs([[0] * 60, [1] * 60], 150, seed)[0]

    assert flagged(fit, draw(0), draw(1)) < 0.06


def test_a_zero_shot_model_of_a_wide_table_flags_few_fresh_rows():
    zoo = Zoo()
    labels = np.arange(240) % zoo.seen

    def draw(name):
        rows = np.tile(zoo.means[labels], 5) + zoo.random.normal(size=(240, 120))
        return write_table(name, ["label", *(f"x{j}" for j in range(120))], zoo.names[labels], rows)

    sh(f"zsl-train --attributes classes.csv {draw('seen.csv')} -o model.h5")
    anomaly = Result(f"latent-apply -m model.h5 {draw('fresh.csv')}")("rows/anomaly")
    assert np.mean(anomaly > 0.99) < 0.05 and 0.25 < np.median(anomaly) < 0.75


def test_rows_beyond_all_training_rows_keep_their_order():
    sh(f"gmm-fit -k 1 --covariance full {save(blobs([0], 50)[0])} -o model.h5")
    far = save(np.array([[5], [10], [1e3], [1e6], [1e12], [2e12]]))
    anomaly = Result(f"latent-apply -m model.h5 {far}")("rows/anomaly")
    assert (np.diff(np.r_[0.99, anomaly, 1]) > 0).all()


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
