"""The negative binomial likelihood, and the rule that chooses it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import nbinom
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, refused, save

random = np.random.default_rng


def cells(rows=600, genes=100, theta=3):
    """Three types of cell, with library sizes that differ far more than the types do."""
    labels = np.arange(rows) % 3
    rates = np.exp(random(0).normal(size=genes) + 0.5 * random(1).normal(size=(3, genes)))
    means = rates[labels] * np.exp(0.6 * random(2).normal(size=(rows, 1)))
    return random(3).negative_binomial(theta, theta / (theta + means)), labels, means


COUNTS = cells()[0]


@pytest.mark.parametrize(
    ("values", "likelihood"),
    [
        (COUNTS, "nb"),
        (COUNTS.astype("f4"), "nb"),
        (np.minimum(COUNTS, 255).astype("u1"), "nb"),
        (random(0).poisson(1, (200, 64)), "nb"),
        (random(0).poisson(np.geomspace(0.002, 5, 500), (300, 500)), "nb"),
        (random(0).poisson(np.geomspace(0.001, 0.1, 500), (600, 500)), "nb"),
        (np.log1p(COUNTS), "gaussian"),
        (COUNTS - 1, "gaussian"),
        (COUNTS[:, :16], "gaussian"),
        (load_digits().data, "gaussian"),
        (random(0).integers(0, 5, (200, 50)), "gaussian"),
        (np.c_[COUNTS[:, :9], COUNTS[:, 9:] > 4], "gaussian"),
        (random(0).normal(np.arange(40, 80), 3, (200, 40)).round(), "gaussian"),
    ],
)
def test_auto_chooses_nb_for_counts_only(values, likelihood):
    result = Result(f"vae-train --epochs 1 {save(values)}")
    assert result.stage.attrs["likelihood"] == likelihood
    assert f"the likelihood is {likelihood}" in result.log


def test_types_are_found_rather_than_library_sizes_and_samples_look_like_counts():
    x, labels, means = cells()
    result = Result(f"vade-cluster -k 3 {save(x)} | tee model.h5")
    assert adjusted_rand_score(labels, result("rows/cluster")) > 0.9
    truth = nbinom.logpmf(x, 3, 3 / (3 + means)).sum(1).mean()
    assert result("rows/elbo").mean() == pytest.approx(truth, rel=0.03)
    assert np.median(np.exp(10 * result.stage["likelihood/shape"][:])) == pytest.approx(3, rel=0.4)
    drawn = Result("latent-sample -m model.h5 -n 3000")("data")
    assert (drawn == np.round(drawn)).all()
    assert_allclose(drawn.mean(0), x.mean(0), rtol=0.3, atol=0.05)
    assert np.log(drawn.sum(1)).std() == pytest.approx(np.log(x.sum(1)).std(), rel=0.15)


def test_empty_rows_and_columns_and_a_huge_count_do_not_derail_training():
    x = COUNTS.copy()
    x[:, 2] = x[10] = 0
    x[20, 4] = 10**9
    result = Result(f"vae-train --likelihood nb --epochs 30 {save(x)}")
    assert np.isfinite(result("embedding")).all() and (result("rows/elbo") < 0).all()
    assert result("rows/elbo").argmin() == 20


@pytest.mark.parametrize("tool", ["vae-train", "vade-cluster -k 2 --pretrain-epochs 0"])
@pytest.mark.parametrize("value", [0.5, -1])
def test_nb_refuses_what_is_not_a_count(tool, value):
    x = COUNTS.astype(float)
    x[3, 6] = value
    refused(f"{tool} --likelihood nb {save(x)}", "needs counts", f"row 4, column 7 is {value}")
