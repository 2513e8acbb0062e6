"""Data on which mixture software is known to go wrong."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from toolkit import (
    COVARIANCES,
    Result,
    blobs,
    edit_stage,
    peak_megabytes,
    refused,
    report,
    save,
    sh,
)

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
    options = f"-k 4 --restarts 8 --max-iter 150 --seed {seed}"
    result = Result(f"gmm-fit {options} {save(x)} | tee model.h5")
    attributes, trace = result.stage.attrs, result.stage["trace/log_likelihood"][:]
    again = Result("latent-apply -m model.h5 x.npy")
    assert_array_equal(again("rows/cluster"), result("rows/cluster"))
    assert again("rows/log_likelihood").sum() == pytest.approx(attributes["log_likelihood"], 1e-12)
    assert (len(trace) - 1, trace[-1]) == (attributes["iterations"], attributes["log_likelihood"])
    assert attributes["converged"] or attributes["iterations"] == 150


def test_an_unusable_start_is_refused_by_name():
    for arrays, message in [
        ({"weights": [1, 0]}, "component 1 has weight 0"),
        ({"covariances": [np.ones((2, 2)), np.eye(2)]}, "covariance of component 0 is singular"),
        ({"means": np.nan}, "means holds a value that is not finite"),
        ({"means": 1e200}, "the start failed"),
    ]:
        sh("gmm-fit -k 2 --covariance full faithful.csv -o start.h5")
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


def test_slowly_converging_em_reaches_the_optimum():
    random = np.random.default_rng(0)
    x = np.r_[random.normal(0, 1, 15000), random.normal(2, 1, 5000)]
    usual = Result(f"gmm-fit -k 2 --covariance full {save(x)} | tee usual.h5").stage
    patient = Result("gmm-fit --from usual.h5 --tol 0 --max-iter 3000 x.npy").stage
    assert_allclose(usual["weights"], patient["weights"], atol=0.002)
    assert_allclose(usual["weights"], [0.75, 0.25], atol=0.04)


@each_covariance
def test_a_converged_model_restarts_with_the_same_likelihood(covariance):
    x, _ = blobs([[0, 0], [9, 9]])
    save(x * [0.1, 10])
    first = Result(f"gmm-fit -k 2 --covariance {covariance} x.npy | tee model.h5").stage
    again = Result("gmm-fit --from model.h5 x.npy").stage
    assert_allclose(again["trace/log_likelihood"], first.attrs["log_likelihood"], rtol=1e-7)
    assert again["trace/log_likelihood"][0] == pytest.approx(first.attrs["log_likelihood"], 1e-13)


def test_overlapping_clusters_are_not_lost_to_subsampling_noise():
    sh("latent-synth blobs -n 100000 -d 20 -k 10 --separation 2.5 -o x.h5")
    for fit in ("gmm-fit -k 10", "gmm-fit -k 10 --covariance full"):
        assert Result(f"{fit} x.h5").stage["weights"][:] == pytest.approx(0.1, abs=0.015)


def test_a_diagonal_fit_makes_no_matrix():
    sh("latent-synth blobs -n 60 -d 50000 -k 2 --separation 100 -o x.h5")
    fit = "gmm-fit -q -k 2 --covariance diag --restarts 2 --moves 0 --threads 2 x.h5 -o out.h5"
    assert peak_megabytes(fit) < 1000  # one matrix would take 20,000
    assert report("latent-score out.h5")["cluster_accuracy"] == 1


def test_neither_fitting_nor_applying_holds_every_probability():
    sh("latent-synth blobs -n 600000 -d 2 -k 100 -o x.h5")
    fit = "gmm-fit -q -k 100 --covariance diag --tol 0 --max-iter 1 --threads 2 x.h5 -o model.h5"
    apply = "latent-apply -q -m model.h5 --threads 2 x.h5 -o out.h5"
    assert max(peak_megabytes(fit), peak_megabytes(apply)) < 450  # they would take 480


@pytest.mark.parametrize("seed", range(3))
def test_fifty_separate_blobs_are_all_found(seed):
    random = np.random.default_rng(seed)
    centres = 12 * np.c_[np.divmod(random.permutation(81)[:50], 9)]
    labels = random.choice(50, 5000, p=random.dirichlet(np.full(50, 8)))
    result = fit(centres[labels] + random.normal(size=(5000, 2)), 50, options=f"--seed {seed}")
    assert adjusted_rand_score(labels, result("rows/cluster")) == 1


@pytest.mark.parametrize(("rows", "width"), [(10_000, 2), (100_000, 10)])
@pytest.mark.parametrize("seed", range(3))
def test_a_cluster_of_three_rows_in_a_thousand_is_found(rows, width, seed):
    random = np.random.default_rng(seed)
    labels = random.choice(4, rows, p=[0.5, 0.3, 0.197, 0.003])
    x = random.normal(size=(rows, width))
    x[:, :2] += 10 * np.array([[0, 0], [1, 0], [0, 1], [1, 1]])[labels]
    found = fit(x, 4, options=f"--seed {seed}")("rows/cluster")
    assert len(set(found[labels == 3])) == 1
    assert np.sum(found == found[labels == 3][0]) <= 1.05 * np.sum(labels == 3)
