"""Weights, missing values, partial labels and outliers."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, blobs, refused, report, save, sh, write_table


def with_column(x, name, values):
    return write_table("t.csv", [name, *"abcde"[: x.shape[1]]], values, x)


def assert_same_mixture(one, other, tolerance):
    for name in ("weights", "means", "covariances"):
        assert_allclose(one.stage[name], other.stage[name], atol=tolerance)
    for name in ("log_likelihood", "bic"):
        assert one.stage.attrs[name] == pytest.approx(other.stage.attrs[name], abs=tolerance)


@pytest.mark.parametrize("missing", [False, True])
@pytest.mark.parametrize("model", ["full", "VEI", "EVE --noise"])
def test_weights_are_copies_and_zero_is_removal(model, missing):
    x, _ = blobs([[0, 0, 0], [2, 2, 0]])
    x[::7, 1] = np.nan if missing else 0.5
    weights = np.arange(200) % 4
    x[0] = 1e6
    with_column(x, "w", weights)
    save(np.repeat(x, weights, axis=0))
    sh(f"gmm-fit -k 2 --covariance {model} --tol 0 --max-iter 1 t.csv --weights w -o start.h5")
    for options, tolerance in [("--tol 0 --max-iter 20", 1e-9), ("", 1e-5)]:
        weighted = Result(f"gmm-fit --from start.h5 {options} --weights w t.csv")
        copied = Result(f"gmm-fit --from start.h5 {options} x.npy")
        assert_same_mixture(weighted, copied, tolerance)
    # Cross-validation holds out a weighted row whole, but its copies one by one.
    assert_allclose(np.repeat(weighted("rows/anomaly"), weights), copied("rows/anomaly"), atol=0.07)
    assert_array_equal(weighted("rows/w"), weights)


def test_a_histogram_gives_the_clusters_of_its_rows():
    x = np.round(blobs([0, 6, 12], each=1000)[0], 1)
    values, counts = np.unique(x, return_counts=True)
    plain = Result(f"gmm-fit {save(x)}")
    with_column(values[:, None], "n", counts)
    assert_same_mixture(Result("latent-import t.csv | gmm-fit --weights n"), plain, 1e-3)


def test_shares_count_as_weights_that_average_one():
    x, _ = blobs([[0, 0], [5, 5]])
    plain = Result(f"gmm-fit {save(x)}").stage
    small = Result(f"gmm-fit --weights p {with_column(x, 'p', np.full(200, 1 / 200))}").stage
    assert_allclose(small["means"], plain["means"], atol=1e-4)
    assert small.attrs["bic"] == pytest.approx(plain.attrs["bic"])
    assert small.attrs["log_likelihood"] == pytest.approx(plain.attrs["log_likelihood"] / 200)


def test_bad_weights_are_named():
    x, _ = blobs([0], each=30)
    for bad, words in [(-1, '"-1"'), ("", "a missing value"), ("heavy", '"heavy"'), ("inf", "inf")]:
        with_column(x, "w", [1, 2, bad, *[1] * 27])
        refused("gmm-fit -k 1 --weights w t.csv", "row 3", words)
    refused(f"gmm-fit -k 1 --weights w {with_column(x, 'w', [0] * 30)}", "no row has")
    refused("gmm-fit -k 1 --weights n t.csv", 'no column "n"')


def observed_log_likelihoods(x, weights, means, covariances):
    totals = np.zeros(len(x))
    seen = ~np.isnan(x)
    for o in np.unique(seen, axis=0):
        rows = (seen == o).all(1)
        for weight, mean, covariance in zip(weights, means, covariances, strict=True):
            part = multivariate_normal(mean[o], covariance[o][:, o]) if o.any() else None
            totals[rows] += weight * (part.pdf(x[rows][:, o]) if part else 1)
    return np.log(totals)


def test_a_fit_with_missing_values_is_a_maximum_of_the_observed_likelihood():
    x = Result("latent-import --columns Ozone,Solar.R,Wind airquality.csv | tee x.h5")("data")
    result = Result("gmm-fit -k 2 --covariance full x.h5")
    weights, means, covariances = (result.stage[n][:] for n in ("weights", "means", "covariances"))
    rows = observed_log_likelihoods(x, weights, means, covariances)
    assert_allclose(result("rows/log_likelihood"), rows)
    assert result.stage.attrs["log_likelihood"] == pytest.approx(rows.sum())

    def loss(change):
        roots = np.linalg.cholesky(covariances) @ (np.eye(3) + np.tril(change[7:].reshape(2, 3, 3)))
        moved = (weights + [change[0] / 10, -change[0] / 10], means + change[1:7].reshape(2, 3))
        return -observed_log_likelihoods(x, *moved, roots @ roots.transpose(0, 2, 1)).sum()

    assert -minimize(loss, np.zeros(25), options={"maxiter": 5}).fun < rows.sum() + 1e-4


def test_missing_values_in_any_spelling_and_rows_with_no_observed_value():
    x, labels = blobs([[0, 0, 0], [9, 9, 9]])
    x[np.arange(200), np.random.default_rng(0).integers(3, size=200)] = np.nan  # no row is complete
    plain = Result(f"gmm-fit {save(x)}")
    assert_array_equal(plain("rows/cluster"), labels)
    text = Path(
        with_column(np.r_[x, [[np.nan] * 3]], "name", [f"r{i}" for i in range(201)])
    ).read_text()
    for marker in ("", "NA"):
        Path("t.csv").write_text(text.replace("nan", marker))
        result = Result("gmm-fit --probabilities t.csv")
        assert_same_mixture(result, plain, 0)
        assert_allclose(result("probabilities")[-1], result.stage["weights"])
    refused(f"gmm-fit {save(np.c_[x, np.full(200, np.nan)])}", "column 4 has only missing values")


def test_imputing_an_empty_column_is_mixture_regression():
    stage = Result("gmm-fit -k 2 --covariance full faithful.csv | tee model.h5").stage
    Path("new.csv").write_text("eruptions,waiting\n2.1,\n3.0,\n4.4,\n")
    x = np.array([2.1, 3, 4.4])[:, None]
    mean, covariance = stage["means"][:], stage["covariances"][:]
    variance = covariance[:, 0, 0]
    shares = stage["weights"] * np.exp(-((x - mean[:, 0]) ** 2) / 2 / variance) / variance**0.5
    lines = mean[:, 1] + covariance[:, 0, 1] / variance * (x - mean[:, 0])
    filled = Result("latent-apply --impute -m model.h5 new.csv")("data")
    assert_array_equal(filled[:, :1], x)
    assert_allclose(filled[:, 1], (shares * lines).sum(1) / shares.sum(1))


def test_a_total_determines_a_missing_part():
    x, _ = blobs([[0, 0], [4, 4]])
    whole = np.c_[x, x.sum(1), np.full(200, 7)]
    holed = whole.copy()
    holed[np.arange(80), np.arange(80) % 4] = np.nan
    result = Result(f"gmm-fit -k 2 {save(holed)} | latent-apply --impute x.npy")
    assert_allclose(result("data"), whole, atol=1e-9)
    bic = Result(f"gmm-fit -k 2 {save(x)}").stage.attrs["bic"]
    assert result.stage.attrs["bic"] == pytest.approx(bic)
    sh(f"gmm-fit -k 2 {save(whole)} -o model.h5")
    totals = save([[np.nan, np.nan, total, np.nan] for total in (-1, 9)])
    filled = Result(f"latent-apply -m model.h5 --impute {totals}")("data")
    assert_allclose(filled, [[-0.5, -0.5, -1, 7], [4.5, 4.5, 9, 7]], atol=0.3)
    assert_allclose(filled[:, :2].sum(1), [-1, 9], atol=1e-5)


@pytest.mark.parametrize(("name", "marker"), [("kind", ""), ("class", "NA"), ("label", "")])
def test_labelled_rows_are_pinned_and_name_their_components(name, marker):
    x, labels = blobs([[0, 0], [4, 0], [0, 4]])
    names = np.array(["oak", "elm", "ash"])[labels]
    known = np.where(np.arange(300) % 10 == 0, names, marker)
    known[1] = "elm"  # though it lies among the oaks
    with_column(x, name, known)
    for source in ("cat t.csv", "latent-import t.csv"):
        result = Result(f"{source} | gmm-fit --known {name} --probabilities | tee model.h5")
        assert result.stage["classes"].asstr()[:].tolist() == ["ash", "elm", "oak"]
        assert np.mean(result("rows/prediction") == names) > 0.93
        assert (result("rows/cluster")[1], result("probabilities")[1].tolist()) == (1, [0, 1, 0])
    assert Result("latent-apply -m model.h5 t.csv")("rows/prediction")[1] == "oak"
    refused(f"gmm-fit -k 2 --known {name} t.csv", "3 classes")


def test_with_every_row_labelled_the_fit_is_each_classes_own():
    x = Result("latent-import iris.csv")("data").reshape(3, 50, 4)
    stage = Result("gmm-fit -k 3 --covariance full --known Species iris.csv").stage
    assert_allclose(stage["means"], x.mean(1))
    assert_allclose(stage["covariances"], [np.cov(rows.T, bias=True) for rows in x])
    assert Result("gmm-fit --known Species iris.csv").stage.attrs["components"] == 3
    refused("gmm-fit -k 4 --known Species iris.csv", "leave 0 rows")


def test_a_class_may_weigh_little_but_must_have_a_value():
    rows = [[1e-4, 9], [1e-4, 10], [1, 0], [1, 1], [1, 2]]
    write_table("t.csv", ["y", "w", "x"], "aabbb", rows)
    assert_allclose(Result("gmm-fit --known y --weights w t.csv").stage["means"], [[9.5], [1]])
    write_table("t.csv", ["y", "x"], "abbb", [[""], [0], [1], [2]])
    refused("gmm-fit --known y t.csv", '"a" have only missing values')


def test_a_class_without_labels_is_discovered_and_minus_one_is_no_label():
    x, labels = blobs([[20, 0], [10, 0], [0, 0]])
    with_column(x, "y", np.where((np.arange(300) % 20 == 0) & (labels < 2), 9 + labels, -1))
    result = Result("gmm-fit --known y t.csv")
    assert_array_equal(result("rows/cluster"), labels)
    assert result("rows/prediction")[::100] == ["9", "10", ""]


def test_noise_takes_the_outliers_and_leaves_the_clusters_as_they_were():
    x, labels = blobs([[0, 0], [8, 8]], each=400)
    outliers = np.random.default_rng(1).uniform(-40, 40, (60, 2))
    rows = np.r_[x, outliers]
    result = Result(f"gmm-fit --noise --probabilities {save(rows)} | tee model.h5")
    cluster, noise = result("rows/cluster"), result.stage["noise"].attrs["weight"]
    assert np.mean(cluster[:800] == labels) > 0.99 and np.mean(cluster[800:] == -1) > 0.9
    assert_allclose(result.stage["means"], [[0, 0], [8, 8]], atol=0.15)
    gaussian = np.exp(result("rows/log_likelihood")) * result("probabilities").sum(1)
    assert_allclose(
        np.exp(result("rows/log_likelihood")) - gaussian, noise / np.ptp(rows, axis=0).prod()
    )
    assert_allclose(1 - result("probabilities").sum(1).mean(), noise, atol=1e-3)
    assert report("latent-info model.h5")["noise/size"] == np.sum(cluster == -1)
    drawn = Result("latent-sample -m model.h5 -n 20000")
    assert np.mean(drawn("rows/cluster") == -1) == pytest.approx(noise, abs=0.01)
    assert drawn("data")[drawn("rows/cluster") == -1].std() == pytest.approx(23, abs=2)
    far = Result(f"latent-apply -m model.h5 --reconstruct {save([[1e4, 0]])}")
    assert far("rows/cluster")[0] == -1 and far("rows/anomaly")[0] > 0.999


def test_an_extreme_outlier_is_reported_and_does_not_inflate_the_noise_box():
    x, labels = blobs([[0, 0], [8, 0], [0, 8]])
    save(np.r_[x, np.random.default_rng(1).uniform(-30, 30, (20, 2)), [[1e6, 1e6]]])
    assert "column 1 runs from" in Result("gmm-fit -k 3 --covariance full x.npy").log
    cluster = Result("gmm-fit -k 3 --noise x.npy")("rows/cluster")
    assert adjusted_rand_score(labels, cluster[:300]) > 0.95 and np.mean(cluster[300:] == -1) > 0.8


def test_a_column_that_was_set_aside_must_still_satisfy_its_relation():
    x, _ = blobs([[0, 0], [8, 0]])
    rows = np.c_[x, np.full(200, 7), x.sum(1)]
    sh(f"gmm-fit -k 2 {save(rows)} -o model.h5")
    rows[[0, 1], [2, 3]] += 0.5
    anomaly = Result(f"latent-apply -m model.h5 {save(np.float32(rows))}")("rows/anomaly")
    assert anomaly[:2].tolist() == [1, 1] and np.mean(anomaly[2:] > 0.99) < 0.02
    refused("gmm-fit --from model.h5 x.npy", "column 3", "but not here")


def test_a_warm_start_can_change_the_model_and_gain_noise():
    sh("gmm-fit -k 2 --covariance diag faithful.csv -o start.h5")
    full = Result("gmm-fit --from start.h5 --covariance full faithful.csv").stage
    assert full.attrs["log_likelihood"] == pytest.approx(-1130.263960, abs=1e-5)
    unmoved = Result("gmm-fit --from start.h5 --covariance EII --max-iter 0 faithful.csv").stage
    assert np.ptp(unmoved["covariances"]) == 0
    assert "noise" in Result("gmm-fit --from start.h5 --noise faithful.csv").stage


@pytest.mark.parametrize("option", ["--weights", "--known"])
def test_a_column_of_the_embedding_cannot_supervise_a_fit_to_it(option):
    sh(f"latent-import --embedding {save(np.arange(40.0).reshape(20, 2) % 3)} -o codes.h5")
    refused(f"gmm-fit -k 3 {option} z1 codes.h5", '"z1" is a column of the embedding')
