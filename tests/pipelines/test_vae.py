"""vae-train at its defaults, and on data where VAEs are known to go wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_iris
from toolkit import Result, blobs, refused, report, save, sh

FASHION = "/usr/share/datasets/fashion-mnist/t10k"
random = np.random.default_rng


def pixels(rows=200):
    """Bytes that are mostly black, as in handwriting."""
    return (random(0).integers(0, 256, (rows, 64)) * (random(1).random((rows, 64)) < 0.3)).astype(
        "u1"
    )


@pytest.mark.parametrize("units", [1, 0.1, [1e-6, 1, 1e3, 1e9]])
def test_a_small_table_trains_well_in_any_units(units):
    x, labels = load_iris(return_X_y=True)
    sh(f"latent-import {save(x * units)} --labels {save(labels, 'y.npy')} | vae-train -o vae.h5")
    elbo = Result("cat vae.h5")("rows/elbo").mean() + np.log(np.ones(4) * units).sum()
    assert elbo > -379.91 / 150  # the log-likelihood of one Gaussian
    assert report("gmm-fit -k 3 vae.h5 | latent-score")["nmi"] > 0.65
    error = Result("latent-apply -m vae.h5 --reconstruct x.npy")("data") / units - x
    assert np.mean(error.var(0) / x.var(0)) < 0.2


def test_collapsed_units_are_pruned_before_a_mixture_can_mistake_them_for_structure():
    accuracies = []
    for seed in range(10):
        kl = Result(f"vae-train --seed {seed} iris.csv | tee vae.h5").stage["kl_per_unit"][:]
        assert ((kl == 0) | (kl > 0.035)).all()
        # From k-means: a full search finds likelier optima that cut a clump out of one species.
        fit = "gmm-fit -k 3 --covariance full --init k-means++ --restarts 3 --moves 0 vae.h5"
        scores = report(f"{fit} | latent-score --truth Species")
        accuracies.append(scores["cluster_accuracy"])
    assert np.median(accuracies) > 0.9


def test_images_go_from_idx_to_a_score():
    scores = report(
        f"latent-import {FASHION}-images-idx3-ubyte.gz --labels {FASHION}-labels-idx1-ubyte.gz |"
        "vae-train --epochs 6 --hidden 128,64 | gmm-fit -k 10 --restarts 2 | latent-score"
    )
    assert scores["nmi"] > 0.52  # k-means on the pixels has 0.51


def test_clusters_in_an_embedding_survive():
    command = "latent-synth blobs -n 600 -d 64 -k 5 | vae-train | gmm-fit -k 5 | latent-score"
    assert report(command)["cluster_accuracy"] > 0.95


@pytest.mark.parametrize("scale", [1, 0.01])
def test_three_factors_give_three_active_units(scale):
    x = random(0).normal(size=(800, 3)) @ random(1).normal(size=(3, 100))
    x += 0.1 * random(2).normal(size=x.shape)
    result = Result(f"vae-train {save(x * scale)}")
    assert result.stage.attrs["active_units"] == 3
    assert np.count_nonzero(result("embedding").std(0)) == 3
    assert np.count_nonzero(result.stage["kl_per_unit"][:] > 2) == 3


def test_the_decoder_can_predict_each_rows_noise():
    z = random(0).normal(size=(1000, 1))
    x = z + np.where(z > 0, 0.1, 1) * random(1).normal(size=(1000, 12))
    elbo = {
        variance: Result(f"vae-train --latent 1 --variance {variance} {save(x)}").stage.attrs[
            "elbo"
        ]
        for variance in ("column", "row")
    }
    assert elbo["row"] > elbo["column"] + 5


@pytest.mark.parametrize(("rows", "validation"), [(129, 0), (258, 0.5), (50, 0.1), (2, 0.1)])
def test_a_last_batch_of_one_row_trains(rows, validation):
    x = save(random(0).normal(size=(rows, 3)))
    result = Result(f"vae-train --batch-size 128 --validation {validation} --epochs 3 {x}")
    assert result("embedding").shape == (rows, 3) and np.isfinite(result("rows/elbo")).all()


def test_bernoulli_refuses_values_outside_its_range_but_not_rounding():
    command = "vae-train --likelihood bernoulli --epochs 1 x.npy"
    x = random(0).random((50, 8))
    save(np.round(255 * x))
    refused(command, "[0, 1]", "row 1, column 1 is 162", "try gaussian")
    save(np.where(x < 0.99, x, -1.5))
    refused(command, "row 4, column 3 is -1.5")
    x[3, 3] = 1.0000001
    save(x)
    assert (Result(command)("rows/elbo") < 0).all()


@pytest.mark.parametrize(
    ("values", "likelihood"),
    [
        (pixels(), "bernoulli"),
        (pixels().astype(float), "bernoulli"),
        (pixels() / 255, "bernoulli"),
        (pixels()[:, :5] > 0, "bernoulli"),
        (pixels()[:, :16].reshape(-1, 4, 4), "bernoulli"),
        (pixels()[:, :16], "mixed"),
        (pixels() / 2550, "mixed"),
        (random(0).random((200, 64)), "mixed"),
        (random(0).poisson(1, (200, 64)), "nb"),
    ],
)
def test_auto_chooses_bernoulli_for_pixels_and_bits_only(values, likelihood):
    result = Result(f"vae-train --epochs 1 {save(values)}")
    assert result.stage.attrs["likelihood"] == likelihood
    assert likelihood in result.log


@pytest.mark.parametrize("variance", ["column", "row"])
def test_zeros_and_a_huge_cell_do_not_derail_training(variance):
    x, labels = blobs([[0] * 6, [5] * 6], each=150)
    x[:, 2] = x[10] = 0
    x[20, 4] = 1e6
    sh(f"latent-import {save(x)} --labels {save(labels, 'y.npy')} -o x.h5")
    result = Result(f"vae-train --variance {variance} x.h5 | tee vae.h5")
    assert np.isfinite(result("embedding")).all() and np.isfinite(result("rows/elbo")).all()
    assert result("rows/elbo").argmin() == 20
    redrawn = Result("latent-apply -m vae.h5 --reconstruct x.h5")("data")
    assert np.mean((redrawn[:, 0] > 2.5) == labels) > 0.98
    assert_array_equal(redrawn[:, 2], 0)


@pytest.mark.parametrize("rate", ["1e30", "30"])
def test_divergence_is_a_failure(rate):
    refused(f"vae-train --learning-rate {rate} --epochs 20 iris.csv", "diverged", "--learning-rate")


def test_early_stopping_ends_a_run_that_overfits():
    x = save(random(0).normal(size=(60, 40)))
    stage = Result(f"vae-train --epochs 2000 --patience 20 {x}").stage
    assert stage.attrs["epochs"] == stage.attrs["kept_epoch"] + 20 < 2000
    assert (
        "validation_loss" not in Result(f"vae-train --validation 0 --epochs 2 {x}").stage["trace"]
    )


def test_training_can_be_continued():
    first = Result("vae-train --epochs 30 iris.csv | tee first.h5").stage
    second = Result("vae-train --from first.h5 --epochs 30 iris.csv").stage
    assert second["trace/reconstruction"][0] < first["trace/reconstruction"][0] - 1
    assert_array_equal(second["input_scaling/scale"], first["input_scaling/scale"])


def test_beta_0_is_a_plain_autoencoder():
    x = save(random(0).normal(size=(300, 4)))  # noise, which a VAE would decline to encode
    assert_allclose(Result(f"vae-train --beta 0 {x} | tee ae.h5")("embedding_logvar"), -9, atol=0.1)
    error = Result(f"latent-apply -m ae.h5 --reconstruct {x}")("data") - np.load(x)
    assert error.var() < 0.01


def test_the_stored_arrays_give_the_embedding_as_the_manual_says():
    x = load_iris().data
    result = Result(f"vae-train --epochs 20 {save(x)}")
    scaling, encoder = result.stage["input_scaling"], result.stage["encoder"]
    h = (np.clip(x, scaling["lower"], scaling["upper"]) - scaling["centre"]) / scaling["scale"]
    for i, layer in enumerate(encoder["layers"].asstr()):
        h = h @ encoder[f"{i}/weights"][:] + encoder[f"{i}/bias"]
        h = np.maximum(h, 0) if layer.endswith(":relu") else h
    mean, s = np.split(h, 2, axis=1)
    assert_allclose(result("embedding"), mean, atol=1e-5)
    assert_allclose(result("embedding_logvar"), s / np.sqrt(1 + (s / 20) ** 2), atol=1e-5)
