"""gmm-fit without --covariance: the right clusters where the highest likelihood has wrong ones."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp
from scipy.stats import multivariate_normal
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, blobs, refused, report, save, sh


def agreement(options, x, labels):
    return adjusted_rand_score(labels, Result(f"gmm-fit {options} {save(x)}")("rows/cluster"))


def cluster_count(result):
    return len(set(result("rows/cluster")))


def rings(centres, radii, each, seed=0):
    random = np.random.default_rng(seed)
    labels = np.repeat(np.arange(len(radii)), each)
    angles = random.uniform(0, 2 * np.pi, len(labels))
    x = np.array(radii)[labels, None] * np.c_[np.cos(angles), np.sin(angles)]
    return np.array(centres)[labels] + x + 0.03 * random.normal(size=x.shape), labels


@pytest.mark.parametrize("seed", range(3))
def test_two_round_groups_in_many_columns(seed):
    x, labels = blobs([[0] * 10, [1.4] * 10], seed=seed)
    assert agreement("-k 2", x.round(2), labels) > 0.81  # an accuracy of 0.95


@pytest.mark.parametrize(("rows", "width"), [(500, 1), (2000, 2), (10_000, 5)])
def test_two_overlapping_groups_beat_one_with_an_empty_component(rows, width):
    x, labels = blobs(2 * np.eye(2, width, -1), each=rows // 2)
    assert agreement("-k 2", x, labels) > 0.4  # the true boundary has 0.47


def test_a_cluster_of_three_rows_in_a_thousand_is_found():
    x, groups = blobs([[0, 0, 0]] * 200 + [[10, 0, 0]] * 133 + [[10, 10, 0]], each=30)
    labels = np.digitize(groups, [200, 333])
    assert agreement("-k 3", x, labels) == agreement("", x, labels) == 1


def test_tight_clusters_beside_a_diffuse_one():
    x, labels = blobs(np.zeros((3, 12)), each=3000)
    x = x * np.array([1, 1, 30])[labels, None] + np.array([0, 6, 100])[labels, None]
    assert agreement("-k 3", x, labels) == 1


def test_zero_inflated_columns():
    random = np.random.default_rng(0)
    x, labels = blobs(6 * random.integers(0, 2, (5, 12)), each=400)
    x = np.maximum(x / 2, 0)
    assert agreement("-k 5", x, labels) > 0.95
    result = Result("gmm-fit x.npy")
    assert cluster_count(result) == 5 and "with a spike of equal values: V1, " in result.log


def test_a_mostly_zero_column_does_not_take_over():
    x, labels = blobs([[0, 0], [4, 4]], each=300)
    random = np.random.default_rng(1)
    refunds = np.where(random.random(600) < 0.1, random.exponential(40, 600), 0)
    assert agreement("-k 2", np.c_[x, refunds].round(2), labels) > 0.95


def test_flags_and_ratings_do_not_take_over():
    x, labels = blobs([[0, 0], [4, 4]], each=300)
    others = np.random.default_rng(1).integers(0, [2, 5], (600, 2))
    assert agreement("-k 2", np.c_[x, others], labels) > 0.95
    assert agreement("", np.c_[x, others], labels) > 0.95
    assert report("gmm-fit -k 2 x.npy | latent-info")["discrete"] == ["V3", "V4"]


@pytest.mark.parametrize("width", [1, 2])
def test_one_or_two_ratings_cluster_by_their_order(width):
    x, labels = blobs([[2.5] * width, [8.5] * width], each=300)
    x = x.round().clip(1, 10)
    assert min(agreement("-k 2", x, labels), agreement("", x, labels)) > 0.95
    assert cluster_count(Result(f"gmm-fit {save(x[:300])}")) == 1


@pytest.mark.parametrize("seed", range(3))
def test_no_component_collapses_onto_the_small_values_of_a_count(seed):
    x, labels = blobs([[0, 0], [3, 3]], each=500, seed=seed)
    visits = np.random.default_rng(seed).geometric(0.2, 1000) - 1
    assert min(agreement(options, np.c_[x, visits], labels) for options in ("-k 2", "")) > 0.85


@pytest.mark.parametrize("options", ["-k 2", ""])
def test_columns_that_depend_on_each_other_by_construction_make_no_clusters(options):
    x, labels = blobs([[0, 0], [5, 5]], each=500)
    random = np.random.default_rng(1)
    level = random.integers(4, size=1000)
    debt = np.where(level < 2, 0, random.lognormal(5, 1, 1000))
    for further in (np.c_[debt > 0, debt], np.eye(4)[level], np.c_[level, level % 3 == 0]):
        assert agreement(options, np.c_[x, further], labels) > 0.99


def test_an_unrelated_category_of_many_levels_hides_no_cluster():
    x, labels = blobs(6 * np.eye(3, 2), each=333)
    places = np.random.default_rng(1).integers(100, size=999)
    assert agreement("--categorical V3", np.c_[x, places], labels) > 0.95


@pytest.mark.parametrize("rows", [2, 5, 12, 15])
def test_a_few_rows_of_noise_are_one_cluster(rows):
    assert cluster_count(Result(f"gmm-fit {save(blobs([[0, 0, 0]], each=rows)[0])}")) == 1


def test_a_skewed_population_is_one_cluster():
    x = np.exp([4, 7] + blobs([[0, 0]], each=1000)[0] @ [[1, 0.4], [0, 1.1]]).round(2)
    result = Result(f"gmm-fit {save(x)}")
    assert cluster_count(result) == 1 and "transformed against skew: V1, V2" in result.log
    assert cluster_count(Result("gmm-fit --covariance auto x.npy")) > 3


def test_rings_side_by_side():
    x, labels = rings([[0, 0], [3, 0], [0, 3], [3, 3]], [1] * 4, 200)
    assert agreement("-k 4", x, labels) > 0.95


@pytest.mark.parametrize("options", ["", "-k 30 --merge 2", "-k 30 --covariance full --merge auto"])
def test_components_without_a_valley_between_them_are_one_cluster(options):
    x, labels = rings([[0, 0]] * 2, [1, 2], 600)
    result = Result(f"gmm-fit --probabilities {options} {save(x)} | tee model.h5")
    clusters, components = result("rows/cluster"), result("rows/component")
    assert adjusted_rand_score(labels, clusters) == 1 and len(set(components)) > 10
    assert_array_equal(result.stage["component_clusters"][:][components], clusters)
    assert result("probabilities").shape == (1200, 2)
    assert_allclose(result("probabilities").max(axis=1), result("rows/confidence"))
    assert_array_equal(Result("latent-apply -m model.h5 x.npy")("rows/cluster"), clusters)
    drawn = Result("latent-sample -m model.h5 -n 300 --cluster 1")("data")
    radius = np.linalg.norm(x[clusters == 1], axis=1).mean()
    assert np.median(abs(np.linalg.norm(drawn, axis=1) - radius)) < 0.1


def test_merging_can_be_turned_off_and_cannot_add_clusters():
    save(rings([[0, 0]], [1], 400)[0])
    result = Result("gmm-fit --merge none x.npy")
    assert_array_equal(result("rows/cluster"), result("rows/component"))
    assert cluster_count(result) > 4 and cluster_count(Result("gmm-fit x.npy")) == 1
    refused("gmm-fit -k 3 --merge 4 x.npy", "--merge", status=2)


def test_a_wide_table_of_few_rows():
    random = np.random.default_rng(1)
    x, labels = blobs(0.45 * random.normal(size=(4, 384)), each=35)
    x /= np.linalg.norm(x, axis=1, keepdims=True)
    assert agreement("-k 4", x, labels) == agreement("", x, labels) == 1
    assert report("gmm-fit -k 4 x.npy | latent-info")["principal_components"] == 14


def test_a_class_of_three_rows_is_still_predicted():
    centres = 4 * np.random.default_rng(0).normal(size=(6, 10))
    x, labels = blobs(centres, each=300)
    kept = (labels < 3) | (np.arange(len(x)) % 100 == 0)
    sh(f"latent-import {save(x[kept])} --labels {save(labels[kept], 'labels.npy')} -o x.h5")
    fresh, right = blobs(centres, each=40, seed=1)
    result = Result(f"gmm-fit -k 6 --known label x.h5 | latent-apply {save(fresh)}")
    assert_array_equal(result("rows/prediction"), right.astype(str))


@pytest.mark.parametrize("fit", ["gmm-fit -k 3 x.npy", "gmm-fit x.npy"])
def test_a_wild_value_leaves_the_clusters_alone(fit):
    x, labels = blobs(8 * np.eye(3, 5))
    x[0, 1] = -9999
    save(x)
    result = Result(fit)
    assert adjusted_rand_score(labels[1:], result("rows/cluster")[1:]) == 1
    assert "left 1 row out of the fit" in result.log


@pytest.mark.parametrize(
    ("transform", "forward", "derivative"),
    [
        ("log", np.log, lambda x: 1 / x),
        ("arcsinh:5", lambda x: np.arcsinh(x / 5), lambda x: 1 / np.hypot(x, 5)),
    ],
)
def test_the_log_likelihood_is_in_the_datas_own_units(transform, forward, derivative):
    x = np.exp(blobs([[1, 1], [5, 3]])[0])
    result = Result(f"gmm-fit -k 2 --covariance full --transform {transform} {save(x)}")
    parts = [result.stage[f"encoded/{name}"] for name in ("weights", "means", "covariances")]
    densities = [
        np.log(weight) + multivariate_normal(mean, covariance).logpdf(forward(x))
        for weight, mean, covariance in zip(*parts, strict=True)
    ]
    expected = logsumexp(densities, axis=0) + np.log(derivative(x)).sum(axis=1)
    assert_allclose(result("rows/log_likelihood"), expected)
    assert_allclose(result.stage.attrs["log_likelihood"], expected.sum())
    plain = Result(f"gmm-fit -k 2 --covariance full {save(forward(x))}")
    assert_array_equal(result("rows/cluster"), plain("rows/cluster"))


def test_the_density_of_a_spiked_and_skewed_column_adds_up_to_one():
    random = np.random.default_rng(0)
    x = np.where(random.random(900) < 0.4, 0, random.lognormal(3, 1, 900))
    sh(f"gmm-fit -k 2 {save(x[:, None])} -o model.h5")
    grid = np.r_[0, np.sinh(np.linspace(-14, 14, 20_000))]
    result = Result(f"latent-apply -m model.h5 {save(grid[:, None])}")
    density = np.exp(result("rows/log_likelihood"))
    assert_allclose(density[0], np.mean(x == 0), atol=0.01)
    assert_allclose(density[0] + np.diff(grid[1:]) @ (density[1:-1] + density[2:]) / 2, 1, 1e-3)


def test_a_transform_that_cannot_apply_is_refused():
    save(blobs([[0, 9]])[0])
    refused("gmm-fit --transform log x.npy", "positive", "column 1", "arcsinh")
    refused("gmm-fit --transform arcsinh:0 x.npy", "--transform", status=2)


def test_a_named_model_gets_no_prior_transform_or_merging():
    x = np.c_[np.exp(blobs([[0, 0]], each=300)[0]), np.arange(300) % 2]
    result = Result(f"gmm-fit -k 1 --covariance full {save(x)}")
    assert_allclose(result.stage["covariances"][0], np.cov(x.T, bias=True))
    assert not {"encoding", "copula", "component_clusters"} & set(result.stage)
    assert "component" not in result["rows"]


def test_a_warm_start_keeps_the_encoding_and_the_clusters():
    def draw(seed):
        x, labels = rings([[0, 0]] * 2, [1, 2], 500, seed)
        return save(np.c_[x, np.random.default_rng(seed).random(len(x)) < 0.5]), labels

    first = Result(f"gmm-fit {draw(0)[0]} | tee model.h5")
    name, labels = draw(1)
    second = Result(f"gmm-fit --from model.h5 {name}")
    for array in ("component_clusters", "encoding/atoms"):
        assert_array_equal(second.stage[array], first.stage[array])
    assert adjusted_rand_score(labels, second("rows/cluster")) > 0.95


def customers(rows=1200):
    random = np.random.default_rng(0)
    age = random.integers(18, 80, rows)
    income = np.exp(random.normal(9.5 + age / 60, 0.5)).round(2)
    debt = np.where(random.random(rows) < 0.6, 0, random.exponential(income / 4)).round(2)
    return np.c_[age, income, debt, random.poisson(1.1, rows), random.random(rows) < age / 100]


@pytest.mark.parametrize("options", ["", "-k 2", "--model-only"])
def test_drawn_rows_could_be_real_but_are_not(options):
    x = customers()
    drawn = Result(f"gmm-fit {options} {save(x)} | latent-sample -n 4000")("data")
    assert (drawn >= x.min(axis=0)).all() and (drawn <= x.max(axis=0)).all()
    assert_array_equal(drawn[:, [0, 3, 4]] % 1, 0)
    assert_allclose(drawn, drawn.round(2), rtol=0, atol=1e-9)
    assert abs(np.mean(drawn[:, 2] == 0) - np.mean(x[:, 2] == 0)) < 0.03
    assert_allclose(np.corrcoef(drawn.T), np.corrcoef(x.T), atol=0.12)
    assert not set(map(tuple, drawn)) & set(map(tuple, x))


def test_imputed_values_are_possible_and_beat_the_mean():
    x = customers()
    missing = np.random.default_rng(1).random(x.shape) < 0.15
    save(np.where(missing, np.nan, x))
    filled = Result("gmm-fit x.npy | latent-apply --impute x.npy")("data")
    assert_array_equal(filled[~missing], x[~missing])
    assert (filled >= x.min(axis=0)).all() and (filled <= x.max(axis=0)).all()
    assert np.var((filled - x)[missing[:, 0], 0]) < 0.8 * np.var(x[:, 0])


def test_neither_copies_nor_large_weights_make_clusters():
    x, labels = blobs([[0, 0, 0], [6, 6, 0]], each=50)
    assert agreement("", np.repeat(x, 10, axis=0), np.repeat(labels, 10)) == 1
    assert agreement("--weights V4", np.c_[x, np.full(100, 1000)], labels) == 1


def test_a_typo_does_not_stretch_the_drawn_values():
    x = customers()
    x[7, 0] = 1e9
    assert Result(f"gmm-fit -k 1 {save(x)} | latent-sample -n 20000")("data")[:, 0].max() < 80


def test_labels_part_the_components_of_a_merged_model():
    x, _ = rings([[0, 0]], [1], 400)
    components = Result(f"gmm-fit {save(x)} | tee model.h5")("rows/component")
    known = np.where(components < 3, components, -1)
    sh(f"latent-import x.npy --labels {save(known, 'known.npy')} -o x.h5")
    clusters = Result("gmm-fit --from model.h5 --known label x.h5")("rows/cluster")
    assert_array_equal(clusters[known >= 0], known[known >= 0])


def test_constant_columns_do_not_make_a_table_wide():
    x = blobs([[0] * 62, [1] * 62], each=200)[0]
    result = Result(f"gmm-fit -k 2 {save(np.c_[x, x.sum(axis=1), np.ones((400, 3))])}")
    assert "other columns: V63" in result.log and "projected" not in result.log


def test_the_noise_box_spans_discrete_and_spiked_columns():
    random = np.random.default_rng(0)
    amounts = np.where(random.random(200) < 0.5, 0, random.normal(50, 3, 200))
    x = np.c_[blobs([0, 9])[0], random.integers(1, 6, 200), amounts]
    stage = Result(f"gmm-fit -k 2 --noise {save(x)}").stage
    assert_allclose(stage["noise/high"], x.max(axis=0))
    assert_allclose(stage["noise/low"], [x[:, 0].min(), 1, amounts[amounts > 0].min()])
