"""gmm-fit against reference values and scikit-learn."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.mixture import GaussianMixture
from toolkit import COVARIANCES, Result, blobs, report, save, sh

# Converged log-likelihoods on which mclust 6.1.3 and scikit-learn 1.9.1 agree, unregularised.
REFERENCE = {
    ("iris", 1): [-889.516131, -741.017535, -379.914630, -379.914630],
    ("iris", 2): [-478.559096, -386.185347, -296.447575, -214.354704],
    ("iris", 3): [-384.314095, None, -256.354043, -180.185477],
    ("faithful", 1): [-2003.952037, -1516.705827, -1289.796745, -1289.796745],
    ("faithful", 2): [-1709.529282, -1147.806353, -1140.186759, -1130.263960],
    ("faithful", 3): [-1637.434418, None, -1126.315928, None],
}


@pytest.mark.parametrize(("table", "k"), REFERENCE)
def test_reaches_the_reference_log_likelihoods(table, k):
    for covariance, expected in zip(COVARIANCES, REFERENCE[table, k], strict=True):
        for seed in range(3 if expected else 0):
            fit = Result(f"gmm-fit -k {k} --covariance {covariance} --seed {seed} {table}.csv")
            assert fit.stage.attrs["log_likelihood"] == pytest.approx(expected, abs=1e-5)
            assert fit.stage.attrs["converged"] == 1


def test_old_faithful_has_the_reference_parameters_and_bic():
    fit = Result("gmm-fit -k 2 faithful.csv")
    assert_allclose(fit.stage["weights"], [0.355873, 0.644127], rtol=1e-4)
    assert_allclose(fit.stage["means"], [[2.036388, 54.478517], [4.289662, 79.968115]], rtol=1e-5)
    assert_allclose(fit.stage["covariances"][0], [[0.069168, 0.435168], [0.435168, 33.69728]], 1e-3)
    assert report("gmm-fit -k 2 faithful.csv | latent-info")["bic"] == pytest.approx(2322.1917)


def as_sklearn(covariances, covariance):
    return {"spherical": covariances[:, 0], "tied": covariances[0]}.get(covariance, covariances)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float32", 1e-4)])
@pytest.mark.parametrize("covariance", COVARIANCES)
def test_agrees_with_scikit_learn_from_the_same_start(covariance, dtype, tolerance):
    x, _ = blobs([[0] * 5, [1.5] * 5, [0, 3, 0, 3, 0]], each=900)
    x = (x @ np.triu(np.ones((5, 5))) + 50).astype(dtype)
    options = f"-k 3 --covariance {covariance} --init random --restarts 1"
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


@pytest.mark.parametrize("covariance", ["full", "diag"])
def test_gives_the_same_bytes_at_any_thread_count(covariance):
    sh("latent-synth blobs -n 20000 -d 7 -k 4 --separation 3 -o x.h5")
    fit = f"gmm-fit -k 4 --covariance {covariance} --restarts 2 --max-iter 20 x.h5 --threads"
    assert sh(f"{fit} 1") == sh(f"{fit} 2") == sh(f"{fit} 3")


def test_bytes_take_the_float32_kernel_and_agree_with_float64():
    x = np.round(blobs([[40, 40], [50, 45]])[0] * 3).astype("uint8")
    narrow = Result(f"gmm-fit -k 2 {save(x)}").stage.attrs
    wide = Result(f"gmm-fit -k 2 {save(x.astype(float))}").stage.attrs
    assert (narrow["arithmetic"], wide["arithmetic"]) == ("float32", "float64")
    assert narrow["log_likelihood"] == pytest.approx(wide["log_likelihood"], rel=1e-6)


def test_says_when_it_has_not_converged():
    fit = Result("gmm-fit -k 3 --max-iter 3 faithful.csv")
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
