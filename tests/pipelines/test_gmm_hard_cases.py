"""Data on which mixture software is known to go wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from toolkit import COVARIANCES, Result, blobs, edit_stage, refused, save, sh

each_covariance = pytest.mark.parametrize("covariance", COVARIANCES)


def fit(x, k, covariance="full", options=""):
    return Result(f"gmm-fit -k {k} --covariance {covariance} {options} {save(x)}")


@each_covariance
def test_float32_variances_do_not_go_negative(covariance):
    result = fit(np.repeat(np.float32([0, 12001]), 20), 2, covariance)
    assert_allclose(result.stage["means"][:, 0], [0, 12001], atol=1e-9)
    floor = result.stage["variance_floor"][0]
    assert 0 < floor < 1
    assert_allclose(np.ravel(result.stage["covariances"]), floor)


@each_covariance
def test_a_large_offset_changes_nothing(covariance):
    x, labels = blobs([[0, 0], [10, 0]])
    plain = fit(x, 2, covariance)
    np.savetxt("shifted.csv", x + 1e9, delimiter=",")
    shifted = Result(f"gmm-fit -k 2 --covariance {covariance} shifted.csv")
    assert_array_equal(shifted("rows/cluster"), labels)
    assert_allclose(shifted.stage["covariances"], plain.stage["covariances"], atol=1e-6)


@pytest.mark.parametrize("covariance", ["diag", "tied", "full"])
def test_a_columns_unit_changes_no_cluster(covariance):
    x, labels = blobs([[-3, 0], [3, 0]], each=200)
    noisy = fit(x * [1, 1000], 2, covariance)
    plain = fit(x, 2, covariance)
    assert np.mean(noisy("rows/cluster") == labels) > 0.99
    assert_array_equal(noisy("rows/cluster"), plain("rows/cluster"))
    assert_allclose(noisy("rows/log_likelihood"), plain("rows/log_likelihood") - np.log(1000), 1e-4)


@each_covariance
@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_the_scale_of_the_data_changes_no_cluster(covariance, dtype):
    x, labels = blobs([[0, 0], [8, 8]])
    for scale in (1e-6, 1, 1e6):
        result = fit((x * scale).astype(dtype), 2, covariance)
        assert_array_equal(result("rows/cluster"), labels)
        assert result.stage.attrs["components_at_floor"] == 0


@each_covariance
@pytest.mark.parametrize("far", [1e5, 1e9])
def test_a_distant_group_does_not_merge_two_near_ones(covariance, far):
    x, labels = blobs([0, 10, far])
    result = fit(x, 3, covariance)
    assert_array_equal(result("rows/cluster"), labels)
    assert_allclose(np.ravel(result.stage["covariances"]), 1, atol=0.3)


@each_covariance
def test_duplicate_rows_give_a_message_or_a_model_at_the_floor(covariance):
    x = np.repeat([[0.0, 1], [5, 2], [7, 9]], 200, axis=0)
    refused(f"gmm-fit -k 5 --covariance {covariance} {save(x)}", "only 3 distinct rows")
    result = fit(x, 3, covariance)
    assert_array_equal(result("rows/cluster"), np.repeat([0, 1, 2], 200))
    assert np.isfinite(result.stage.attrs["bic"])
    assert result.stage.attrs["components_at_floor"] == 3
    assert "variance floor" in result.log


def test_a_rare_distinct_row_is_found_though_samples_miss_it():
    x = np.zeros(100_000)
    x[77_777] = 1
    assert np.flatnonzero(fit(x, 2)("rows/cluster")).tolist() == [77_777]


@each_covariance
def test_constant_and_copied_columns_are_set_aside(covariance):
    x, _ = blobs([[0, 0], [3, 2]])
    plain = fit(x, 2, covariance)
    padded = fit(np.c_[x, np.full(200, 7), x[:, 0]], 2, covariance)
    assert "constant: V3" in padded.log and "other columns: V4" in padded.log
    assert_array_equal(padded("rows/cluster"), plain("rows/cluster"))
    assert padded.stage.attrs["bic"] == plain.stage.attrs["bic"]
    assert padded.stage.attrs["components_at_floor"] == 0
    assert_array_equal(padded.stage["means"][:, 2:], np.c_[[7, 7], plain.stage["means"][:, 0]])


def test_a_total_column_is_set_aside_and_samples_still_add_up():
    x, _ = blobs([[0, 0], [3, 2]])
    result = Result(f"gmm-fit -k 2 {save(np.c_[x, x.sum(1) + 5])} | tee model.h5")
    assert_array_equal(result("rows/cluster"), fit(x, 2)("rows/cluster"))
    drawn = Result("latent-sample -m model.h5")("data")
    assert_allclose(drawn[:, 2], drawn[:, 0] + drawn[:, 1] + 5)


def test_a_column_that_is_constant_in_one_cluster_only():
    x, labels = blobs([[0, 0], [8, 8]])
    x[:100, 1] = 3
    result = fit(x, 2)
    assert_array_equal(result("rows/cluster"), labels)
    assert result.stage.attrs["components_at_floor"] == 1


@pytest.mark.parametrize("seed", range(20))
def test_everything_reported_belongs_to_the_saved_model(seed):
    x = np.random.default_rng(seed).normal(size=(500, 2))
    options = f"-k 4 --restarts 8 --max-iter 150 --seed {seed} -v"
    result = Result(f"gmm-fit {options} {save(x)} | tee model.h5")
    attributes, trace = result.stage.attrs, result.stage["trace/log_likelihood"][:]
    again = Result("latent-apply -m model.h5 x.npy")
    assert_array_equal(again("rows/cluster"), result("rows/cluster"))
    assert again("rows/log_likelihood").sum() == pytest.approx(attributes["log_likelihood"], 1e-12)
    assert (len(trace) - 1, trace[-1]) == (attributes["iterations"], attributes["log_likelihood"])
    assert attributes["converged"] or attributes["iterations"] == 150
    starts = [line.split() for line in result.log.splitlines() if ": start " in line]
    assert len(starts) == 8
    assert trace[-1] > max(float(words[4]) for words in starts if "few" not in words) - 1e-6


def test_an_unusable_start_is_refused_by_name():
    for arrays, message in [
        ({"weights": [1, 0]}, "component 1 has weight 0"),
        ({"covariances": [np.ones((2, 2)), np.eye(2)]}, "covariance of component 0 is singular"),
        ({"means": np.nan}, "means holds a value that is not finite"),
        ({"means": 1e200}, "every start failed"),
    ]:
        sh("gmm-fit -k 2 faithful.csv -o start.h5")
        edit_stage("start.h5", **arrays)
        refused("gmm-fit --from start.h5 faithful.csv", message)


@each_covariance
def test_an_empty_component_is_reseeded(covariance):
    x, labels = blobs([[100, 100], [108, 100]])
    sh(f"gmm-fit -k 2 --covariance {covariance} {save(x)} -o start.h5")
    edit_stage("start.h5", means=[[100, 100], [900, 900]])
    result = Result("gmm-fit --from start.h5 x.npy")
    assert "re-seeded" in result.log and result.stage.attrs["reseeded"] == 1
    assert np.mean(result("rows/cluster") == labels) in (0, 1)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_many_columns_and_a_far_row_do_not_overflow(dtype):
    x, _ = blobs([[0] * 2000, [1] * 2000], each=50)
    x[0] += 1000
    result = fit(x.astype(dtype), 2, "diag", "--probabilities")
    assert np.isfinite(result("rows/log_likelihood")).all()
    assert_allclose(result("probabilities").sum(1), 1)


def test_more_columns_than_rows_gives_a_finite_model_and_a_warning():
    result = fit(blobs([[0] * 30, [5] * 30], each=10)[0], 2)
    assert np.isfinite(result("rows/log_likelihood")).all()
    assert "variance floor" in result.log
