"""gmm-fit against reference values and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture
from toolkit import COVARIANCES, Result, blobs, report, save, sh

# Converged log-likelihoods on which mclust 6.1.3 and scikit-learn 1.9.1 agree, unregularised.
# For diag with K=3 they are the best of many starts. For Old Faithful with three full components
# such starts reach -1119.213971, and scikit-learn confirms our higher optimum below.
REFERENCE = {
    ("iris", 1): [-889.516131, -741.017535, -379.914630, -379.914630],
    ("iris", 2): [-478.559096, -386.185347, -296.447575, -214.354704],
    ("iris", 3): [-384.314095, -306.860461, -256.354043, -180.185477],
    ("faithful", 1): [-2003.952037, -1516.705827, -1289.796745, -1289.796745],
    ("faithful", 2): [-1709.529282, -1147.806353, -1140.186759, -1130.263960],
    ("faithful", 3): [-1637.434418, -1127.007519, -1126.315928, -1114.439873],
}


@pytest.mark.parametrize(("table", "k"), REFERENCE)
def test_reaches_the_reference_log_likelihoods(table, k):
    for covariance, expected in zip(COVARIANCES, REFERENCE[table, k], strict=True):
        for seed in range(3):
            fit = Result(f"gmm-fit -k {k} --covariance {covariance} --seed {seed} {table}.csv")
            assert fit.stage.attrs["log_likelihood"] == pytest.approx(expected, abs=1e-5)
            assert fit.stage.attrs["converged"] == 1


MODELS = ["EII", "EEI", "VEI", "EVI", "VEE", "EVE", "EEV", "VEV", "EVV"]
# mclust 6.1.3 at K=2 and a tight tolerance.
MCLUST = {
    "iris": [
        -536.652471,
        -488.914819,
        -443.066687,
        -463.569030,
        -278.057150,
        -273.496151,
        -259.666909,
        -215.725972,
        -259.016421,
    ],
    "faithful": [
        -1709.681373,
        -1157.680012,
        -1152.880196,
        -1153.885568,
        -1136.259854,
        -1136.910261,
        -1139.331599,
        -1134.679204,
        -1135.769904,
    ],
}


@pytest.mark.parametrize("table", MCLUST)
def test_reaches_the_log_likelihoods_of_mclusts_other_models(table):
    for model, expected in zip(MODELS, MCLUST[table], strict=True):
        stage = Result(f"gmm-fit -k 2 --covariance {model} {table}.csv").stage
        assert stage.attrs["log_likelihood"] == pytest.approx(expected, abs=1e-5), model


@pytest.mark.parametrize("model", [*MODELS, "VII", "VVI", "EEE", "VVE", "VVV"])
def test_covariances_have_the_form_that_their_name_says(model):
    stage = Result(f"gmm-fit -k 3 --covariance {model.lower()} iris.csv").stage
    matrices = np.array([c if c.ndim == 2 else np.diag(c) for c in stage["covariances"]])
    axes = np.eye(4) if model[2] == "I" else np.linalg.eigh(matrices[0])[1]
    turned = axes.T @ matrices @ axes
    spreads = turned.diagonal(0, 1, 2) if model[2] != "V" else np.linalg.eigvalsh(matrices)
    volumes = spreads.prod(1) ** (1 / 4)
    shapes = spreads / volumes[:, None]
    assert stage.attrs["covariance"] == model
    assert np.allclose(volumes, volumes[0]) == (model[0] == "E")
    assert np.allclose(shapes, shapes[0]) == (model[1] != "V")
    assert np.allclose(shapes, 1) == (model[1] == "I")
    assert np.allclose(turned * (1 - np.eye(4)), 0, atol=1e-10) == (model[2] != "V")
    copies = [{"I": 0, "E": 1, "V": 3}[letter] for letter in model]
    assert stage.attrs["free_parameters"] == 14 + np.dot(copies, [1, 3, 6])


def test_scikit_learn_stays_at_our_optimum_for_old_faithful():
    stage = Result("gmm-fit -k 3 --covariance full faithful.csv").stage
    x = Result("latent-import faithful.csv")("data")
    start = {"weights_init": stage["weights"][:], "means_init": stage["means"][:]}
    precisions = np.linalg.inv(stage["covariances"])
    peer = GaussianMixture(3, reg_covar=0, tol=1e-10, precisions_init=precisions, **start).fit(x)
    assert peer.score(x) * len(x) == pytest.approx(stage.attrs["log_likelihood"], abs=1e-5)
    assert peer.weights_.min() > 0.1 and stage.attrs["components_at_floor"] == 0


def test_old_faithful_has_the_reference_parameters_and_bic():
    fit = Result("gmm-fit -k 2 --covariance full faithful.csv | tee model.h5")
    assert_allclose(fit.stage["weights"], [0.355873, 0.644127], rtol=1e-4)
    assert_allclose(fit.stage["means"], [[2.036388, 54.478517], [4.289662, 79.968115]], rtol=1e-5)
    assert_allclose(fit.stage["covariances"][0], [[0.069168, 0.435168], [0.435168, 33.69728]], 1e-3)
    assert report("latent-info model.h5")["bic"] == pytest.approx(2322.1917)


def as_sklearn(covariances, covariance):
    return {"spherical": covariances[:, 0], "tied": covariances[0]}.get(covariance, covariances)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-4)])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_agrees_with_scikit_learn_from_the_same_start(covariance, dtype, tolerance):
    x, _ = blobs([[0] * 5, [1.5] * 5, [0, 3, 0, 3, 0]], each=900)
    x = (x @ np.triu(np.ones((5, 5))) + 50).astype(dtype)
    options = f"-k 3 --covariance {covariance} --init random --tol 0"
    start = Result(f"gmm-fit {options} --max-iter 0 {save(x)} | tee start.h5").stage
    ours = Result("gmm-fit --from start.h5 --tol 0 --max-iter 15 --probabilities x.npy")

    spread = as_sklearn(start["covariances"][:], covariance)
    peer = GaussianMixture(
        3,
        covariance_type=covariance,
        tol=0,
        max_iter=15,
        reg_covar=0,
        weights_init=start["weights"][:],
        means_init=start["means"][:],
        precisions_init=np.linalg.inv(spread) if covariance in ("full", "tied") else 1 / spread,
    )
    x = x.astype(float)
    peer.fit(x)
    assert ours.stage.attrs["arithmetic"] == dtype
    assert_allclose(ours.stage["means"], peer.means_, atol=tolerance)
    assert_allclose(
        as_sklearn(ours.stage["covariances"][:], covariance), peer.covariances_, atol=tolerance
    )
    assert_allclose(ours("probabilities"), peer.predict_proba(x), atol=tolerance)
    assert_allclose(ours("rows/log_likelihood"), peer.score_samples(x), atol=tolerance)
    assert ours.stage.attrs["bic"] == pytest.approx(peer.bic(x), rel=tolerance / 100)


@pytest.mark.parametrize(
    "options", ["-k 4", "-k 4 --covariance diag --noise", "-k 3..5 --covariance VEI,EVE"]
)
def test_gives_the_same_bytes_at_any_thread_count(options):
    sh("latent-synth blobs -n 50000 -d 7 -k 4 --separation 3 -o x.h5")
    fit = f"gmm-fit {options} x.h5 --threads"
    assert sh(f"{fit} 1") == sh(f"{fit} 2") == sh(f"{fit} 3")


def test_bytes_take_the_float32_kernel_and_agree_with_float64():
    x = np.round(blobs([[40, 40], [50, 45]])[0] * 3).astype("uint8")
    narrow = Result(f"gmm-fit -k 2 {save(x)}").stage.attrs
    wide = Result(f"gmm-fit -k 2 {save(x.astype(float))}").stage.attrs
    assert (narrow["arithmetic"], wide["arithmetic"]) == ("float32", "float64")
    assert narrow["log_likelihood"] == pytest.approx(wide["log_likelihood"], rel=1e-6)


def test_says_when_it_has_not_converged():
    fit = Result("gmm-fit -k 3 --covariance full --max-iter 3 --moves 0 faithful.csv")
    assert (fit.stage.attrs["converged"], fit.stage.attrs["iterations"]) == (0, 3)
    assert "not converged" in fit.log


@pytest.mark.parametrize("tool", ["gmm-fit -k 3", "vae-train --epochs 3"])
def test_labels_do_not_influence_a_fit(tool):
    x, labels = blobs([[0, 0], [3, 0], [0, 3]])
    save(x)
    fits = [
        Result(f"latent-import x.npy --labels {save(y, 'y.npy')} | {tool}")
        for y in (labels, np.arange(300) % 3)
    ]
    assert_array_equal(fits[0].stage.attrs["checksum"], fits[1].stage.attrs["checksum"])
