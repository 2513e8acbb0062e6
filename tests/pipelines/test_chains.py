"""A pipeline is a model: applying it, sampling from it, and what is passed along."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linear_sum_assignment
from sklearn import metrics
from toolkit import COVARIANCES, Result, refused, report, save, sh

PER_ROW = ["embedding", "embedding_logvar", "rows/elbo", "rows/cluster", "rows/log_likelihood"]


@pytest.fixture
def model():
    return Result("vae-train --epochs 100 iris.csv | tee vae.h5 | gmm-fit -k 3 | tee model.h5")


def kinds(result):
    return [stage.attrs["kind"] for stage in result["model"].values()]


def test_a_pipeline_keeps_its_stages_annotations_and_history_but_no_data(model):
    assert dict(model.attrs) == {"format": "latent-tools", "format_version": 2}
    assert kinds(model) == ["vae", "gmm"]
    assert "data" not in model and "probabilities" not in model
    assert model("rows/Species")[::50] == ["setosa", "versicolor", "virginica"]
    assert [line.split()[0] for line in model("history")] == ["vae-train", "gmm-fit"]


def test_the_history_repeats_a_run_with_what_was_chosen(model):
    first, second = (line.split(" # ")[0] for line in model("history"))
    assert "--likelihood mixed" in first and "--latent 4" in first
    assert sh(f"{first} | {second}") == Path("model.h5").read_bytes()


def test_applying_a_model_to_its_training_rows_gives_what_the_fit_wrote(model):
    for command in (
        "latent-apply -m model.h5 iris.csv",
        "latent-apply iris.csv < model.h5",
        "cat iris.csv | latent-apply -m <(cat model.h5)",
        "latent-apply -m model.h5 vae.h5",
    ):
        applied = Result(command)
        assert kinds(applied) == ["vae", "gmm"]
        for path in PER_ROW:
            assert_array_equal(applied(path), model(path))


def test_a_row_gets_the_same_answer_alone_and_with_its_columns_shuffled(model):
    Path("one.csv").write_text(
        "Petal.Width,extra,Sepal.Length,Petal.Length,Sepal.Width\n1.4,9,7,4.7,3.2\n"
    )
    alone = Result("latent-apply -m model.h5 one.csv")
    assert "set aside: extra" in alone.log
    for path in PER_ROW:
        assert_allclose(alone(path)[0], model(path)[50], rtol=1e-6)
    refused("latent-apply -m model.h5 faithful.csv", "faithful.csv", '"Sepal.Length"')


def test_stages_are_inherited_only_through_their_embedding(model):
    again = Result("gmm-fit -k 2 model.h5")
    assert kinds(again) == ["vae", "gmm"] and len(again.stage["weights"]) == 2
    assert_array_equal(again("rows/previous_cluster"), model("rows/cluster"))
    assert kinds(Result("latent-apply -m model.h5 --reconstruct iris.csv | gmm-fit -k 2")) == [
        "gmm"
    ]
    assert kinds(Result("gmm-fit -k 2 model.h5:/embedding")) == ["gmm"]
    deep = Result("vae-train --latent 1 --epochs 20 vae.h5 | gmm-fit -k 2 | tee deep.h5")
    assert kinds(deep) == ["vae", "vae", "gmm"]
    assert_array_equal(Result("latent-apply -m deep.h5 iris.csv")("embedding"), deep("embedding"))
    assert Result("latent-sample -m deep.h5 -n 5")("data").shape == (5, 4)


def test_model_only_leaves_out_everything_per_row(model):
    assert set(Result("gmm-fit -k 3 --model-only vae.h5 | tee small.h5")) == {"model", "history"}
    assert_array_equal(
        Result("latent-apply -m small.h5 iris.csv")("rows/cluster"), model("rows/cluster")
    )


def test_results_over_many_blocks_stay_in_input_order():
    result = Result("latent-synth blobs -n 40000 --separation 20 | gmm-fit -k 3 --restarts 1")
    assert metrics.adjusted_rand_score(result("rows/label"), result("rows/cluster")) == 1


@pytest.mark.parametrize("covariance", COVARIANCES)
def test_samples_have_the_moments_of_the_mixture(covariance):
    stage = Result(f"gmm-fit -k 2 --covariance {covariance} faithful.csv | tee model.h5").stage
    drawn = Result("latent-sample -m model.h5 -n 60000")
    assert drawn("columns") == ["eruptions", "waiting"]
    assert drawn("rows/cluster").mean() == pytest.approx(stage["weights"][1], abs=0.01)
    rows = Result("latent-sample -m model.h5 -n 60000 --cluster 1")("data")
    spread = stage["covariances"][1]
    root = np.linalg.cholesky(spread if spread.ndim == 2 else np.diag(spread))
    white = np.linalg.solve(root, (rows - stage["means"][1]).T)
    assert_allclose(white.mean(1), 0, atol=0.02)
    assert_allclose(np.cov(white), np.eye(2), atol=0.02)
    assert_array_equal(Result("latent-sample -m model.h5 -n 7")("data"), drawn("data")[:7])


def test_samples_through_a_decoder_are_in_the_datas_units(model):
    x = Result("latent-import iris.csv")("data")
    drawn = Result("latent-sample -m model.h5 -n 5000")("data")
    assert_allclose(drawn.mean(0), x.mean(0), atol=0.15)
    assert_allclose(drawn.std(0), x.std(0), rtol=0.2)


def test_drawn_images_keep_their_shape_and_range():
    images = np.random.default_rng(0).integers(0, 256, (50, 3, 4), dtype="uint8")
    drawn = Result(f"vae-train --epochs 2 {save(images)} | latent-sample")
    assert drawn["data"].attrs["image_shape"].tolist() == [3, 4, 1]
    assert 50 < drawn("data").min() < drawn("data").max() < 205


def test_a_mixture_reconstructs_a_row_as_its_clusters_mean():
    result = Result("gmm-fit -k 3 iris.csv | latent-apply --reconstruct iris.csv")
    assert_array_equal(result("data"), result.stage["means"][:][result("rows/cluster")])


@pytest.mark.parametrize(("classes", "clusters"), [(4, 4), (3, 7), (6, 2), (1, 1), (1, 3)])
def test_scores_agree_with_scikit_learn_and_scipy(classes, clusters):
    random = np.random.default_rng(classes)
    truth = random.integers(0, classes, 500)
    found = (truth + random.integers(0, 3, 500)) % clusters
    np.savetxt("t.csv", np.c_[truth, found], "%d", ",", header="label,cluster", comments="")
    scores = report("latent-score t.csv")
    table = metrics.cluster.contingency_matrix(truth, found)
    assert scores["cluster_accuracy"] == table[linear_sum_assignment(-table)].sum() / 500
    assert scores["nmi"] == pytest.approx(metrics.normalized_mutual_info_score(truth, found))
    assert scores["ari"] == pytest.approx(metrics.adjusted_rand_score(truth, found))


def test_blobs_have_the_separation_and_sizes_asked_for():
    made = Result("latent-synth blobs -n 40000 -d 3 --weights 3,1 --separation 5")
    x, labels = made("data"), made("rows/label")
    assert labels.mean() == pytest.approx(0.25, abs=0.01)
    assert np.linalg.norm(x[labels == 0].mean(0) - x[labels == 1].mean(0)) == pytest.approx(5, 0.01)
    assert_allclose(np.cov(x[labels == 0].T), np.eye(3), atol=0.03)


@pytest.mark.parametrize(
    "fit",
    [
        "gmm-fit -k 3 x.npy",
        "vae-train --epochs 60 x.npy | gmm-fit -k 3",
        "vade-cluster -k 3 --pretrain-epochs 60 --epochs 5 x.npy",
    ],
)
def test_info_gives_the_size_of_each_cluster_and_ranks_its_high_columns_whatever_their_units(fit):
    labels = np.repeat(np.arange(3), [100, 150, 200])
    rows = np.kron(np.eye(3), [12, 2])[labels] + np.random.default_rng(0).normal(size=(450, 6))
    save(rows * [0.001, 1000, 1, 1, 5, 50])
    cluster = Result(f"{fit} | tee model.h5")("rows/cluster")
    info = report("latent-info model.h5")
    assert info["sizes"] == np.bincount(cluster).tolist()
    for label in range(3):
        own = np.bincount(cluster[labels == label]).argmax()
        assert info[f"high_columns/{own}"][:2] == [f"V{2 * label + 1}", f"V{2 * label + 2}"]


def test_info_counts_the_choices_of_a_categorical_latent_and_names_no_pixels():
    fit = "vae-train --epochs 20 --latent 2,categorical:3 iris.csv | tee model.h5"
    sizes = np.bincount(Result(fit)("rows/cluster"), minlength=3).tolist()
    info = report("latent-info model.h5")
    assert info["sizes"] == sizes and "high_columns/2" in info
    info = report("latent-import --image-shape 2,2 iris.csv | gmm-fit -k 2 | latent-info")
    assert sum(info["sizes"]) == 150 and "high_columns/0" not in info


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("gmm-fit -k 2", "gmm-fit"),
        ("vae-train --epochs 1", "vae-train --epochs 1"),
        ("vae-train --epochs 1", "vade-cluster -k 2 --epochs 1"),
    ],
)
def test_the_history_holds_the_commands_behind_a_model_that_is_continued(first, second):
    sh(f"latent-import iris.csv -o x.h5; {first} x.h5 -o start.h5")
    before = Result("cat start.h5")("history")
    assert Result(f"{second} --from start.h5 x.h5")("history")[:-1] == before
    other = Result("latent-import iris-tabs.tsv | tee y.h5")("history")
    assert Result(f"{second} --from start.h5 y.h5")("history")[:-1] == before + other
