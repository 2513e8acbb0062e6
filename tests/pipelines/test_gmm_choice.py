"""Model selection: the choice of K and of the covariance model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import adjusted_rand_score
from toolkit import Result, blobs, refused, report, save, sh


def choice(result):
    return result.stage.attrs["covariance"], result.stage.attrs["components"]


@pytest.mark.parametrize(
    ("command", "model", "parameters", "bic", "icl"),
    [
        ("gmm-fit iris.csv", ("VEV", 2), 26, 561.7285, 561.7289),
        ("gmm-fit faithful.csv", ("EEE", 3), 11, 2314.3163, 2357.8242),
        (
            "latent-import --columns waiting faithful.csv | gmm-fit",
            ("EII", 2),
            4,
            2090.4273,
            2099.5757,
        ),
    ],
)
def test_makes_the_choice_of_mclust(command, model, parameters, bic, icl):
    for seed in range(3):
        result = Result(f"{command} --covariance auto --seed {seed}")
        assert choice(result) == model and "warning" not in result.log
        assert result.stage.attrs["free_parameters"] == parameters
        assert bic - 0.03 < result.stage.attrs["bic"] < bic + 1e-4  # mclust stops a little short
        assert result.stage.attrs["icl"] == pytest.approx(icl, abs=1)


@pytest.mark.parametrize(("criterion", "k"), [("bic", 3), ("icl", 2), ("aic", 4)])
def test_the_table_holds_every_candidate_and_the_lowest_wins(criterion, k):
    result = Result(f"gmm-fit -k 2..3,4 --covariance tied,EEI --criterion {criterion} faithful.csv")
    table = result.stage["candidates"]
    assert list(table["components"]) == [2, 2, 3, 3, 4, 4]
    assert table["covariance"].asstr()[:].tolist() == ["EEI", "EEE"] * 3
    deviance, parameters = -2 * table["log_likelihood"][:], table["free_parameters"][:]
    assert_allclose(table["bic"], deviance + parameters * np.log(272))
    assert_allclose(table["aic"], deviance + 2 * parameters)
    assert choice(result) == ("EEE", k) and result.stage.attrs[criterion] == min(table[criterion])
    doubt = -2 * np.log(result("rows/confidence")).sum()
    assert result.stage.attrs["icl"] == pytest.approx(result.stage.attrs["bic"] + doubt)


def test_says_when_the_best_k_is_at_an_edge():
    save(blobs([0, 10, 20, 30])[0])
    assert "edge of the range; try -k 3..6" in Result("gmm-fit -k 1..3 x.npy").log
    assert "edge of the range; try -k 1..6" in Result("gmm-fit -k 6,8 x.npy").log
    assert "edge" not in Result("gmm-fit -k 3..5 x.npy").log
    assert "edge" not in Result("gmm-fit -k 2 --covariance auto x.npy").log


def test_without_k_the_range_widens_as_far_as_thirty():
    grid = np.random.default_rng(0).normal(0, 30, size=(40, 4))
    x, labels = blobs(grid[:17], each=40)
    result = Result(f"gmm-fit --covariance auto {save(x)}")
    assert adjusted_rand_score(labels, result("rows/cluster")) == 1 and "edge" not in result.log
    x, labels = blobs(grid, each=40)
    assert "the best K, 30, is at the edge" in Result(f"gmm-fit --covariance auto {save(x)}").log
    assert adjusted_rand_score(labels, Result("gmm-fit x.npy")("rows/cluster")) == 1


@pytest.mark.parametrize("seed", range(3))
def test_collapsed_components_neither_win_nor_end_model_selection(seed):
    x = np.random.default_rng(seed).normal(size=(60, 12))
    x[:2] += [[100], [-70]]
    result = Result(f"gmm-fit -k 1..20 --covariance full {save(x)}")
    degenerate = result.stage["candidates/degenerate"][:]
    assert len(degenerate) == 20 and degenerate[4:].all()  # too few rows for five matrices
    assert not degenerate[choice(result)[1] - 1] and result.stage.attrs["components_at_floor"] == 0


@pytest.mark.parametrize("deviation", [50, 80, 120])
def test_a_rounded_total_makes_no_candidate_degenerate(deviation):
    """Its thin direction is about the thinnest that float32 resolves."""
    x = deviation * blobs([[0, 0, 0], [3, -3, 0], [0, 3, -3]], each=500)[0]
    table = save(np.round(np.c_[x, x.sum(1)]))
    result = Result(f"gmm-fit -k 1..3 --covariance EEE,EEV,VVV {table}")
    assert not result.stage["candidates/degenerate"][:].any()


def test_sizes_beyond_the_distinct_rows_are_marked_and_passed_over():
    save(np.repeat([[0.0, 1], [5, 2], [7, 9]], 200, axis=0))
    table = Result("gmm-fit -k 1..5 --covariance full x.npy").stage["candidates"]
    assert np.isnan(table["bic"][3:]).all() and table["degenerate"][3:].all()
    refused("gmm-fit -k 4..5 x.npy", "only 3 distinct rows")


@pytest.mark.parametrize("covariance", ["full", "auto"])
@pytest.mark.parametrize("seed", range(4))
def test_rounded_values_add_no_component(seed, covariance):
    x = np.round(0.2 * blobs([[10, 10], [17, 15]], each=150, seed=seed)[0], 1)
    assert choice(Result(f"gmm-fit -k 1..8 --covariance {covariance} {save(x)}"))[1] == 2


@pytest.mark.parametrize("covariance", ["full", "auto"])
@pytest.mark.parametrize("seed", range(4))
def test_long_thin_clusters_are_not_cut_across(seed, covariance):
    x, labels = blobs([[0, 0], [0, 15], [0, 30]], seed=seed)
    result = Result(f"gmm-fit --covariance {covariance} {save(x * [10, 0.2] @ [[1, 1], [1, -1]])}")
    assert adjusted_rand_score(labels, result("rows/cluster")) == 1


@pytest.mark.parametrize("covariance", ["full", "auto"])
def test_ties_neither_hide_real_clusters_nor_make_false_ones(covariance):
    x, labels = blobs([[0, 0], [8, 8]], each=150)
    coin = np.random.default_rng(1).integers(2, size=300)
    for further in (np.full(300, 7), x[:, 0], coin, labels, labels * x[::-1, 1]):
        result = Result(f"gmm-fit --covariance {covariance} {save(np.c_[x, further])}")
        assert_array_equal(result("rows/cluster"), labels)


@pytest.mark.parametrize("seed", range(4))
def test_a_rounded_total_neither_hides_clusters_nor_adds_any(seed):
    x, labels = blobs([[0] * 6, [4] * 6], each=150, seed=seed)
    with_total = np.c_[x, x.sum(1)]
    for rows in (
        with_total.round(2),
        with_total.round(6),
        np.c_[x, np.float32(1.8 * x[:, 0] + 32)],
    ):
        for fit in ("gmm-fit -k 1..6", "gmm-fit -k 1..6 --covariance auto"):
            assert_array_equal(Result(f"{fit} {save(rows)}")("rows/cluster"), labels)


@pytest.mark.parametrize("fit", ["gmm-fit", "gmm-fit --covariance auto"])
@pytest.mark.parametrize("each", [10, 13, 20])
def test_a_small_table_gets_no_spurious_components(each, fit):
    tables = (save(blobs([[0] * 3, [6] * 3], each, seed)[0]) for seed in range(6))
    assert [choice(Result(f"{fit} {table}"))[1] for table in tables] == [2] * 6


@pytest.mark.parametrize("rows", [[[0, 0], [10, 0], [0, 10]], [1, 2, 3], np.eye(3), [0, 12001]])
def test_a_few_distinct_rows_get_a_component_each(rows):
    save(np.repeat(rows, 20, axis=0))
    for option in ("--covariance auto", f"-k {len(rows)}", f"-k {len(rows)} --covariance diag"):
        assert report(f"gmm-fit {option} x.npy | latent-info")["sizes"] == [20] * len(rows)


def test_latent_info_shows_the_mixture_and_the_candidates():
    stage = Result("gmm-fit -k 2..3 --covariance full,VEV iris.csv | tee model.h5").stage
    lines = dict(line.split("\t") for line in sh("latent-info model.h5").decode().splitlines())
    assert (lines["sizes"], lines["mean/Petal.Length"]) == ("50,100", "1.462,4.906")
    assert lines["candidates/best"] == "VEV 2,VEV 3,VVV 2"
    assert lines["candidates/bic/VVV"] == "574.0,580.8"
    exact = report("latent-info model.h5")
    assert exact["deviation/Sepal.Width"] == np.sqrt(stage["covariances"][:, 1, 1]).tolist()
    assert report("gmm-fit -k 2 --model-only iris.csv | latent-info")["sizes"] == [50, 100]


def test_latent_info_keeps_the_digits_that_tell_clusters_apart():
    x, _ = blobs([[0] * 60, [0] * 58 + [40, 40]], each=400)
    x[:, 58:] = x[:, 58:] * [1e-9, 1] + [0, 1e9]
    text = sh(f"gmm-fit -k 2 --covariance diag {save(x)} | latent-info").decode()
    lines = dict(line.split("\t") for line in text.splitlines())
    assert lines["columns_shown"] == "50"
    for name, origin, unit in [("V59", 0, 1e-9), ("V60", 1e9, 1)]:
        means = np.array(lines[f"mean/{name}"].split(","), float)
        assert_allclose(np.sort(means - origin) / unit, [0, 40], atol=0.2)


def test_lists_that_make_no_sense_are_refused():
    for option in ["-k 0..3", "-k 5..2", "-k 1-9", "-k 1..", "-k 2,,3", "-k 1..1e9"]:
        refused(f"gmm-fit {option} iris.csv", "--components", status=2)
    refused("gmm-fit --covariance full,XYZ iris.csv", "VEV", status=2)


@pytest.mark.parametrize("seed", [0, 1])
def test_no_neighbour_of_the_choice_does_better_when_fitted_alone(seed):
    # Three outliers and a column of codes mislead the screening fits.
    random = np.random.default_rng(seed)
    group = random.choice(3, 600, p=[0.2, 0.35, 0.45])
    centres = np.array([[22, 15, 11, 12], [42, 70, 6, 80], [68, 35, 2, 35]])[group]
    x = np.c_[centres * random.normal(1, 0.15, (600, 4)), random.choice([1, 2, 5, 6, 7, 8], 600)]
    x[[0, 1, 2], [0, 1, 3]] *= 15
    np.save("coded.npy", x)
    chosen = Result("gmm-fit --covariance auto coded.npy")
    model, k = choice(chosen)
    fewer = Result(f"gmm-fit -k {k - 1} --covariance {model} coded.npy")
    assert chosen.stage.attrs["bic"] < fewer.stage.attrs["bic"]
